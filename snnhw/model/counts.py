"""A sensor's spikes, as a count for each input. Nothing is rounded here, so both models use it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from snnhw.ir.arrays import Integers
from snnhw.model.jit import compiled
from snnhw.model.spikes import SpikeTrains
from snnhw.model.step_trains import StepTrains


class SpikeCounts(NamedTuple):
    """Stands in for `SpikeTrains` of one step, in which the order of the spikes doesn't matter.

    Sample i's inputs that fired are `sources[starts[i, 0] : starts[i, 1]]`, from the lowest up,
    and `times` says how often each did.
    """

    sources: Integers
    starts: Integers
    times: Integers

    def counts(self) -> Integers:
        """How many spikes each sample has."""
        return _totals(self.starts, self.times)

    def per_step(self) -> Integers:
        return self.counts()[:, None]

    def rows(self) -> Integers:
        """One row of (sample, step, source) for each spike."""
        return SpikeTrains(self.sources, self.starts).rows().repeat(self.times, axis=0)

    def select(self, numbers: Integers) -> "SpikeCounts":
        sources, starts = SpikeTrains(self.sources, self.starts).select(numbers)
        return SpikeCounts(sources, starts, SpikeTrains(self.times, self.starts).select(numbers)[0])

    @staticmethod
    def join(parts: Iterable["SpikeCounts"]) -> "SpikeCounts":
        parts = list(parts)
        joined = SpikeTrains.join(SpikeTrains(part.sources, part.starts) for part in parts)
        return SpikeCounts(*joined, np.concatenate([part.times for part in parts]))


Spikes = SpikeTrains | SpikeCounts | StepTrains


@compiled
def sparse_counts(histograms: Integers) -> SpikeCounts:
    """From a row for each sample, with a column for each input."""
    size = np.count_nonzero(histograms) + 1
    sources, times = np.empty(size, np.int16), np.empty(size, np.int32)
    starts, listed = np.empty((len(histograms), 2), np.int64), np.uint64(0)
    for sample, histogram in enumerate(histograms):
        starts[sample, 0] = listed
        for source, count in enumerate(histogram):
            # Write first and count after: a branch here would be mispredicted.
            sources[listed], times[listed] = source, count
            listed += np.uint64(count != 0)
        starts[sample, 1] = listed
    return SpikeCounts(sources[:listed], starts, times[:listed])


@compiled
def _totals(starts: Integers, times: Integers) -> Integers:
    return np.array([times[first:end].sum() for first, end in starts], np.int64)
