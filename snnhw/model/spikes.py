"""From firing times to ordered spike trains. Nothing is rounded here, so both models use it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from snnhw.ir.arrays import Integers
from snnhw.model.jit import compiled

SILENT = -1


class SpikeTrains(NamedTuple):
    """Sample i's spikes of step t are `sources[starts[i, t] : starts[i, t + 1]]`."""

    sources: Integers
    starts: Integers

    def per_step(self) -> Integers:
        """How many spikes each sample has in each step."""
        return np.diff(self.starts)

    def counts(self) -> Integers:
        """How many spikes each sample has."""
        return self.starts[:, -1] - self.starts[:, 0]

    def rows(self) -> Integers:
        """One row of (sample, step, source) for each spike."""
        per_step = self.per_step()
        sample, step = np.repeat(np.indices(per_step.shape).reshape(2, -1), per_step.ravel(), 1)
        return np.column_stack([sample, step, self.sources[: len(sample)]])

    def select(self, numbers: Integers) -> "SpikeTrains":
        """The trains of these samples, in this order."""
        return _select(self, numbers)

    @staticmethod
    def join(parts: Iterable["SpikeTrains"]) -> "SpikeTrains":
        sources, starts, listed = [], [], 0
        for part in parts:
            sources.append(part.sources.copy())  # Lets go of the room that it was listed in.
            starts.append(part.starts + listed)
            listed += len(part.sources)
        return SpikeTrains(np.concatenate(sources), np.concatenate(starts))


@compiled
def order_spikes(times: Integers, steps: int) -> SpikeTrains:
    """List each image's spikes by step, highest source first."""
    everything, total = times.ravel(), 0
    for source in range(len(everything)):
        total += everything[source] != SILENT
    sources = np.empty(total, np.int16)
    starts = np.zeros((len(times), steps + 1), np.int64)
    fired = np.empty(times[0].size + 1, np.uint16)
    listed = 0
    for image in range(len(times)):
        count, time, start = np.uint64(0), times[image].ravel(), starts[image]
        for source in range(len(time)):
            # Write first and count after: a branch here is mispredicted at every stroke.
            fired[count] = source
            count += np.uint64(time[source] != SILENT)

        if steps == 1:  # There is nothing to sort.
            start[0], start[1] = listed, listed + int(count)
            listed = start[1]
            for spike in range(count):
                sources[np.uint64(listed - 1 - int(spike))] = fired[spike]
            continue
        # Unsigned indices spare Numba's test for negative ones.
        for spike in range(count):
            start[np.uint16(time[fired[spike]])] += 1
        for step in range(steps + 1):
            listed += start[step]
            start[step] = listed
        for spike in range(count):
            step = np.uint16(time[fired[spike]])
            start[step] -= 1
            sources[np.uint64(start[step])] = fired[spike]
    return SpikeTrains(sources, starts)


@compiled
def _select(trains: SpikeTrains, numbers: Integers) -> SpikeTrains:
    starts = trains.starts[numbers]
    sources, listed = np.empty((starts[:, -1] - starts[:, 0]).sum(), trains.sources.dtype), 0
    for start in starts:
        first, count = start[0], start[-1] - start[0]
        for spike in range(count):
            sources[listed + spike] = trains.sources[first + spike]
        start += listed - first
        listed += count
    return SpikeTrains(sources, starts)
