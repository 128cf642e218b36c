"""A learning rule of your own: the perceptron's. docs/rules.md explains each part.

If the highest neuron has the wrong class, each spike raises its weight in the label's first neuron,
and lowers it in the wrong one. This file takes the same arguments as the command `snnhw`.
"""

import sys
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, ClassVar, NamedTuple

import numpy as np
from amaranth import Module, Signal, signed

import snnhw
from snnhw.cli.main import main
from snnhw.hdl.learn import rule as gateware
from snnhw.hdl.lib.register_port import host_ports, serve_signal
from snnhw.ir.memory_map import Register
from snnhw.ir.rules.rule import Outcome, Rule, decayed
from snnhw.model.floating import synapses as floating
from snnhw.model.golden import synapses as golden
from snnhw.model.plasticity import Episode
from snnhw.spec.plasticity import Plasticity
from snnhw.spec.schema import key, real


@dataclass(frozen=True, kw_only=True)
class Keys(Plasticity):
    rule: ClassVar[str] = "perceptron"
    supervised = True

    step: float = key(0.02, real(0, 1), "Weight change for each spike.")


@dataclass(frozen=True)
class Node(Rule):
    name, supervised = "perceptron", True
    paths: ClassVar = {Outcome.UPDATED: "corrections"}

    step: float = field(compare=False)  # It only fills a register, so it needs no new bitstream.

    def table(self, decay: Decimal) -> list[float]:
        return decayed([self.step], decay)

    def registers(self) -> list[Register]:
        return self.table_and_generator("Weight change for each spike.")[:1]


class FloatRule(NamedTuple):
    synapses: floating.Synapses
    classes: int
    step: float

    def learn(self, episode: Episode) -> Outcome:
        winner, starts = int(np.argmax(episode.levels)), episode.inputs.starts[episode.sample]
        if winner % self.classes == episode.label:
            return Outcome.UNCHANGED
        for source in episode.inputs.sources[starts[0] : starts[episode.last_step + 1]]:
            floating.change(self.synapses, episode.label, source, self.step, False)
            floating.change(self.synapses, winner, source, -self.step, False)
        return Outcome.UPDATED


class GoldenRule(NamedTuple):
    synapses: golden.Synapses
    classes: int
    step: int

    def learn(self, episode: Episode) -> Outcome:
        winner, starts = int(np.argmax(episode.levels)), episode.inputs.starts[episode.sample]
        if winner % self.classes == episode.label:
            return Outcome.UNCHANGED
        synapses, label, weights = self.synapses, episode.label, self.synapses.weights
        change = self.step >> synapses.fraction_bits
        for source in episode.inputs.sources[starts[0] : starts[episode.last_step + 1]]:
            golden.store(synapses, episode, label, source, weights[source, label] + change)
            golden.store(synapses, episode, winner, source, weights[source, winner] - change)
        return Outcome.UPDATED


class Gateware(gateware.Rule):
    def __init__(self, layer: Any, datapath: Any, state: Any) -> None:
        super().__init__(layer)
        self.entry = Signal(signed(16), init=state["table"].item())
        self.registers = host_ports("table")

    def elaborate(self, platform: Any) -> Module:
        m, edit, event, winner = Module(), self.edit, self.replay, self.scan.best
        serve_signal(m, self.registers["table"], self.entry)
        change, step = self.entry >> self.layer.weights.fraction_bits, Signal.like(self.step)
        m.d.comb += edit.p.source.eq(event.p.source)

        def edit_state(name: str, neuron: Any, amount: Any, then: str) -> None:
            with m.State(name):
                m.d.comb += [edit.valid.eq(1), edit.p.neuron.eq(neuron), edit.p.change.eq(amount)]
                with m.If(edit.ready):
                    m.next = then

        with m.FSM():
            with m.State("IDLE"), m.If(self.stopped):
                wrong = winner.label != self.label
                m.d.comb += [self.rewind.eq(wrong), self.done.eq(~wrong)]
                m.d.sync += [step.eq(0), self.outcome.eq(wrong)]
                with m.If(wrong):
                    m.next = "EVENT"
            with m.State("EVENT"), m.If(event.valid & self.settled):
                m.next = "NEXT"
                with m.If(event.p.spike):
                    m.next = "RAISE"
            edit_state("RAISE", self.label, change, "LOWER")
            edit_state("LOWER", winner.neuron, -change, "NEXT")
            with m.State("NEXT"):
                m.d.comb += event.ready.eq(1)
                m.d.sync += step.eq(step + event.p.ends_step)
                m.next = "EVENT"
                with m.If(event.p.ends_step & (step == self.step)):
                    m.d.comb += self.done.eq(1)
                    m.next = "IDLE"
        return m


snnhw.add_rule(
    Keys,
    lower=lambda keys, weights, train, neurons, classes: Node(weights, keys.step),
    floating=lambda layer, registers: FloatRule(
        floating.Synapses.of(layer, registers), layer.classes, registers["table"].item()
    ),
    golden=lambda layer, registers: GoldenRule(
        golden.Synapses.of(layer, registers), layer.classes, registers["table"].item()
    ),
    gateware=Gateware,
)

if __name__ == "__main__":
    sys.exit(main())
