"""An event camera's recording, in which every event becomes one spike.

A pixel belongs to a cell, and a cell to a pool. A moment belongs to a slice, and a slice to a bin.
The spike's source is, from the most significant part down: bin, row and column of the pool,
polarity, and a bit for each neighbouring cell that has just had an event of the same polarity.
Those bits show which way an edge runs and moves, which a pool's count alone does not.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from snnhw.ir.encoders.encoder import Encoder
from snnhw.ir.inputs import EventInput
from snnhw.ir.memory_map import Register
from snnhw.ir.numbers import WORD_BITS, WORD_MAX
from snnhw.ir.train import Train
from snnhw.spec.encoders.events import Events

TIME = EventInput.fields["time"]
UNFITTED_DURATION = 300_000  # Microseconds.
SLICE_LOW, SLICE_HIGH = "encoder.slice_low", "encoder.slice_high"


@dataclass(frozen=True)
class EventEncoder(Encoder):
    name = "events"

    sensor: EventInput
    cell_shift: int  # A cell is 2^cell_shift pixels on a side.
    pools: int  # Along the longer side.
    reach: int
    slices: int
    bins: int
    duration: int | None = field(compare=False)  # Microseconds, unless it is to be fitted.

    @property
    def cells(self) -> tuple[int, int]:
        """Rows and columns."""
        height, width = ((side - 1 >> self.cell_shift) + 1 for side in self.sensor.size)
        return height, width

    @property
    def grid(self) -> tuple[int, int]:
        """Rows and columns of pools, which are as square as they can be."""
        longer = max(self.cells)
        pools = min(self.pools, longer)
        rows, columns = (max((2 * side * pools + longer) // (2 * longer), 1) for side in self.cells)
        return rows, columns

    @property
    def pool_terms(self) -> tuple[list[int], list[int], list[int]]:
        """For each slice, row of cells and column of cells, what it adds to a pool's number."""
        (height, width), (rows, columns) = self.cells, self.grid
        return (
            [number * self.bins // self.slices * rows * columns for number in range(self.slices)],
            [row * rows // height * columns for row in range(height)],
            [column * columns // width for column in range(width)],
        )

    @property
    def neighbours(self) -> list[tuple[int, int]]:
        """How many cells down and to the right each lies, from the source's lowest bit up."""
        steps = (-self.reach, self.reach) if self.reach else ()
        return [(down, right) for down in steps for right in steps]

    @property
    def all_pools(self) -> int:
        """Those of all bins."""
        return self.bins * self.grid[0] * self.grid[1]

    @property
    def output(self) -> Train:
        sources, limit = 2 * self.all_pools << len(self.neighbours), self.sensor.limit
        return Train(sources, steps=1, step_limit=limit, spike_limit=limit, counted=limit)

    def slice_words(self, duration: int) -> dict[str, int]:
        """The registers with which the slices span this many microseconds."""
        length = min(-(-duration // self.slices), TIME.high)
        return {SLICE_LOW: length & WORD_MAX, SLICE_HIGH: length >> WORD_BITS}

    def registers(self) -> Iterator[Register]:
        words = self.slice_words(self.duration or UNFITTED_DURATION)
        yield Register(
            SLICE_LOW, 0x08, "A slice's length in microseconds: the low 16 bits.",
            0, WORD_MAX, init=words[SLICE_LOW],
        )  # fmt: skip
        yield Register(
            SLICE_HIGH, 0x09, "The bits above those.",
            0, TIME.high >> WORD_BITS, init=words[SLICE_HIGH],
        )  # fmt: skip


def lower(keys: Events, sensor: EventInput) -> EventEncoder:
    return EventEncoder(
        sensor=sensor,
        cell_shift=((max(sensor.size) - 1) // keys.resolution).bit_length(),
        pools=keys.pools,
        reach=keys.reach,
        slices=keys.slices,
        bins=keys.bins,
        duration=None if keys.duration is None else round(keys.duration * 1e6),
    )
