"""From one layer to the next."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl import streams
from snnhw.hdl.streams import moves
from snnhw.ir.layer import LayerNode


class SpikeSerializer(wiring.Component):
    """Turns a layer's spikes into a spike train, by putting the ends of steps between them.

    Members
    -------
    i : the spikes, in the order of time
    o : the train
    finish : there are no more spikes; held until `finished`
    finished : the last step ends
    """

    i: stream.Interface
    o: stream.Interface
    finish: Signal
    finished: Signal

    def __init__(self, layer: LayerNode) -> None:
        self.steps = layer.steps
        super().__init__(
            {
                "i": In(stream.Signature(streams.spike(layer))),
                "o": Out(stream.Signature(streams.event(layer.size))),
                "finish": In(1),
                "finished": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, o = Module(), self.o
        step = Signal(streams.index(self.steps))
        last_step = step == self.steps - 1
        spike = Signal()  # The event on offer is the spike, and not the end of a step before it.
        m.d.comb += [
            o.p.source.eq(Mux(spike, self.i.p.neuron, 0)),
            o.p.spike.eq(spike),
            o.p.ends_step.eq(~spike),
            self.i.ready.eq(moves(o) & spike),
        ]
        with m.If(~o.valid):
            due = self.i.valid & (self.i.p.step == step)
            m.d.sync += [o.valid.eq(self.i.valid | self.finish), spike.eq(due)]
        with m.Elif(o.ready):
            m.d.sync += o.valid.eq(0)
            with m.If(~spike):
                m.d.comb += self.finished.eq(last_step)
                m.d.sync += step.eq(Mux(last_step, 0, step + 1))
        return m
