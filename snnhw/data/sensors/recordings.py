"""A signal's recording in a file, as stretches without a gap in time or a change of label."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from snnhw.data.numpy_files import is_numpy, read_array
from snnhw.data.sensors import columns, frames
from snnhw.data.sensors.files import is_sound
from snnhw.data.sensors.frames import Frame, Name
from snnhw.data.sensors.sound import read_sound
from snnhw.data.sensors.windows import MAX_CHANNELS
from snnhw.ir.arrays import Integers, Reals
from snnhw.spec.classes import listed
from snnhw.spec.errors import InputError
from snnhw.spec.preparation import SensorPlan

LONGEST_FILLED = 3  # This many missing values in a row are interpolated. More make a gap.
GAP_STEPS = 2.5  # A longer pause than this many usual ones is a gap.
RESTART_STEPS = 16  # A clock that goes back further has been restarted.
SHUFFLED = 0.1  # Unless the time goes back in more than this share of the rows.
RATE_TOLERANCE = 0.1


@dataclass(frozen=True)
class Stretch:
    values: np.ndarray  # (samples, channels)
    label: str | None = None
    first: int = 0  # Its place among the recording's samples, in the order of time.
    times: Reals | None = None
    rows: Integers | None = None  # Each sample's row in the file, from 0, if they may be moved.


def read_recording(
    path: Path, plan: SensorPlan, labelled: bool
) -> tuple[list[Stretch], SensorPlan]:
    """Also returns the plan, with the channels and the rate where those were open."""
    if is_numpy(path.name):
        return [Stretch(as_signal(read_array(path)))], plan
    if is_sound(path.name):
        sound, rate = read_sound(path)
        return [Stretch(sound, times=np.arange(len(sound)) / rate)], _with_step(plan, 1 / rate)
    return table_stretches(frames.read_frame(path), plan, labelled)


def as_signal(given: np.ndarray) -> np.ndarray:
    """One recording as (samples, channels)."""
    if given.dtype.kind not in "buif" or given.ndim not in (1, 2) or not given.size:
        raise InputError(
            "a signal must be numbers of shape (time, channels) or (time,), "
            f"not {given.dtype} of shape {given.shape}"
        )
    if given.ndim == 2 and given.shape[1] > MAX_CHANNELS:
        raise InputError(
            f"a signal of shape {given.shape} has {given.shape[1]:,} channels, and the limit is "
            f"{MAX_CHANNELS}; time must come before the channels"
        )
    return given.reshape(len(given), -1)


def table_stretches(
    frame: Frame, plan: SensorPlan, labelled: bool
) -> tuple[list[Stretch], SensorPlan]:
    """If it is `labelled`, rows without a label are gaps. Otherwise its labels are ignored."""
    label = columns.find_label(frame, plan.label) if labelled else columns.known_label(frame, plan)
    time = columns.find_time(frame, label)
    others = [n for n in frame.columns if n not in (label, time) and not columns.is_time(n)]
    marks = [name for name in others if columns.is_id(name) or frames.is_text(frame[name])]
    channels = _channels(frame, [name for name in others if name not in marks], plan)
    if not plan.columns and isinstance(channels[0], str):
        plan = replace(plan, columns=tuple(map(str, channels)))
    if labelled and not plan.label and isinstance(label, str):
        plan = replace(plan, label=label)

    # Each subject, session or sensor that a column names has a recording of its own.
    marks = [name for name in marks if frames.distinct_count(frame[name]) <= len(frame) / 8]
    owners = [name for name in marks if columns.is_id(name)]
    parts = np.zeros(len(frame), int)
    if owners:
        parts = frame.groupby(owners, sort=False, dropna=False).ngroup().to_numpy()
    rows, clock = np.argsort(parts, kind="stable"), None
    breaks = np.diff(parts[rows]) != 0
    if time is not None and frames.distinct_count(frame[time]) > 1:
        clock = _filled(frames.times(frame[time])[rows], len(frame))
        order, breaks, step = _in_order(clock, breaks)
        rows, clock, plan = rows[order], clock[order], _with_step(plan, step)

    values = np.empty((len(frame), len(channels)))
    for place, name in enumerate(channels):
        values[:, place] = frames.numbers(frame[name])[rows]
        if np.isnan(values[:, place]).all():
            raise InputError(f"{frames.spell_column(name)} has no values")
    codes, labels = np.zeros(len(frame), int), [None]
    if labelled:
        codes, labels = columns.label_codes(frame[label])
    codes = codes[rows]
    stretches = []
    for start, stop in _runs(breaks | (np.diff(codes) != 0)):
        for first, last in _whole_runs(values, start, stop) if codes[start] >= 0 else ():
            times = None if clock is None else clock[first:last]
            stretches.append(
                Stretch(values[first:last], labels[codes[start]], first, times, rows[first:last])
            )
    return stretches, plan


def _channels(frame: Frame, found: list[Name], plan: SensorPlan) -> list[Name]:
    """Files to learn from must agree. A trained model takes its own columns from among any."""
    channels = columns.matched(frame, found, plan.columns)
    if not plan.scaled and (extra := [name for name in found if name not in channels]):
        raise InputError(
            f"it has the column {extra[0]}, and other files have only {listed(plan.columns)}"
        )
    if not 1 <= len(channels) <= MAX_CHANNELS:
        raise InputError(
            f"it has {len(channels):,} columns of readings, and a signal has 1 to {MAX_CHANNELS}"
        )
    return channels


def _in_order(clock: Reals, breaks: np.ndarray) -> tuple[Integers, np.ndarray, float]:
    """The rows in the order of time, the gaps between them, and the usual time step."""
    steps = np.diff(clock)
    if np.mean(steps < 0) <= SHUFFLED:
        breaks = breaks | (steps < -RESTART_STEPS * np.median(np.abs(steps[steps != 0])))
    order = np.lexsort((clock, np.r_[0, np.cumsum(breaks)]))
    steps = np.diff(clock[order])
    ticks = steps[~breaks & (steps > 0)]
    if not len(ticks):
        return order, breaks, 0
    # Readings may arrive in bursts, and a coarse clock gives several of them the same time.
    breaks = breaks | (steps > GAP_STEPS * np.quantile(ticks, 0.95, method="lower"))
    return order, breaks, float(steps[~breaks].mean())


def _with_step(plan: SensorPlan, step: float) -> SensorPlan:
    if not plan.step or not step:
        return replace(plan, step=plan.step or float(f"{step:.4g}") or None)
    # The times may be in seconds here and in milliseconds there.
    ratio = step / plan.step / 1000 ** round(math.log(step / plan.step, 1000))
    if abs(ratio - 1) > RATE_TOLERANCE:
        whose = "the model's" if plan.scaled else "those of other files"
        raise InputError(
            f"it has another sample rate: its samples are {step:.4g} apart in time, and {whose} "
            f"are {plan.step:g} apart; resample it to that rate"
        )
    return plan


def _runs(breaks: np.ndarray) -> list[tuple[int, int]]:
    return list(pairwise([0, *(np.flatnonzero(breaks) + 1).tolist(), len(breaks) + 1]))


def _whole_runs(values: Reals, start: int, stop: int) -> list[tuple[int, int]]:
    """Fills short holes in these rows of `values`, and returns the runs that then have none."""
    part = values[start:stop]
    if not np.isnan(part).any():
        return [(start, stop)]
    for channel in part.T:
        channel[:] = _filled(channel, LONGEST_FILLED)
    whole = ~np.isnan(part.sum(axis=1))
    return [(start + a, start + b) for a, b in _runs(np.diff(whole)) if whole[a]]


def _filled(values: Reals, longest: int) -> Reals:
    """With holes up to this length interpolated."""
    known = np.flatnonzero(~np.isnan(values))
    if len(known) in (0, len(values)):
        return values
    places = np.arange(len(values))
    holes = (np.diff(np.r_[-1, known, len(values)]) - 1)[np.searchsorted(known, places)]
    return np.where(holes <= longest, np.interp(places, known, values[known]), values)
