"""The winner, and how far it is ahead."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl import streams
from snnhw.hdl.neuron.inhibition import WinnerTakesAll
from snnhw.ir.layer import LayerNode


class Ranking(wiring.Component):
    """Keeps the highest candidate, and the highest level of any other class.

    Members
    -------
    clear : forget both
    i : the candidates
    winner : the highest so far, and of equals the first
    lead : two cycles later, its level less that other level, or 0 if there is no other class
    """

    clear: Signal
    i: stream.Interface
    winner: data.View
    lead: Signal

    def __init__(self, layer: LayerNode) -> None:
        self.best = WinnerTakesAll(layer)
        candidate = streams.candidate(layer)
        super().__init__(
            {
                "clear": In(1),
                "i": In(streams.flow(candidate)),
                "winner": Out(candidate),
                "lead": Out(len(self.best.winner.level)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, level = Module(), self.i.p.level
        m.submodules.best = best = self.best
        m.d.comb += [
            best.clear.eq(self.clear),
            best.i.valid.eq(self.i.valid),
            best.i.payload.eq(self.i.payload),
            self.winner.eq(best.winner),
        ]

        # Between a candidate and the best of another class, the loser may be the runner-up.
        loser, has_loser = Signal.like(level, reset_less=True), Signal()
        m.d.sync += [
            loser.eq(Mux(best.leads, best.winner.level, level)),
            has_loser.eq(self.i.valid & best.found & (self.i.p.label != best.winner.label)),
        ]
        runner_up, has_runner_up = Signal.like(level, reset_less=True), Signal()
        with m.If(has_loser & (~has_runner_up | (loser > runner_up))):
            m.d.sync += runner_up.eq(loser)
        m.d.sync += [
            has_runner_up.eq((has_runner_up | has_loser) & ~self.clear),
            self.lead.eq(Mux(has_runner_up, best.winner.level - runner_up, 0)),
        ]
        return m
