"""What a label asks of a layer."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from snnhw.hdl import streams
from snnhw.hdl.learn.rule import Rule
from snnhw.hdl.lib.lfsr import Lfsr
from snnhw.hdl.lib.logic import below
from snnhw.hdl.lib.pipeline import delays, register
from snnhw.hdl.lib.register_port import host_ports, served_ram
from snnhw.hdl.lib.scaler import Scaler
from snnhw.hdl.neuron.inhibition import WinnerTakesAll
from snnhw.hdl.neuron.scanner import Scan, scan_signature
from snnhw.ir.arrays import State
from snnhw.ir.layer import LayerNode
from snnhw.ir.mapping import Datapath
from snnhw.ir.rules.rule import Outcome
from snnhw.ir.rules.supervised import SupervisedRule

JUDGE_CYCLES = 2


class Competition(wiring.Component):
    """Judges a sample by the layer's one whole scan of it.

    While the label's class has an unused neuron, that neuron is to be imprinted. After that, the
    class's best neuron (the target) is to learn against the best of any other class (the
    competitor), unless it leads by the margin. Neurons that drop out take no part.

    Members
    -------
    start, label, count, scan : as a rule's
    busy : the margin is being worked out
    judged, verdict : the scan has ended, and what is to be learned if it is a learning sample
    target, competitor, unused : the neurons
    imprinted : `unused` is used from now on
    word, draw : random numbers, for the rule to use after the verdict

    Attributes
    ----------
    registers : host ports by register name
    """

    start: Signal
    label: Signal
    count: Signal
    scan: Scan
    busy: Signal
    judged: Signal
    verdict: Signal
    target: Signal
    competitor: Signal
    unused: Signal
    imprinted: Signal
    word: Signal
    draw: Signal

    def __init__(self, layer: LayerNode, datapath: Datapath, state: State) -> None:
        assert isinstance(layer.rule, SupervisedRule)
        self.layer, self.dropout, self.state = layer, layer.rule.dropout, state
        self.random = Lfsr(state["random"][0].tolist(), datapath.overlap and self.dropout > 0)
        self.margin = Scaler(
            layer.input.spike_limit, layer.weights.fraction_bits, state["margin"].item()
        )
        self.registers = {"random": self.random.host, "margin": self.margin.host}
        self.registers |= host_ports("unused")
        neuron = streams.index(layer.size)
        super().__init__(
            {
                "start": In(1),
                "label": In(streams.index(layer.classes)),
                "count": In(range(layer.input.spike_limit + 1)),
                "scan": In(scan_signature(layer)),
                "busy": Out(1),
                "judged": Out(1),
                "verdict": Out(streams.OUTCOME),
                "target": Out(neuron),
                "competitor": Out(neuron),
                "unused": Out(neuron),
                "imprinted": In(1),
                "word": Out(self.random.word.shape()),
                "draw": In(1),
            }
        )

    def watch(self, m: Module, rule: Rule) -> None:
        """Let it see what the rule sees."""
        connect(m, flipped(rule.scan), self.scan)
        m.d.comb += [
            self.start.eq(rule.start),
            self.label.eq(rule.label),
            self.count.eq(rule.count),
        ]

    def elaborate(self, platform: Any) -> Module:
        m, layer, scan = Module(), self.layer, self.scan
        m.submodules.random = random = self.random
        m.submodules.margin = margin = self.margin
        m.submodules.target = target = WinnerTakesAll(layer)
        m.submodules.competitor = competitor = WinnerTakesAll(layer)
        learning = Signal()
        m.d.sync += learning.eq(self.start | learning & ~self.judged)

        present, drawn = scan.following.valid, self.draw
        if self.dropout:
            drawn |= learning & present
            present &= ~below(random.word[8:], self.dropout)
        is_target = scan.following.p.label == self.label
        for contest, takes_part in ((target, is_target), (competitor, ~is_target)):
            m.d.comb += [
                contest.clear.eq(scan.begins),
                contest.i.valid.eq(register(m, present & takes_part, "takes_part")),
                contest.i.payload.eq(scan.candidates.payload),
            ]

        shape = streams.index(layer.size + layer.classes)
        unused, set_unused = served_ram(
            m, "unused", self.registers["unused"], shape, self.state["unused"], self.label
        )
        with m.If(self.imprinted):
            m.d.comb += [set_unused.en.eq(1), set_unused.data.eq(unused + layer.classes)]
        m.d.comb += [
            margin.start.eq(self.start),
            margin.count.eq(self.count),
            random.draw.eq(drawn),
            random.mark.eq(self.start),
            random.rewind.eq(learning & scan.begins),  # A scan that was dropped drew nothing.
            self.busy.eq(margin.busy),
            self.judged.eq(delays(m, scan.ended, JUDGE_CYCLES, "ended", reset=True)[-1]),
            self.target.eq(target.winner.neuron),
            self.competitor.eq(competitor.winner.neuron),
            self.unused.eq(unused),
            self.word.eq(random.word),
        ]

        teaches = learning & register(m, self.count != 0, "has_spikes")
        lead = register(m, target.winner.level - competitor.winner.level, "lead")
        contested = target.found & competitor.found
        too_close = register(m, contested & (lead < margin.product), "too_close")
        has_unused = register(m, below(unused, layer.size), "has_unused")
        with m.If(teaches & has_unused):
            m.d.comb += self.verdict.eq(Outcome.IMPRINTED)
        with m.Elif(teaches & too_close):
            m.d.comb += self.verdict.eq(Outcome.UPDATED)
        return m
