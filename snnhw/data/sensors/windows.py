"""Cutting recordings into windows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from snnhw.data.arrays import ragged
from snnhw.data.dataset import Split
from snnhw.data.limits import check_amount
from snnhw.data.stratify import sample_keys
from snnhw.spec.errors import InputError
from snnhw.spec.preparation import SensorPlan

USUAL_WINDOW = 128
MAX_WINDOW, MAX_CHANNELS = 2**14, 256


def with_window(plan: SensorPlan, recordings: Sequence[np.ndarray]) -> SensorPlan:
    """With the usual window and hop where it has none. No window is longer than all recordings."""
    window = plan.window or min(USUAL_WINDOW, max(map(len, recordings)))
    if window < 2:
        raise InputError("no recording has two samples in a row with the same label")
    return replace(plan, window=window, hop=plan.hop or max(window // 2, 1))


def window_starts(length: int, plan: SensorPlan) -> range:
    assert plan.window and plan.hop
    return range(0, max(length - plan.window, 0) + 1, plan.hop)


def window_at(recording: np.ndarray, start: int, window: int) -> np.ndarray:
    """A recording that is too short is repeated, which keeps its levels and its changes."""
    if len(recording) < window:
        return np.resize(recording, (window, *recording.shape[1:]))
    return recording[start : start + window]


def windows(recordings: Split, plan: SensorPlan) -> Split:
    """They are views of the recordings, so their overlap takes no memory."""
    assert plan.window
    starts = [window_starts(len(recording), plan) for recording in recordings.images]
    check_amount(sum(map(len, starts)), 2 * plan.window * recordings.images[0].shape[1])
    stops = [np.add(part, plan.window) for part in starts]
    cut = pieces(recordings, starts, stops)
    return replace(cut, images=ragged([window_at(piece, 0, plan.window) for piece in cut.images]))


def pieces(
    recordings: Split, starts: Sequence[Sequence[int]], stops: Sequence[Sequence[int] | np.ndarray]
) -> Split:
    """For each recording, the parts from these starts to these stops, with their spans."""
    owners = np.repeat(np.arange(len(recordings)), list(map(len, starts)))
    spans = recordings.spans
    if spans is None:
        lengths = list(map(len, recordings.images))
        spans = np.c_[sample_keys(recordings.images), np.zeros(len(lengths), int), lengths]
    first, last = np.concatenate(starts), np.concatenate(stops)
    cut = [recordings.images[n][a:b] for n, a, b in zip(owners, first, last, strict=True)]
    keys, offsets, ends = spans[owners].T
    return Split(
        ragged(cut),
        recordings.labels[owners],
        None if recordings.names is None else recordings.names[owners],
        np.c_[keys, offsets + first, np.minimum(offsets + last, ends)],
    )
