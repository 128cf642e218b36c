"""An event camera's recording as spike counts. Nothing is rounded here, so both models use it."""

from typing import NamedTuple

import numpy as np

from snnhw.ir.arrays import Integers, Samples, State
from snnhw.ir.encoders.events import SLICE_HIGH, SLICE_LOW, EventEncoder
from snnhw.ir.numbers import WORD_BITS
from snnhw.model.counts import SpikeCounts, sparse_counts
from snnhw.model.encoders.encoder import Encoder
from snnhw.model.jit import compiled

COVERED = 0.9  # The slices span this share of the recordings, so a few long ones don't count.
NEVER = -2  # A slice that is recent to none.


class Layout(NamedTuple):
    """The encoder's constants, as compiled code takes them."""

    height: int
    width: int
    cell_shift: int
    reach: int
    neighbours: Integers
    slice_terms: Integers
    row_terms: Integers
    column_terms: Integers


class EventCoder(Encoder):
    def __init__(self, encoder: EventEncoder) -> None:
        self.encoder = encoder
        self.layout = Layout(
            *encoder.sensor.size,
            encoder.cell_shift,
            encoder.reach,
            np.array(encoder.neighbours, int).reshape(-1, 2),
            *(np.array(terms) for terms in encoder.pool_terms),
        )

    def fit(self, samples: Samples) -> State:
        if self.encoder.duration:
            return {}
        durations = [int(events[-1, 3]) + 1 for events in samples]
        words = self.encoder.slice_words(int(np.quantile(durations, COVERED, method="lower")))
        return {name: np.array([[word]], np.int32) for name, word in words.items()}

    def code(self, samples: Samples, state: State) -> SpikeCounts:
        length = int(state[SLICE_HIGH].item()) << WORD_BITS | int(state[SLICE_LOW].item())
        histograms = np.zeros((len(samples), self.encoder.output.sources), np.int32)
        for events, histogram in zip(samples, histograms, strict=True):
            count_events(np.require(events, np.int32, ["C", "W"]), self.layout, length, histogram)
        return sparse_counts(histograms)


@compiled
def count_events(events: Integers, layout: Layout, slice_length: int, histogram: Integers) -> None:
    """Add one recording's spikes to the histogram of its sources."""
    reach, last_slice = layout.reach, len(layout.slice_terms) - 1
    # The slice of each cell's latest event, by polarity, inside a border that never has any.
    rows, columns = len(layout.row_terms) + 2 * reach, len(layout.column_terms) + 2 * reach
    stamps = np.full((rows, columns, 2), NEVER, np.int8)
    now = 0
    for index in range(len(events)):
        x, y, polarity = events[index, 0], events[index, 1], events[index, 2]
        while now < last_slice and events[index, 3] >= (now + 1) * slice_length:
            now += 1
        if not (0 <= x < layout.width and 0 <= y < layout.height):
            continue
        row, column = y >> layout.cell_shift, x >> layout.cell_shift
        pool = layout.slice_terms[now] + layout.row_terms[row] + layout.column_terms[column]
        source = (2 * pool + polarity) << len(layout.neighbours)
        for bit in range(len(layout.neighbours)):
            down, right = layout.neighbours[bit, 0], layout.neighbours[bit, 1]
            stamp = stamps[reach + row + down, reach + column + right, polarity]
            source |= int(stamp >= now - 1) << bit
        stamps[reach + row, reach + column, polarity] = now
        histogram[source] += 1
