"""Time coding in floating point."""

import numpy as np

from snnhw.ir.arrays import Integers
from snnhw.ir.encoders.filter import FilterEncoder
from snnhw.model.jit import compiled
from snnhw.model.spikes import SILENT


def firing_times(encoder: FilterEncoder, filtered: Integers) -> Integers:
    """t = floor((Pmax - P) / (Pmax - Pmin) * spread), for P above Pmin = floor * Pmax."""
    return _firing_times(filtered, encoder.floor.exact, encoder.spread)


@compiled
def _firing_times(filtered: Integers, floor: float, spread: int) -> Integers:
    times = np.full(filtered.shape, SILENT, np.int16)
    for image in range(len(filtered)):
        peak = max(int(filtered[image].max()), 0)
        for position, value in np.ndenumerate(filtered[image]):
            if value > floor * peak:
                time = float(peak - int(value)) * spread / (peak - floor * peak)
                times[image][position] = min(int(time), spread - 1)
    return times
