"""From firing times to ordered spike trains. Nothing is rounded here, so both models use it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from snnhw.ir.arrays import Integers
from snnhw.model.jit import compiled

SILENT = -1

# For each byte, how many of its bits are set, and their places, followed by those of the rest.
BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
ONES = BITS.sum(axis=1, dtype=np.int64)
ONES_AT = np.argsort(1 - BITS, kind="stable").astype(np.uint16)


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
    masks = np.empty(-(-times[0].size // 8), np.uint8)
    fires, fired = np.zeros(8 * len(masks), np.uint8), np.empty(8 * len(masks), np.uint16)
    listed = 0
    for image in range(len(times)):
        count, time, start = 0, times[image].ravel(), starts[image]
        for source in range(len(time)):
            fires[source] = time[source] != SILENT
        eights = fires.view(np.uint64)
        for group in range(len(masks)):  # Gather the lowest bits of eight bytes into one.
            bits = eights[group]
            bits |= bits >> np.uint64(7)
            bits |= bits >> np.uint64(14)
            masks[group] = (bits | bits >> np.uint64(28)) & np.uint64(0xFF)
        for group in range(len(masks)):
            # Write eight and count after: a branch here is mispredicted at every stroke.
            mask = masks[group]
            for place in range(8):
                fired[np.uint64(count + place)] = 8 * group + ONES_AT[mask, place]
            count += int(ONES[mask])

        if steps == 1:  # There is nothing to sort.
            start[0], start[1] = listed, listed + count
            listed = start[1]
            for spike in range(count):
                sources[np.uint64(listed - 1 - spike)] = fired[spike]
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
            sources[np.uint64(listed + spike)] = trains.sources[np.uint64(first + spike)]
        start += listed - first
        listed += count
    return SpikeTrains(sources, starts)
