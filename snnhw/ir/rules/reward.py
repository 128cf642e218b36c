"""Reward-gated STDP."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from typing import ClassVar

from snnhw.ir.memory_map import Register
from snnhw.ir.numbers import GAIN_MAX, Quantised, share
from snnhw.ir.rules.rule import Outcome, Rule, exponential
from snnhw.ir.train import Train
from snnhw.ir.weights import Weights
from snnhw.spec.plasticity import RewardStdp


@dataclass(frozen=True)
class RewardRule(Rule):
    name = "reward"
    supervised = True
    paths: ClassVar = {Outcome.IMPRINTED: "imprints", Outcome.UPDATED: "updates"}

    keys: RewardStdp = field(compare=False)
    steps: int
    neurons: int
    classes: int
    dropout: int
    margin: Quantised = field(compare=False)
    imprint_fired: Quantised
    imprint_silent: Quantised

    def table(self, decay: Decimal) -> list[float]:
        return exponential(Decimal(self.keys.a_plus), decay, self.keys.tau_plus, range(self.steps))

    def registers(self) -> Iterator[Register]:
        yield from self.table_and_generator("STDP table, by the age of the input spike in steps.")
        yield Register(
            "margin", 2, "Margin per input spike.",
            0, GAIN_MAX, scale=self.margin.scale, init=self.margin.exact,
        )  # fmt: skip
        yield Register(
            "unused", 5, "Next neuron to imprint, by class. Past the last: none.",
            0, self.neurons + self.classes - 1, count=self.classes, init=range(self.classes),
        )  # fmt: skip


def lower(
    keys: RewardStdp, weights: Weights, train: Train, neurons: int, classes: int
) -> RewardRule:
    return RewardRule(
        weights=weights,
        keys=keys,
        steps=train.steps,
        neurons=neurons,
        classes=classes,
        margin=Quantised(keys.margin, weights.fine_scale),
        dropout=share(keys.dropout),
        imprint_fired=Quantised(keys.imprint_fired, weights.scale),
        imprint_silent=Quantised(keys.imprint_silent, weights.scale),
    )
