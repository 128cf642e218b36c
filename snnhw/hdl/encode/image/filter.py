"""The input filter."""

from typing import Any

from amaranth import Cat, EnableInserter, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl import streams
from snnhw.hdl.lib.pipeline import Term, add, delays, register, sum_cycles, weighted_sum
from snnhw.hdl.lib.ram import ram
from snnhw.ir.encoders.filter import FilterEncoder
from snnhw.ir.numbers import PIXEL_MAX


def filter_range(encoder: FilterEncoder) -> range:
    taps = [tap for row in encoder.kernel for tap in row]
    low, high = sum(min(tap, 0) for tap in taps), sum(max(tap, 0) for tap in taps)
    if encoder.channels == 2:
        return range(PIXEL_MAX * max(-low, high) + 1)
    # No value below zero can fire unless the floor is there too.
    return range(PIXEL_MAX * low if encoder.floor < 0 else 0, PIXEL_MAX * high + 1)


class Filter(wiring.Component):
    """Lays a kernel over a zero-padded image, one pixel per cycle.

        o[y, x] = sum of kernel[j][k] * i[y + j - radius, x + k - radius]

    A negative sum stays if it can fire, becomes a magnitude for an OFF channel, or else becomes 0.

    Members
    -------
    i : pixels in raster order
    o : filtered pixels in raster order
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self, encoder: FilterEncoder) -> None:
        self.kernel, self.height, self.width = encoder.kernel, encoder.height, encoder.width
        self.radius = len(encoder.kernel) // 2
        super().__init__(
            {
                "i": In(stream.Signature(8)),
                "o": Out(
                    stream.Signature(streams.filtered(filter_range(encoder), encoder.channels))
                ),
            }
        )

    def cycles(self) -> int:
        """For an image. The padding is scanned too."""
        return (self.height + self.radius) * (self.width + self.radius)

    def elaborate(self, platform: Any) -> Any:
        m = Module()
        advance = Signal()
        beat = Signal(data.StructLayout({"valid": 1, "keep": 1, "last": 1}))
        x = self._axis(m, "x", self.width, beat.valid)
        y = self._axis(m, "y", self.height, beat.valid & x.last)
        padding = x.padding | y.padding
        m.d.comb += [
            advance.eq(~self.o.valid | self.o.ready),
            self.i.ready.eq(advance & ~padding),
            beat.valid.eq(padding | self.i.valid),
            beat.keep.eq(x.filled & y.filled),
            beat.last.eq(x.last & y.last),
        ]

        pixel = register(m, Mux(padding, 0, self.i.payload), "pixel")
        beats = delays(m, beat, 2, "column_beat", reset=True)
        column = self._column(m, pixel, x.at, y.at, beats[1].valid)
        products, cycles = self._column_products(m, column)
        beats = delays(m, beats[-1], cycles + 1, "beat", reset=True)

        # A transposed FIR along the row: each column's product joins the sum on its way out.
        with m.If(beats[-2].valid):
            total = add(m, products[:1], "partial_0")
            for k, product in enumerate(products[1:], 1):
                total = add(m, [total, product], f"partial_{k}")

        value = total.value
        if value.shape().signed and not self.o.p.value.shape().signed:
            m.d.sync += self.o.p.off.eq(value < 0)
            value = Mux(value < 0, -value if len(self.o.p.off) else 0, value)
        m.d.sync += [
            self.o.valid.eq(beats[-1].valid & beats[-1].keep),
            self.o.p.value.eq(value),
            self.o.p.last.eq(beats[-1].last),
        ]
        return EnableInserter(advance)(m)

    def _axis(self, m: Module, name: str, length: int, step: Value) -> Any:
        """Count over `length` pixels and `radius` of padding, with registered flags."""
        count = length + self.radius
        set_from = {"padding": length, "filled": self.radius, "last": count - 1}
        first: Any = {flag: start == 0 for flag, start in set_from.items()}
        layout = data.StructLayout({"at": streams.index(count), **dict.fromkeys(set_from, 1)})
        axis = Signal(layout, name=name, init=first)
        with m.If(step):
            m.d.sync += axis.at.eq(axis.at + 1)
            for flag, start in set_from.items():
                with m.If(axis.at == max(start - 1, 0)):
                    m.d.sync += axis[flag].eq(1)
            with m.If(axis.last):
                m.d.sync += axis.eq(layout.const(first))
        return axis

    def _column(self, m: Module, pixel: Signal, x: Value, y: Value, valid: Value) -> list[Signal]:
        """The pixel and those above it, top first, two cycles after its position."""
        if not self.radius:
            return [register(m, pixel, "column")]
        shape = data.ArrayLayout(8, 2 * self.radius)
        read, write = ram(m, "lines", shape, self.width + self.radius)
        above = Signal(shape)
        m.d.comb += [
            read.addr.eq(x),
            above.eq(Mux(register(m, y == 0, "top_row"), 0, read.data)),
            write.addr.eq(register(m, x, "column_x")),
            write.data.eq(Cat(above[1:], pixel)),
            write.en.eq(valid),
        ]
        return [register(m, value, f"column_{j}") for j, value in enumerate([*above, pixel])]

    def _column_products(self, m: Module, column: list[Signal]) -> tuple[list[Term], int]:
        """The column times each column of the kernel, and the cycles that takes.

        Equal rows are added first and equal columns computed once, which suits symmetric kernels.
        """
        rows: dict[tuple[int, ...], list[Term]] = {}
        for row, pixel in zip(self.kernel, column, strict=True):
            rows.setdefault(row, []).append(Term(pixel, 0, PIXEL_MAX))
        fold_cycles = max(sum_cycles([1] * len(group)) for group in rows.values())
        folded = [
            weighted_sum(m, group, f"rows_{n}", fold_cycles)
            for n, group in enumerate(rows.values())
        ]

        columns = list(zip(*rows, strict=True))
        cycles = max(sum_cycles(taps) for taps in columns)
        products = {
            taps: weighted_sum(
                m,
                [tap * row for tap, row in zip(taps, folded, strict=True)],
                f"product_{n}",
                cycles,
            )
            for n, taps in enumerate(dict.fromkeys(columns))
        }
        return [products[taps] for taps in columns], fold_cycles + cycles
