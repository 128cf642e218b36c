"""From timed inputs back to an image."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl import streams
from snnhw.hdl.lib.logic import below
from snnhw.hdl.streams import moves
from snnhw.spec.convolution import PatchGrid


class Raster(wiring.Component):
    """Gives every pixel of an image in its turn, with a bit for each channel that fires.

    The encoder's pixels come in raster order, but jitter may have added up to a row and a pixel to
    all their sources, or taken it off. So silent pixels are added at one end, and those that left
    the frame, which never fire, are dropped at the other.

    Members
    -------
    i : timed pixels
    o : the image
    last : the pixel on offer is the image's last
    """

    i: stream.Interface
    o: stream.Interface
    last: Signal

    def __init__(self, grid: PatchGrid) -> None:
        self.grid = grid
        inputs = grid.height * grid.width * grid.channels
        super().__init__(
            {
                "i": In(stream.Signature(streams.timed(inputs, 1))),
                "o": Out(stream.Signature(grid.channels)),
                "last": In(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, grid, i, o = Module(), self.grid, self.i, self.o
        channel, pixel = i.p.source[: grid.channels - 1], i.p.source[grid.channels - 1 :]
        # A source from above the frame has wrapped round. Only in a tiny image can that be a small
        # number, and there silent pixels are dropped until one fires.
        tiny = min(grid.height, grid.width) < 3
        late = i.p.fires if tiny else below(pixel, grid.width + 2)
        given = Signal(len(pixel) if tiny else range(grid.width + 2))
        input_ends, output_ends = moves(i) & i.p.last, moves(o) & self.last

        with m.FSM():
            with m.State("ALIGN"), m.If(i.valid):
                with m.If(pixel == given):
                    m.next = "PASS"
                with m.Elif(late):
                    m.next = "LEAD"
                with m.Else():
                    m.next = "DROP"
            with m.State("LEAD"):
                m.d.comb += o.valid.eq(1)
                with m.If(o.ready):
                    m.d.sync += given.eq(given + 1)
                    m.next = "ALIGN"
            with m.State("DROP"):
                m.d.comb += i.ready.eq(1)
                m.next = "ALIGN"
                with m.If(i.p.last):
                    m.next = "FILL"
            with m.State("PASS"):
                m.d.comb += [o.valid.eq(i.valid), i.ready.eq(o.ready)]
                m.d.comb += o.payload.eq(i.p.fires << channel)
                m.d.sync += given.eq(0)
                with m.If(input_ends & output_ends):
                    m.next = "ALIGN"
                with m.Elif(input_ends):
                    m.next = "FILL"
                with m.Elif(output_ends):
                    m.next = "DRAIN"
            with m.State("FILL"):
                m.d.comb += o.valid.eq(1)
                with m.If(output_ends):
                    m.next = "ALIGN"
            with m.State("DRAIN"):
                m.d.comb += i.ready.eq(1)
                with m.If(input_ends):
                    m.next = "ALIGN"
        return m
