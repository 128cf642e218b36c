"""The retina's filters."""

from typing import Any

import numpy as np
from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from snnhw.hdl import streams
from snnhw.hdl.lib.logic import choose
from snnhw.hdl.lib.pipeline import Term, delays, register, weighted_sum
from snnhw.hdl.lib.ram import ram
from snnhw.hdl.retina.frame import Frame
from snnhw.hdl.retina.scan import Scan
from snnhw.ir.encoders.retina import LINE_SHIFT, SUM_SHIFT, RetinaEncoder
from snnhw.ir.mapping import Datapath
from snnhw.ir.numbers import PIXEL_MAX
from snnhw.spec.retina import reach

GAUSSIANS = ("centre", "surround")
MULTIPLY_CYCLES = 4


def response(retina: RetinaEncoder) -> data.StructLayout:
    """A position's response. `last` ends the image."""
    return data.StructLayout({"value": signed(retina.response_limit.bit_length() + 1), "last": 1})


class Blur(wiring.Component):
    """Blurs an image with two Gaussians at each scale, and gives their difference.

        line[x] = sum of tap[t] * image[y + t, x] >> LINE_SHIFT
        blurred = sum of tap[t] * line[x + t] >> SUM_SHIFT
        response = centre's blurred - surround's blurred

    Each lane has a multiplier for each Gaussian and makes one column of the line. The first lane's
    are wider, and make the horizontal sums too.

    Members
    -------
    i : pixels in raster order
    wanted : a whole image's responses may come
    o : the responses in the order of positions, three or more cycles apart
    """

    i: stream.Interface
    wanted: Signal
    o: stream.Interface

    def __init__(self, retina: RetinaEncoder, datapath: Datapath) -> None:
        self.retina, self.datapath = retina, datapath
        self.frame, self.scan = Frame(retina, datapath), Scan(retina, datapath.words(retina.width))
        super().__init__(
            {
                "i": In(stream.Signature(8)),
                "wanted": In(1),
                "o": Out(streams.flow(response(retina))),
            }
        )

    def cycles(self) -> int:
        """For an image: a cycle for each term of each sum, and a drain after each line of sums."""
        retina, drain = self.retina, self.frame.memory.latency + MULTIPLY_CYCLES + 6

        def terms(length: int, scale: int) -> np.ndarray:
            at = np.arange(0, length, 1 << scale)
            inside = np.minimum(at + reach(scale) + 1, length) - np.maximum(at - reach(scale), 0)
            return np.maximum(inside, 3)  # The scan takes so long to begin a sum.

        lines = (
            self.scan.words * terms(retina.height, scale) + terms(retina.width, scale).sum()
            for scale in range(retina.scales)
        )
        return sum(int((line + 2 * drain).sum()) for line in lines)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.frame = frame = self.frame
        m.submodules.scan = scan = self.scan
        retina, term, lanes = self.retina, scan.o.p, self.datapath.lanes
        connect(m, flipped(self.i), frame.i)
        m.d.comb += [
            scan.start.eq(frame.full & self.wanted),
            frame.release.eq(scan.done),
            frame.row.eq(term.at),
            frame.word.eq(term.word),
        ]

        # The cycles of a term, counted from the one in which the scan names it.
        fetched = frame.latency
        multiplied = fetched + 1 + MULTIPLY_CYCLES
        summed = multiplied + 1
        beat = delays(m, term.beat, summed, "beat")
        ends = delays(m, scan.o.valid & term.beat.last, summed, "ends", reset=True)
        m.d.comb += scan.busy.eq(Cat(ends[1:]).any())

        pair = data.StructLayout(dict.fromkeys(GAUSSIANS, range(retina.line_limit + 1)))
        line, set_line = ram(m, "line", data.ArrayLayout(pair, lanes), scan.words)
        column = delays(m, term.at | Const(0, frame.lane_bits), fetched, "column")
        m.d.comb += line.addr.eq(column[fetched - 2][frame.lane_bits :])
        line_word = register(m, line.data, "line_word")

        weights, blurred = self._taps(m, delays(m, term.tap, fetched - 1, "tap")[-1]), []
        for name, tap in zip(GAUSSIANS, weights, strict=True):
            of_line = choose([pixel[name] for pixel in line_word], column[fetched])
            for lane, pixel in enumerate(frame.pixels):
                value, most = pixel, PIXEL_MAX
                if lane == 0:
                    value, most = Mux(beat[fetched].vertical, pixel, of_line), retina.line_limit
                factor = Term(register(m, value, f"{name}_{lane}_factor"), 0, most)
                product = _multiply(m, tap, factor, f"{name}_{lane}_product")
                total = Signal(
                    range(most * retina.tap_sum + 1), name=f"{name}_{lane}_sum", reset_less=True
                )
                m.d.sync += total.eq(Mux(beat[multiplied].first, 0, total) + product)
                m.d.comb += set_line.data[lane][name].eq(total[LINE_SHIFT:])
                blurred += [total[SUM_SHIFT:]] * (lane == 0)

        m.d.comb += set_line.en.eq(ends[summed] & beat[summed].vertical)
        with m.If(set_line.en):
            m.d.sync += set_line.addr.eq(Mux(set_line.addr == scan.words - 1, 0, set_line.addr + 1))
        m.d.sync += [
            self.o.valid.eq(ends[summed] & ~beat[summed].vertical),
            self.o.p.value.eq(blurred[0] - blurred[1]),
            self.o.p.last.eq(beat[summed].final),
        ]
        return m

    def _taps(self, m: Module, address: Value) -> list[Term]:
        """Each Gaussian's tap, two cycles after its address."""
        table = self.scan.table
        most = dict(zip(GAUSSIANS, map(max, zip(*table, strict=True)), strict=True))
        shape = data.StructLayout({name: range(high + 1) for name, high in most.items()})
        entries: list[Any] = [dict(zip(GAUSSIANS, taps, strict=True)) for taps in table]
        read, _ = ram(m, "taps", shape, len(table), init=entries)
        m.d.comb += read.addr.eq(address)
        entry = register(m, read.data, "entry")
        return [Term(entry[name], 0, high) for name, high in most.items()]


def _multiply(m: Module, a: Term, b: Term, name: str) -> Value:
    """Long multiplication in logic, since a path through a DSP can't be timed."""
    short, long = sorted((a, b), key=lambda term: term.high)
    rows = [
        Term(Mux(short.signal[bit], long.signal, 0), 0, long.high, 1 << bit)
        for bit in range(short.high.bit_length())
    ]
    return weighted_sum(m, rows, name, MULTIPLY_CYCLES).value
