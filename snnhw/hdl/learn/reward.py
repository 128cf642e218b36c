"""Reward-gated STDP."""

from typing import Any

import numpy as np
from amaranth import Module, Signal, Value, signed

from snnhw.hdl import streams
from snnhw.hdl.learn.rule import Replay, Rule
from snnhw.hdl.lib.lfsr import Lfsr
from snnhw.hdl.lib.logic import below
from snnhw.hdl.lib.pipeline import delays, register
from snnhw.hdl.lib.register_port import (
    host_ports,
    served_ram,
)
from snnhw.hdl.lib.scaler import Scaler
from snnhw.hdl.neuron.inhibition import WinnerTakesAll
from snnhw.hdl.synapse.synapses import EDIT_CYCLES, SETTLE_CYCLES
from snnhw.ir.arrays import State
from snnhw.ir.layer import LayerNode
from snnhw.ir.numbers import WORD_BITS
from snnhw.ir.rules.reward import RewardRule
from snnhw.ir.rules.rule import Outcome
from snnhw.ir.workload import Activity

JUDGE_CYCLES = 2


class Reward(Rule):
    """Learns from an image and its label.

    While the label's class has an unused neuron, that neuron is imprinted with the spikes seen.
    After that, unless the class's best neuron leads the best of any other by the margin, each spike
    seen adds to its weight in the first and takes from its weight in the second:

        change = (table[step - spike's step] + random fraction) >> fraction_bits
    """

    def __init__(self, layer: LayerNode, state: State) -> None:
        super().__init__(layer)
        assert isinstance(layer.rule, RewardRule)
        self.rule, self.state = layer.rule, state
        self.random = Lfsr(state["random"][0].tolist())
        self.margin = Scaler(
            layer.input.spike_limit, layer.weights.fraction_bits, state["margin"].item()
        )
        self.registers = {
            "random": self.random.host,
            "margin": self.margin.host,
            **host_ports("table", "unused"),
        }

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        layer, edit, replay = self.layer, self.edit, self.replay
        m.submodules.random = random = self.random

        learning = Signal()
        target, competitor, too_close = self._judge(m, learning)
        judged = delays(m, self.scan.ended, JUDGE_CYCLES, "decided", reset=True)[-1]
        has_spikes = register(m, self.count != 0, "has_spikes")

        age = Signal.like(self.step)
        ports, state = self.registers, self.state
        entry, _ = served_ram(m, "table", ports["table"], signed(WORD_BITS), state["table"], age)
        shape = streams.index(layer.size + layer.classes)
        unused, set_unused = served_ram(
            m, "unused", ports["unused"], shape, state["unused"], self.label
        )
        has_unused = register(m, below(unused, layer.size), "has_unused")

        rounded = (entry + random.word[layer.weights.bits :]).shift_right(
            layer.weights.fraction_bits
        )
        change = Signal.like(edit.p.change, reset_less=True)
        source = Signal.like(edit.p.source, reset_less=True)
        last_event = Signal()
        imprinting = self.outcome == Outcome.IMPRINTED
        m.d.comb += [edit.p.source.eq(source), edit.p.replace.eq(imprinting)]
        m.d.comb += self.rewind.eq(self.scan.ended)  # An image has only the one scan.

        def next_event() -> None:
            with m.If(last_event):
                m.next = "DONE"
            with m.Else():
                m.next = "SETTLE" if layer.input.repeats else "EVENT"

        with m.FSM():
            with m.State("IDLE"), m.If(self.start):
                m.d.sync += [learning.eq(1), self.outcome.eq(Outcome.UNCHANGED)]
                m.next = "JUDGE"

            with m.State("JUDGE"):
                m.d.sync += [age.eq(self.step), last_event.eq(0), source.eq(0)]
                with m.If(judged & has_spikes & has_unused):
                    m.d.sync += self.outcome.eq(Outcome.IMPRINTED)
                    m.next = "ERASE"
                with m.Elif(judged & has_spikes & too_close):
                    m.d.sync += self.outcome.eq(Outcome.UPDATED)
                    m.next = "EVENT"
                with m.Elif(judged):
                    m.next = "DONE"

            with m.State("ERASE"):
                m.d.comb += [
                    edit.valid.eq(1),
                    edit.p.neuron.eq(unused),
                    edit.p.change.eq(self.rule.imprint_silent),
                ]
                with m.If(edit.ready):
                    m.d.sync += source.eq(source + 1)
                    with m.If(source == layer.inputs - 1):
                        m.next = "EVENT"

            with m.State("EVENT"):
                m.d.comb += [
                    replay.ready.eq(1),
                    random.draw.eq(replay.valid & replay.p.spike & ~imprinting),
                ]
                m.d.sync += [source.eq(replay.p.source), change.eq(rounded)]
                with m.If(replay.valid):
                    with m.If(replay.p.ends_step):
                        m.d.sync += [age.eq(age - 1), last_event.eq(age == 0)]
                    with m.If(~replay.p.spike):
                        m.next = "SKIP"
                    with m.Elif(imprinting):
                        m.next = "IMPRINT"
                    with m.Else():
                        m.next = "POTENTIATE"

            with m.State("SKIP"):  # The table needs a cycle to follow `age`.
                next_event()

            if layer.input.repeats:  # The next edit may be of the same weight.
                with m.State("SETTLE"), m.If(self.settled):
                    m.next = "EVENT"

            with m.State("IMPRINT"):
                m.d.comb += [
                    edit.valid.eq(1),
                    edit.p.neuron.eq(unused),
                    edit.p.change.eq(self.rule.imprint_fired),
                ]
                with m.If(edit.ready):
                    next_event()

            with m.State("POTENTIATE"):
                m.d.comb += [edit.valid.eq(1), edit.p.neuron.eq(target), edit.p.change.eq(change)]
                with m.If(edit.ready):
                    m.next = "DEPRESS"

            with m.State("DEPRESS"):
                m.d.comb += [
                    edit.valid.eq(1),
                    edit.p.neuron.eq(competitor),
                    edit.p.change.eq(-change),
                ]
                with m.If(edit.ready):
                    next_event()

            with m.State("DONE"):
                m.d.comb += [
                    self.done.eq(1),
                    set_unused.data.eq(unused + layer.classes),
                    set_unused.en.eq(imprinting),
                ]
                m.d.sync += learning.eq(0)
                m.next = "IDLE"
        return m

    def cycles(self, activity: Activity, replay: Replay) -> np.ndarray:
        """It replays the steps that were run: an edit for each spike to imprint, two to update."""

        def replaying(edits: int) -> np.ndarray:
            pace = edits * EDIT_CYCLES + self.layer.input.repeats * SETTLE_CYCLES
            return (replay(activity.inputs, pace) * activity.reached).sum(axis=1) + SETTLE_CYCLES

        return JUDGE_CYCLES + np.select(
            [activity.outcome == Outcome.IMPRINTED, activity.outcome == Outcome.UPDATED],
            [self.layer.inputs * EDIT_CYCLES + replaying(1), replaying(2)],
        )

    def _judge(self, m: Module, learning: Signal) -> tuple[Value, Value, Value]:
        """The two neurons to update, and whether to, JUDGE_CYCLES after the scan."""
        m.submodules.margin = margin = self.margin
        m.submodules.target = target = WinnerTakesAll(self.layer)
        m.submodules.competitor = competitor = WinnerTakesAll(self.layer)
        m.d.comb += [margin.start.eq(self.start), margin.count.eq(self.count)]
        m.d.comb += self.preparing.eq(margin.busy)

        present = self.scan.next_class.valid
        if self.rule.dropout:
            m.d.comb += self.random.draw.eq(learning & present)
            present &= ~below(self.random.word[8:], self.rule.dropout)
        is_target = self.scan.next_class.payload == self.label
        for contest, takes_part in ((target, is_target), (competitor, ~is_target)):
            m.d.comb += [
                contest.clear.eq(self.start),
                contest.i.valid.eq(register(m, present & takes_part, "takes_part")),
                contest.i.payload.eq(self.scan.candidates.payload),
            ]

        lead = register(m, target.winner.level - competitor.winner.level, "lead")
        too_close = register(
            m, target.found & competitor.found & (lead < margin.product), "too_close"
        )
        return target.winner.neuron, competitor.winner.neuron, too_close
