"""A layer's input, where nothing needs the whole train."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl import streams
from snnhw.hdl.spikes.meter import Meter
from snnhw.hdl.streams import moves
from snnhw.ir.arrays import Integers
from snnhw.ir.train import Train


class SpikeFeed(wiring.Component):
    """Stands in for a SpikeStore, and hands a train of one step to the neurons as it arrives.

    Only the last event waits, until the layer knows what to do with the sample.

    Members
    -------
    i, o : the spike trains
    hold : no train may begin
    begins : one does, and the neurons are to start
    loaded, count : its last event is in, and its number of spikes
    proceed : let that event through
    release : the layer has finished with it
    measured : each event as it is counted
    """

    i: stream.Interface
    o: stream.Interface
    hold: Signal
    begins: Signal
    loaded: Signal
    count: Signal
    proceed: Signal
    release: Signal
    measured: stream.Interface

    def __init__(self, train: Train) -> None:
        self.meter, event = Meter(train.sources, train.spike_limit, 0), streams.event(train.sources)
        super().__init__(
            {
                "i": In(stream.Signature(event)),
                "o": Out(stream.Signature(event)),
                "hold": In(1),
                "begins": Out(1),
                "loaded": Out(1),
                "count": Out(self.meter.count.shape()),
                "proceed": In(1),
                "release": In(1),
                "measured": Out(streams.flow(event)),
            }
        )

    def load_cycles(self, spikes: Integers) -> int:
        return 0

    def play_cycles(self, spikes: Integers, pace: int) -> Integers:
        """For each sample, if the neurons take `pace` cycles for an event."""
        return (spikes + 1) * pace

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.meter = meter = self.meter
        for events in (meter.i, self.measured):
            m.d.comb += [events.valid.eq(moves(self.i)), events.payload.eq(self.i.payload)]
        m.d.comb += [meter.clear.eq(self.release), self.count.eq(meter.count)]

        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        with m.FSM():
            with m.State("IDLE"), m.If(self.i.valid & ~self.hold):
                m.d.comb += self.begins.eq(1)
                m.next = "FLOW"
            with m.State("FLOW"):
                # An event every other cycle is enough, as the neurons take four or more.
                m.d.comb += self.i.ready.eq(~self.o.valid)
                with m.If(moves(self.i)):
                    m.d.sync += self.o.payload.eq(self.i.payload)
                    m.d.sync += self.o.valid.eq(~self.i.p.ends_step)
                    with m.If(self.i.p.ends_step):
                        m.next = "LOADED"
            with m.State("LOADED"):
                m.d.comb += self.loaded.eq(1)
                with m.If(self.proceed):
                    m.d.sync += self.o.valid.eq(1)
                with m.If(self.release):
                    m.next = "IDLE"
        return m
