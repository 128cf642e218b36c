"""Time coding in integers."""

import numpy as np

from snnhw.ir.arrays import Integers
from snnhw.ir.encoders.filter import FilterEncoder
from snnhw.ir.numbers import SHARE_BITS
from snnhw.model.jit import compiled
from snnhw.model.spikes import SILENT


def firing_times(encoder: FilterEncoder, filtered: Integers) -> Integers:
    """The peak has time 0, and values just above the floor the last time of the spread.

    The times overwrite the values, which saves the time that fresh memory takes.
    """
    return _firing_times(filtered, int(encoder.floor), encoder.spread)


@compiled
def _firing_times(filtered: Integers, floor_share: int, spread: int) -> Integers:
    for image in range(len(filtered)):
        values = filtered[image].ravel()
        peak = np.int32(0)
        for pixel in range(len(values)):
            peak = max(peak, values[pixel])
        floor = int(peak) * floor_share >> SHARE_BITS
        # time = (peak - value) * spread // (peak - floor), by a product, which vectorises. With
        # a half added to the dividend, no quotient is within 2^-23 of a whole number. The product
        # errs by less than 2^-30, so its whole part is exact.
        scale = 1 / max(peak - floor, 1)
        latest, slope = (int(peak) * spread + 0.5) * scale, spread * scale
        for pixel in range(len(values)):
            value = values[pixel]
            values[pixel] = np.int32(latest - value * slope) if value > np.int32(floor) else SILENT
    return filtered
