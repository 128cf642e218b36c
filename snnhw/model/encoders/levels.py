"""Level coding. It only subtracts and compares whole numbers, so both models use it."""

import numpy as np

from snnhw.ir.arrays import Integers, Samples, State
from snnhw.ir.encoders.levels import EDGES, Difference, LevelEncoder
from snnhw.model.counts import SpikeCounts, sparse_counts
from snnhw.model.encoders.encoder import Encoder
from snnhw.model.jit import compiled

FITTED_ROWS = 2**16  # Edges are fitted to about this many rows, from all over the training data.
BLOCK_VALUES = 128  # Compared in one go, which lets the processor use its vector instructions.
NO_VALUE = -1


class LevelCoder(Encoder):
    """Takes whole numbers of shape (n, rows, channels), or the same with the last two joined."""

    def __init__(self, encoder: LevelEncoder) -> None:
        self.encoder = encoder
        self.taps = np.array(
            [(len(tap.differences), tap.reach, tap.cells, tap.spread) for tap in encoder.taps]
        )
        self.differences = np.array(
            [
                (near, NO_VALUE if far is None else far, levels, stride)
                for tap in encoder.taps
                for (near, far, levels), stride in tap.strides()
            ]
        )

    def code(self, samples: Samples, state: State) -> SpikeCounts:
        return sparse_counts(self.histograms(samples, state))

    def histograms(self, samples: Samples, state: State) -> Integers:
        """A row for each sample, with each source's number of spikes."""
        encoder = self.encoder
        row, channel = np.divmod(np.arange(encoder.values), encoder.channels)
        firsts = (row * encoder.bins // encoder.rows * encoder.channels + channel) * encoder.cells
        edges = state[EDGES].reshape(encoder.channels, encoder.edges)
        block = np.tile(edges.T, -(-BLOCK_VALUES // encoder.channels))
        histograms = np.zeros((len(samples), encoder.output.sources), np.int32)
        _count(
            np.ascontiguousarray(samples.reshape(len(samples), encoder.values), np.int16),
            self.taps,
            self.differences,
            np.ascontiguousarray(block, np.int32),
            firsts.astype(np.uint32),
            histograms,
        )
        return histograms

    def fit(self, samples: Samples) -> State:
        """Edges at quantiles of each difference, channel by channel."""
        encoder = self.encoder
        chosen = np.arange(len(samples))
        if len(samples) > (most := max(FITTED_ROWS // encoder.rows, 256)):
            # Not every n-th sample: the classes may take turns.
            chosen = np.random.RandomState(0).choice(chosen, most, replace=False)
        values = samples[chosen].reshape(len(chosen), encoder.values).astype(np.int32)
        edges = np.hstack([self._edges(values, difference) for difference in encoder.differences])
        limit = 2 ** (encoder.edge_bits - 1)
        return {EDGES: edges.clip(-limit, limit - 1).astype(np.int32).reshape(1, -1)}

    def _edges(self, values: Integers, difference: Difference) -> Integers:
        (near, far, levels), reach, channels = difference, difference.reach, self.encoder.channels
        end = max(values.shape[1], reach)
        found = values[:, reach - near : end - near]
        if far is not None:
            found = found - values[:, reach - far : end - far]
        columns = (
            found[:, (channel - reach) % channels :: channels] for channel in range(channels)
        )
        return np.array([quantile_edges(column, levels, self.encoder.tails) for column in columns])


def quantile_edges(values: Integers, levels: int, tails: float = 0) -> Integers:
    """Each edge lies midway in the gap between two values that is nearest to its quantile.

    A plain quantile can fall on the largest of many tied values, and would then separate nothing.
    """
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 2:
        return np.full(levels - 1, distinct.sum())
    below = counts.cumsum()[:-1]
    halfway = (below[:-1] + below[1:]) * levels  # From one gap to the next, times 2 * levels.
    even = np.arange(1, levels)
    outward = even**2 * (3 * levels - 2 * even) / levels**2  # A smoothstep.
    gaps = np.searchsorted(halfway, 2 * values.size * (even + tails * (outward - even)))
    return (distinct[gaps] + distinct[gaps + 1]) // 2


@compiled
def _count(
    samples: Integers,
    taps: Integers,
    differences: Integers,
    edges: Integers,
    firsts: Integers,
    histograms: Integers,
) -> None:
    """`edges` has a column for each value of a block, and `firsts` each value's first source."""
    length, block = samples.shape[1], edges.shape[1]
    margin = taps[:, 1].max()  # So that a silent tap reads zeros, and needs no test.
    values = np.zeros(margin + length + block, np.int32)
    found, cells = np.empty(block, np.int32), np.empty(block, np.uint32)
    for sample in range(len(samples)):
        histogram = histograms[sample]
        for at in range(length):
            values[np.uint64(margin + at)] = samples[sample, at]
        for start in range(0, length, block):
            first_cell = edge = number = 0
            size, bases = min(block, length - start), firsts[start:]
            for tap in range(len(taps)):
                for at in range(size):
                    cells[at] = bases[at] + first_cell
                for near, far, levels, stride in differences[number : number + taps[tap, 0]]:
                    later = values[margin + start - near :]
                    earlier, used = values[margin + start - max(far, 0) :], far != NO_VALUE
                    for at in range(size):
                        found[at] = later[at] - (earlier[at] if used else 0)
                    for row in range(edge, edge + levels - 1):
                        for at in range(size):
                            cells[at] += stride if found[at] > edges[row, at] else 0
                    edge += levels - 1
                fired = cells[max(taps[tap, 1] - start, 0) : size]
                for neighbour in range(taps[tap, 3]):
                    for at in range(len(fired)):
                        histogram[fired[at] + np.uint64(neighbour)] += 1
                number += taps[tap, 0]
                first_cell += taps[tap, 2]
