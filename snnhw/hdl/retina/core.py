"""The top level of a retina without layers."""

from typing import Any

import numpy as np
from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import Out, connect, flipped

from snnhw.hdl.retina.retina import STREAMS, Retina
from snnhw.ir.arrays import Integers
from snnhw.ir.graph import Graph
from snnhw.ir.mapping import Mapping


class RetinaCore(wiring.Component):
    """Pixels go in, and the retina's spikes come out. It has no registers.

    Members
    -------
    pixel, spike, result : as those of a `Retina`
    trace_response : each position's response
    """

    pixel: stream.Interface
    spike: stream.Interface
    result: stream.Interface
    trace_response: stream.Interface

    starts_empty = False

    def __init__(self, graph: Graph, mapping: Mapping) -> None:
        self.graph, self.mapping = graph, mapping
        self.retina = retina = Retina(graph.lone_retina, mapping.encoder)
        ports = {name: retina.signature.members[name] for name in STREAMS}
        super().__init__(ports | {"trace_response": Out(retina.responses.signature)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.retina = self.retina
        for name in STREAMS:
            connect(m, getattr(self.retina, name), flipped(getattr(self, name)))
        connect(m, self.retina.responses, flipped(self.trace_response))
        return m

    def cycles(self, spikes: Integers) -> float:
        """The mean for an image, over images with these numbers of spikes."""
        return float(np.mean(self.retina.cycles(spikes)))
