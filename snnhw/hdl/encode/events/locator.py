"""From an event's pixel and slice to its cell and pool."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl import streams
from snnhw.hdl.encode.events.slicer import FIRST_SLICE, slice_numbers, sliced
from snnhw.hdl.lib.logic import below
from snnhw.hdl.lib.pipeline import register
from snnhw.hdl.streams import moves
from snnhw.ir.encoders.events import EventEncoder


@dataclass(frozen=True)
class CellMap:
    """Numbers the cells row by row, inside a border so wide that every cell has its neighbours.

    The border at the end of a row is also the one at the start of the next.
    """

    rows: int
    columns: int
    border: int

    def offset(self, down: int, right: int) -> int:
        return down * (self.columns + self.border) + right

    def number(self, row: int, column: int) -> int:
        return self.offset(self.border + row, self.border + column)

    @property
    def size(self) -> int:
        return self.number(self.rows - 1 + self.border, self.columns - 1 + self.border) + 1


def located(encoder: EventEncoder, cells: CellMap) -> data.StructLayout:
    """An event with its cell and pool. One that is not `inside` the sensor makes no spike."""
    return data.StructLayout(
        {
            "polarity": 1,
            "cell": streams.index(cells.size),
            "pool": streams.index(encoder.all_pools),
            "slice": slice_numbers(encoder),
            "inside": 1,
            "last": 1,
        }
    )


class Locator(wiring.Component):
    """Looks up what an event's slice, row and column add to its numbers, and then adds them.

    Members
    -------
    i : events with their slices
    o : the same with their cells and pools
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self, encoder: EventEncoder, cells: CellMap) -> None:
        self.encoder, self.cells = encoder, cells
        super().__init__(
            {
                "i": In(stream.Signature(sliced(encoder))),
                "o": Out(stream.Signature(located(encoder, cells))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, encoder, cells, event = Module(), self.encoder, self.cells, self.i.payload
        row = event.y.shift_right(encoder.cell_shift)[: streams.index(cells.rows).width]
        column = event.x.shift_right(encoder.cell_shift)[: streams.index(cells.columns).width]

        slice_terms, row_terms, column_terms = encoder.pool_terms
        pool = (
            look_up(m, "slice_term", [0] * FIRST_SLICE + slice_terms, event.slice)
            + look_up(m, "row_term", row_terms, row)
            + look_up(m, "column_term", column_terms, column)
        )
        row_start = look_up(m, "row_start", [cells.number(y, 0) for y in range(cells.rows)], row)
        height, width = encoder.sensor.size
        inside = register(m, below(event.x, width) & below(event.y, height), "inside")

        looked_up = Signal()
        m.d.sync += looked_up.eq(self.i.valid & ~self.i.ready)
        m.d.comb += self.i.ready.eq(looked_up & ~self.o.valid)
        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        with m.If(moves(self.i)):
            m.d.sync += [
                self.o.valid.eq(1),
                self.o.p.cell.eq(Mux(inside, row_start + column, cells.number(0, 0))),
                self.o.p.pool.eq(pool),
                self.o.p.inside.eq(inside),
                *(self.o.p[name].eq(event[name]) for name in ("polarity", "slice", "last")),
            ]
        return m


def look_up(m: Module, name: str, table: Sequence[int], index: Value) -> Signal:
    """`table[index]` a cycle later, or 0 past its end. So small a table is not worth a RAM."""
    entry = Signal(streams.index(max(table) + 1), name=name, reset_less=True)
    columns = (
        sum((value >> bit & 1) << at for at, value in enumerate(table)) for bit in range(len(entry))
    )
    m.d.sync += entry.eq(Cat(Value.cast(column).bit_select(index, 1) for column in columns))
    return entry
