"""Lateral inhibition."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl import streams
from snnhw.hdl.lib.logic import exceeds
from snnhw.ir.layer import LayerNode


class WinnerTakesAll(wiring.Component):
    """Keeps the candidate with the highest level, and of equals the first.

    Members
    -------
    clear : forget the winner
    i : the candidates
    leads : this candidate is the best so far
    found, winner : there was a candidate, and the best so far
    """

    clear: Signal
    i: stream.Interface
    leads: Signal
    found: Signal
    winner: data.View

    def __init__(self, layer: LayerNode) -> None:
        candidate = streams.candidate(layer)
        super().__init__(
            {
                "clear": In(1),
                "i": In(streams.flow(candidate)),
                "leads": Out(1),
                "found": Out(1),
                "winner": Out(candidate),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        best: Any = Signal(self.winner.shape(), reset_less=True)  # With its level inverted.
        m.d.comb += self.leads.eq(
            self.i.valid & (~self.found | exceeds(self.i.p.level, best.level))
        )
        with m.If(self.leads):
            m.d.sync += [best.eq(self.i.payload), best.level.eq(~self.i.p.level)]
        m.d.sync += self.found.eq((self.found | self.i.valid) & ~self.clear)
        m.d.comb += [self.winner.eq(best), self.winner.level.eq(~best.level)]
        return m
