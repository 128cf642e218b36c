"""What a per-image threshold is made from."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl import streams


class Meter(wiring.Component):
    """Counts a spike train's spikes, and with a `peak_limit` also the most in one step.

    Members
    -------
    i : the events
    clear : start again from zero
    count, peak : of the events up to a cycle ago
    """

    i: stream.Interface
    clear: Signal
    count: Signal
    peak: Signal

    def __init__(self, inputs: int, count_limit: int, peak_limit: int) -> None:
        super().__init__(
            {
                "i": In(streams.flow(streams.event(inputs))),
                "clear": In(1),
                "count": Out(range(count_limit + 1)),
                "peak": Out(range(peak_limit + 1)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        spike = self.i.valid & self.i.p.spike
        with m.If(spike):
            m.d.sync += self.count.eq(self.count + 1)
        if len(self.peak):
            in_step = Signal.like(self.peak)
            with m.If(self.i.valid):
                m.d.sync += in_step.eq(Mux(self.i.p.ends_step, 0, in_step + 1))
            with m.If(spike & (in_step == self.peak)):
                m.d.sync += self.peak.eq(self.peak + 1)
        with m.If(self.clear):
            m.d.sync += [self.count.eq(0), self.peak.eq(0)]
        return m
