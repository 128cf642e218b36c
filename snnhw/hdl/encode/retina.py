"""The retina as the input of a layer."""

from typing import Any

from amaranth import Module, Mux, Signal

from snnhw.hdl import streams
from snnhw.hdl.encode.encoder import Encoder
from snnhw.hdl.retina.retina import Retina
from snnhw.hdl.streams import moves
from snnhw.ir.arrays import Reals, State
from snnhw.ir.encoders.retina import RetinaEncoder
from snnhw.ir.graph import Graph
from snnhw.ir.mapping import Datapath
from snnhw.ir.workload import Workload


class RankEncoder(Encoder):
    """Spreads the retina's spikes over time: step = rank // spikes_per_step."""

    def __init__(self, graph: Graph, datapath: Datapath, state: State) -> None:
        assert isinstance(graph.encoder, RetinaEncoder)
        self.retina = Retina(graph.encoder, datapath)
        super().__init__(8, streams.event(graph.encoder.cells))
        self.traces["trace_response"] = self.retina.responses

    def cycles(self, workload: Workload) -> list[Reals]:
        return [self.retina.cycles(workload.spikes).astype(float)]

    def elaborate(self, platform: Any) -> Module:
        m, o = Module(), self.o
        m.submodules.retina = retina = self.retina
        encoder, spike = retina.encoder, retina.spike
        step = Signal(streams.index(encoder.steps))
        in_step = Signal(range(encoder.spikes_per_step + 1))
        last_step = step == encoder.steps - 1
        m.d.comb += [
            self.learn.ready.eq(1),
            retina.pixel.valid.eq(self.i.valid),
            retina.pixel.p.value.eq(self.i.payload),
            self.i.ready.eq(retina.pixel.ready),
            o.p.source.eq(spike.p.cell),
            o.p.ends_step.eq(~o.p.spike),
            spike.ready.eq(moves(o) & o.p.spike),
            retina.result.ready.eq(moves(o) & ~o.p.spike & last_step),
        ]
        # A step ends once the next spike has no room in it, or there is no next spike.
        with m.If(~o.valid):
            m.d.sync += o.valid.eq(spike.valid | retina.result.valid)
            m.d.sync += o.p.spike.eq(spike.valid & (in_step != encoder.spikes_per_step))
        with m.Elif(o.ready):
            m.d.sync += [o.valid.eq(0), in_step.eq(Mux(o.p.spike, in_step + 1, 0))]
            with m.If(~o.p.spike):
                m.d.sync += step.eq(Mux(last_step, 0, step + 1))
        return m
