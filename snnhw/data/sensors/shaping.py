"""Bringing a sensor's samples into the shape that a plan asks for. Their values keep their unit."""

from dataclasses import replace

import numpy as np

from snnhw.data.arrays import is_ragged, ragged
from snnhw.data.dataset import Split
from snnhw.data.events import Events, as_events
from snnhw.data.limits import check_amount
from snnhw.data.sensors.features import as_rows
from snnhw.data.sensors.recordings import as_signal
from snnhw.data.sensors.sequences import as_sequence
from snnhw.data.sensors.sound import ASSUMED_RATE, as_clip, clip_bounds
from snnhw.data.sensors.windows import MAX_WINDOW, pieces, windows, with_window
from snnhw.ir.arrays import Samples
from snnhw.ir.inputs import EventInput
from snnhw.spec.errors import InputError
from snnhw.spec.kinds import InputKind
from snnhw.spec.preparation import SensorPlan, Size

Shaped = tuple[list[Split], SensorPlan]  # The plan has what the data settled.

MOST_OUTSIDE = 0.1  # The share of a recording's events that may lie past a model's pixels.
FEWEST_SAMPLES, MOST_USUAL_CHANNELS = 16, 32  # Past both, an array has its channels first.


def shaped(splits: list[Split], plan: SensorPlan) -> Shaped:
    """The first split decides what is open. Given what it returned, it changes nothing."""
    return {
        InputKind.SIGNAL: _signals,
        InputKind.FEATURES: _features,
        InputKind.AUDIO: _clips,
        InputKind.EVENTS: _events,
        InputKind.SPIKES: _sequences,
    }[plan.kind](splits, plan)


def as_signals(samples: Samples) -> Samples:
    """Each as (time, channels), all with the same channels."""
    if not is_ragged(samples):
        if samples.ndim == 1 or (samples.ndim > 3 and samples.shape[3:] != (1,)):
            raise InputError(
                "signals must have the shape (samples, time, channels) or (samples, time), "
                f"not {samples.shape}"
            )
        first = as_signal(samples[0, ..., 0] if samples.ndim > 3 else samples[0])
        return samples.reshape(len(samples), *first.shape)
    signals = ragged([as_signal(sample) for sample in samples])
    if len(counts := sorted({signal.shape[1] for signal in signals})) > 1:
        raise InputError(f"some recordings have {counts[0]} channels, and others {counts[-1]}")
    return signals


def check_width(found: int, plan: SensorPlan) -> None:
    if plan.scales and found != len(plan.scales):
        parts = "channels" if plan.kind == InputKind.SIGNAL else "features"
        raise InputError(f"the model takes {len(plan.scales)} {parts}, and the data has {found}")


def on_sensor(events: Events, size: Size) -> Events:
    """A size that was judged by the training events may be a little too small for others."""
    inside = (events[:, 0] < size[1]) & (events[:, 1] < size[0])
    if inside.mean() < 1 - MOST_OUTSIDE:
        raise InputError(
            f"a recording has events up to x = {events[:, 0].max()} and y = {events[:, 1].max()}, "
            f"and the network takes {InputKind.EVENTS.spell(*size)}"
        )
    if len(events) > (limit := EventInput(*size).limit):
        raise InputError(
            f"a recording has {len(events):,} events, and the limit is {limit:,}; "
            "cut it into shorter ones"
        )
    return events if inside.all() else events[inside]


def _signals(splits: list[Split], plan: SensorPlan) -> Shaped:
    splits = [replace(split, images=as_signals(split.images)) for split in splits]
    first = splits[0].images
    length, channels = first[0].shape
    if not plan.window and not is_ragged(first):
        if length < FEWEST_SAMPLES and channels > MOST_USUAL_CHANNELS:
            raise InputError(
                f"signals of shape {first.shape} seem to have their channels before the time; "
                "swap those with x.transpose(0, 2, 1), or set input.samples if they don't"
            )
        plan = replace(plan, window=length if 2 <= length <= MAX_WINDOW else None)
    for split in splits:
        check_width(found := split.images[0].shape[1], plan)
        if found != channels:
            raise InputError(f"training signals have {channels} channels but test signals {found}")
    are_cut = [all(len(sample) == plan.window for sample in split.images) for split in splits]
    if not all(are_cut):
        plan = with_window(plan, list(first))
    return [s if cut else windows(s, plan) for s, cut in zip(splits, are_cut, strict=True)], plan


def _features(splits: list[Split], plan: SensorPlan) -> Shaped:
    splits = [replace(split, images=as_rows(split.images)) for split in splits]
    train, test = splits[0].images.shape[1], splits[-1].images.shape[1]
    if train != test:
        raise InputError(f"training rows have {train} features but test rows {test}")
    check_width(train, plan)
    return splits, plan


def _clips(splits: list[Split], plan: SensorPlan) -> Shaped:
    if not plan.rate:
        remark = "the rate is assumed, as input.rate is not set"
        plan = replace(plan, rate=ASSUMED_RATE, rate_assumed=True, remarks=(*plan.remarks, remark))
    results = []
    for split in splits:
        split = replace(split, images=ragged([as_clip(clip) for clip in split.images]))
        check_amount(len(split), 2 * sum(map(len, split.images)) // len(split))
        bounds = [np.array(clip_bounds(len(clip), plan)) for clip in split.images]
        if any(len(parts) > 1 for parts in bounds):
            starts, stops = ([parts[:, end].tolist() for parts in bounds] for end in (0, 1))
            split = pieces(split, starts, stops)
        results.append(split)
    return results, replace(plan, window=plan.window or max(map(len, results[0].images)))


def _checked_events(sample: np.ndarray) -> Events:
    """No second copy is kept of what is in the chip's form already."""
    events = as_events(sample)
    return sample if sample.dtype == events.dtype and np.array_equal(sample, events) else events


def _events(splits: list[Split], plan: SensorPlan) -> Shaped:
    recordings = [list(map(_checked_events, split.images)) for split in splits]
    if plan.size is None:
        right, bottom = np.max([one[:, :2].max(axis=0) for part in recordings for one in part], 0)
        plan = replace(plan, size=(int(bottom) + 1, int(right) + 1))
    assert plan.size
    return [
        replace(split, images=ragged([on_sensor(events, plan.size) for events in part]))
        for split, part in zip(splits, recordings, strict=True)
    ], plan


def _sequences(splits: list[Split], plan: SensorPlan) -> Shaped:
    def in_steps(split: Split) -> Split:
        samples = [as_sequence(sample, plan.inputs or 0, plan.window) for sample in split.images]
        check_amount(len(samples), 2 * sum(steps.size for steps in samples) // len(samples))
        return replace(split, images=ragged(samples))

    return list(map(in_steps, splits)), plan
