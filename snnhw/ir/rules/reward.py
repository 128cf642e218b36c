"""Reward-gated STDP."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal

from snnhw.ir.memory_map import Register
from snnhw.ir.numbers import Quantised, share
from snnhw.ir.rules.rule import decayed, exponential
from snnhw.ir.rules.supervised import Protection, SupervisedRule
from snnhw.ir.train import Train
from snnhw.ir.weights import Weights
from snnhw.spec.plasticity import RewardStdp

NEW_LOW, NEW_HIGH = 1, 3.3  # In imprints.


@dataclass(frozen=True)
class RewardRule(SupervisedRule):
    name = "reward"
    imprint_replaces = True

    keys: RewardStdp = field(compare=False)
    steps: int
    imprint_fired: Quantised
    imprint_silent: Quantised

    def table(self, decay: Decimal) -> list[float]:
        if given := self.keys.table:
            return decayed((given + (0,) * self.steps)[: self.steps], decay)
        return exponential(Decimal(self.keys.a_plus), decay, self.keys.tau_plus, range(self.steps))

    def registers(self) -> Iterator[Register]:
        yield from self.table_and_generator("STDP table, by the age of the input spike in steps.")
        yield from self.competition_registers()


def lower(
    keys: RewardStdp, weights: Weights, train: Train, neurons: int, classes: int
) -> RewardRule:
    step = keys.table[0] if keys.table else keys.a_plus
    low, high = -NEW_LOW * keys.imprint_fired, NEW_HIGH * keys.imprint_fired
    return RewardRule(
        weights=weights,
        keys=keys,
        field_rate=keys.field_rate,
        protection=Protection.of(keys, weights, classes, step, low, high),
        steps=train.steps,
        neurons=neurons,
        classes=classes,
        margin=Quantised(keys.margin, weights.fine_scale),
        dropout=share(keys.dropout),
        imprint_fired=Quantised(keys.imprint_fired, weights.scale),
        imprint_silent=Quantised(keys.imprint_silent, weights.scale),
    )
