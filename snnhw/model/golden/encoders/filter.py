"""Time coding in integers."""

import numpy as np

from snnhw.ir.arrays import Integers
from snnhw.ir.encoders.filter import FilterEncoder
from snnhw.ir.numbers import SHARE_BITS
from snnhw.model.jit import compiled
from snnhw.model.spikes import SILENT


def firing_times(encoder: FilterEncoder, filtered: Integers) -> Integers:
    """The peak has time 0, and values just above the floor the last time of the spread."""
    return _firing_times(filtered, int(encoder.floor), encoder.spread)


@compiled
def _firing_times(filtered: Integers, floor_share: int, spread: int) -> Integers:
    times = np.full(filtered.shape, SILENT, np.int16)
    for image in range(len(filtered)):
        values, time = filtered[image].ravel(), times[image].ravel()
        peak = np.int32(0)
        for pixel in range(len(values)):
            peak = max(peak, values[pixel])
        floor = int(peak) * floor_share >> SHARE_BITS
        for pixel in range(len(values)):
            if values[pixel] > floor:
                time[pixel] = int(peak - values[pixel]) * spread // (peak - floor)
    return times
