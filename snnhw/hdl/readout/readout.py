"""The decision."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from snnhw.hdl import streams
from snnhw.hdl.lib.pipeline import register
from snnhw.hdl.neuron.inhibition import WinnerTakesAll
from snnhw.hdl.neuron.neurons import Scan, scan_signature
from snnhw.hdl.readout.labeller import Labeller
from snnhw.hdl.streams import moves
from snnhw.ir.arrays import State
from snnhw.ir.graph import Graph


class Readout(wiring.Component):
    """Watches the last layer's scans up to its first spike, and names the highest neuron's class.

    Members
    -------
    scan, step, spike : that layer's scans, its present step, and that a neuron fires
    i : the layer has finished a sample, with this outcome
    vote, label : whether the sample votes for its winner's class, and its label
    o : one result for each sample

    Attributes
    ----------
    registers : host ports by register name
    """

    scan: Scan
    step: Signal
    spike: Signal
    i: stream.Interface
    vote: Signal
    label: Signal
    o: stream.Interface

    def __init__(self, graph: Graph, state: State) -> None:
        self.layer = layer = graph.layers[-1]
        self.labeller = Labeller(layer, state) if graph.readout.labels_neurons else None
        self.registers = self.labeller.registers if self.labeller else {}
        super().__init__(
            {
                "scan": In(scan_signature(layer)),
                "step": In(streams.index(layer.steps)),
                "spike": In(1),
                "i": In(stream.Signature(streams.OUTCOME)),
                "vote": In(1),
                "label": In(streams.index(layer.classes)),
                "o": Out(stream.Signature(streams.RESULT)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.best = best = WinnerTakesAll(self.layer)
        decided, fired = self.o.signature.create(path=("decided",)), Signal()
        m.d.sync += fired.eq((fired | self.spike) & ~moves(self.i))
        with m.If(~fired):
            step = register(m, self.step, "deciding_step")
        m.d.comb += [
            best.clear.eq(self.scan.begins),
            best.i.valid.eq(self.scan.candidates.valid & ~fired),
            best.i.payload.eq(self.scan.candidates.payload),
            decided.valid.eq(self.i.valid),
            self.i.ready.eq(decided.ready),
            decided.p.label.eq(best.winner.label),
            decided.p.neuron.eq(best.winner.neuron),
            decided.p.step.eq(step),
            decided.p.fired.eq(fired),
            decided.p.learned.eq(self.i.payload),
        ]
        if labeller := self.labeller:
            m.submodules.labeller = labeller
            m.d.comb += [labeller.vote.eq(self.vote), labeller.label.eq(self.label)]
            connect(m, decided, labeller.i)
            decided = labeller.o
        connect(m, decided, flipped(self.o))
        return m
