"""The whole retina: pixels in, and spikes out in rank order."""

from typing import Any

import numpy as np
from amaranth import Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from snnhw.hdl import streams
from snnhw.hdl.retina.blur import Blur, response
from snnhw.hdl.retina.keys import Keys
from snnhw.hdl.retina.ranker import Ranker
from snnhw.ir.arrays import Integers
from snnhw.ir.encoders.retina import RetinaEncoder
from snnhw.ir.mapping import Datapath
from snnhw.spec.retina import CELL_BITS

# As ports of the core, these have the same widths for every retina.
PIXEL = data.StructLayout({"value": 8})
SPIKE = data.StructLayout({"cell": CELL_BITS})
RESULT = data.StructLayout({"spikes": CELL_BITS})
STREAMS = ("pixel", "spike", "result")


class Retina(wiring.Component):
    """Blur, keys and ranker in a row. The next image comes in while the spikes go out.

    Members
    -------
    pixel : images in raster order
    spike : the cells that fire, the strongest first
    result : after an image's spikes, their number
    responses : a trace of each position's response
    rewind : as the ranker's
    """

    pixel: stream.Interface
    spike: stream.Interface
    result: stream.Interface
    responses: stream.Interface
    rewind: Signal

    def __init__(self, retina: RetinaEncoder, datapath: Datapath) -> None:
        self.encoder = retina
        self.blur, self.ranker = Blur(retina, datapath), Ranker(retina, datapath.spram)
        super().__init__(
            {
                "pixel": In(stream.Signature(PIXEL)),
                "spike": Out(stream.Signature(SPIKE)),
                "result": Out(stream.Signature(RESULT)),
                "responses": Out(streams.flow(response(retina))),
                "rewind": In(1),
            }
        )

    def cycles(self, spikes: Integers) -> Integers:
        """For images with so many spikes. The frame fills while the ranker gives them out."""
        pixels = self.encoder.height * self.encoder.width
        return self.blur.cycles() + np.maximum(self.ranker.cycles(spikes), pixels)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.blur = blur = self.blur
        m.submodules.keys = keys = Keys(self.encoder)
        m.submodules.ranker = ranker = self.ranker
        connect(m, blur.o, keys.i)
        connect(m, blur.o, flipped(self.responses))
        connect(m, keys.o, ranker.i)
        for source, sink in (
            (self.pixel, blur.i),
            (ranker.spike, self.spike),
            (ranker.done, self.result),
        ):
            m.d.comb += [sink.valid.eq(source.valid), source.ready.eq(sink.ready)]
            m.d.comb += sink.payload.eq(source.payload)

        # The ranker still looks ready when an image's last keys are on their way to it.
        claimed = Signal()
        with m.If(blur.o.valid):
            m.d.sync += claimed.eq(1)
        with m.If(ranker.done.valid):
            m.d.sync += claimed.eq(0)
        m.d.comb += [blur.wanted.eq(ranker.wanted & ~claimed), ranker.rewind.eq(self.rewind)]
        return m
