"""Periodic coding. Nothing is rounded here, so both models use it."""

import math

import numpy as np

from snnhw.ir.arrays import Integers
from snnhw.model.jit import compiled
from snnhw.model.spikes import SpikeTrains


def repeat_spikes(first: SpikeTrains) -> SpikeTrains:
    """Let an input whose first spike ends its p-th step fire again in every p-th.

    In the n-th step, the periods that divide n come as pairs of factors: 1, n, 2, n / 2 and so on.
    """
    steps = first.starts.shape[1] - 1
    due = [
        (n, period)
        for n in range(1, steps + 1)
        for factor in range(1, math.isqrt(n) + 1)
        if n % factor == 0
        for period in sorted({factor, n // factor})
    ]
    total = np.diff(first.starts) @ (steps // np.arange(1, steps + 1))
    return _repeat(first, np.array(due), int(total.sum()))


@compiled
def _repeat(first: SpikeTrains, due: Integers, total: int) -> SpikeTrains:
    sources, starts = np.empty(total, np.int16), np.empty_like(first.starts)
    listed = 0
    for image, start in enumerate(first.starts):
        starts[image, 0] = listed
        for row in range(len(due)):
            n, period = due[row, 0], due[row, 1]
            for spike in range(start[period - 1], start[period]):
                sources[listed] = first.sources[spike]
                listed += 1
            starts[image, n] = listed
    return SpikeTrains(sources, starts)
