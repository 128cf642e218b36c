"""From readings in any unit to the chip's 16-bit numbers."""

import math
import warnings
from dataclasses import replace

import numpy as np

from snnhw.data.arrays import ragged, stacked
from snnhw.data.sensors.sequences import sequence_words
from snnhw.ir.arrays import Samples
from snnhw.ir.inputs import READING
from snnhw.spec.errors import InputError
from snnhw.spec.kinds import InputKind
from snnhw.spec.preparation import SensorPlan

JUDGED_VALUES = 2**21
CHUNK_VALUES = 2**17  # Worked on at a time, to stay in the processor's cache.
USUAL_SHARE = 0.9
OUTLIER = 8  # A reading this many times further out than the usual ones doesn't set the scale.
RANGE = 2**14  # Half of 16 bits, so that differences fit too, and later readings may be larger.
FULL_SCALE = 2**15
QUIET, LOUD = 1 / 16, 2  # Sound whose usual peaks lie between these keeps its full scale.


def with_scaling(plan: SensorPlan, train: Samples) -> SensorPlan:
    """Fitted to the training samples. Whole numbers that fit 16 bits stay as they are."""
    plan = replace(plan, scaled=True)
    if plan.kind in (InputKind.EVENTS, InputKind.SPIKES):
        return plan
    if plan.kind == InputKind.AUDIO:
        return replace(plan, offsets=(0.0,), scales=(_sound_scale(train),))
    judged = stacked(train[:: -(-len(train) * train[0].size // JUDGED_VALUES)])
    channels = judged.reshape(-1, judged.shape[-1]).T
    offsets, scales, medians = zip(*map(_channel_scaling, channels), strict=True)
    fills = medians if plan.kind == InputKind.FEATURES else ()
    return replace(plan, offsets=offsets, scales=scales, fills=fills)


def scaled(samples: Samples, plan: SensorPlan) -> Samples:
    """Shaped samples as the chip takes them."""
    if plan.kind == InputKind.EVENTS:
        return samples
    if plan.kind == InputKind.SPIKES:
        return sequence_words(samples, plan)
    if plan.kind == InputKind.AUDIO:
        return ragged([_words(clip, plan) for clip in samples])
    words = np.empty((len(samples), *samples[0].shape), np.int16)
    step = max(CHUNK_VALUES // samples[0].size, 1)
    for first in range(0, len(samples), step):
        words[first : first + step] = _words(stacked(samples[first : first + step]), plan)
    return words


def _words(readings: np.ndarray, plan: SensorPlan) -> np.ndarray:
    values = readings.astype(float)
    if not np.isfinite(values).all():
        if not plan.fills:
            raise InputError(
                f"a {plan.kind.noun} has values that are NaN or infinite; fill them in, "
                "or give recordings of unequal length as a list"
            )
        values = np.where(np.isfinite(values), values, plan.fills)
    with warnings.catch_warnings(action="ignore"):  # What overflows is clipped anyway.
        values = (values - plan.offsets) * plan.scales
    return np.rint(values).clip(READING.low, READING.high).astype(np.int16)


def _channel_scaling(readings: np.ndarray) -> tuple[float, float, float]:
    """Its offset, its scale, which is a power of two, and its median."""
    values = readings[np.isfinite(readings)].astype(float)
    median = float(np.quantile(values, 0.5, method="lower")) if len(values) else 0.0
    distances = np.abs(values - median)
    is_whole = not (values % 1).any() and np.abs(values).max(initial=0) <= FULL_SCALE
    if is_whole or not distances.any():
        return 0.0 if is_whole else median, 1.0, median
    usual = np.quantile(distances, USUAL_SHARE) or np.median(distances[distances > 0])
    reach = max(min(distances.max(), OUTLIER * usual), 1e-200)
    scale = 2.0 ** math.floor(math.log2(RANGE / reach))
    return round(median * scale) / scale, scale, median


def _sound_scale(clips: Samples) -> float:
    """16-bit sound keeps its samples. Finer sound is brought into range if it lies far outside."""
    judged = clips[:: -(-sum(map(len, clips)) // JUDGED_VALUES)]
    peak = float(np.quantile([np.abs(clip).max() for clip in judged], USUAL_SHARE))
    is_16_bit = peak <= 1 and not any((clip * FULL_SCALE % 1).any() for clip in judged)
    if is_16_bit or not peak or QUIET <= peak <= LOUD:
        return float(FULL_SCALE)
    return 2.0 ** math.floor(math.log2(FULL_SCALE / peak))
