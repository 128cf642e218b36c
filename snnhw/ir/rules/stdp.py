"""Two-sided STDP without labels."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import ClassVar

import numpy as np

from snnhw.ir.arrays import Integers, Reals
from snnhw.ir.memory_map import Initialiser, Register
from snnhw.ir.numbers import share
from snnhw.ir.rules.rule import Outcome, Rule, decayed, exponential
from snnhw.ir.train import Train
from snnhw.ir.weights import Weights
from snnhw.spec.plasticity import Stdp


@dataclass(frozen=True)
class StdpRule(Rule):
    name = "stdp"
    supervised = False
    paths: ClassVar = {Outcome.UPDATED: "updates"}

    keys: Stdp = field(compare=False)
    shape: tuple[int, int]  # Of the weights: neurons, inputs.
    dropout: int
    window: int
    soft_pairs: bool
    depresses_silent: bool
    soft_silent: bool

    @property
    def soft_bounds(self) -> bool:
        return self.soft_pairs or self.soft_silent

    @property
    def first_weights(self) -> Initialiser:
        def uniform(seed: Integers) -> Reals:
            low, high = self.keys.start_low, self.keys.start_high
            draws = np.random.RandomState(seed).random_sample(self.shape)
            draws *= high - low  # In place, because there may be half a gigabyte of them.
            draws += low
            return np.minimum(draws, high, out=draws)

        return uniform

    def table(self, decay: Decimal) -> list[float]:
        keys, rate = self.keys, Decimal(self.keys.rate)
        if keys.table:
            return decayed([*keys.table, -keys.silent], decay)
        after, before = range(self.window, 0, -1), range(self.window + 1)
        return [
            *exponential(-rate * Decimal(keys.a_minus), decay, keys.tau_minus, after),
            *exponential(rate * Decimal(keys.a_plus), decay, keys.tau_plus, before),
            float(-Decimal(keys.silent) * decay),
        ]

    def registers(self) -> list[Register]:
        return self.table_and_generator(
            f"STDP table, by {self.window} + t_post - t_pre. Last, for silent inputs."
        )


def lower(keys: Stdp, weights: Weights, train: Train, neurons: int, classes: int) -> StdpRule:
    return StdpRule(
        weights=weights,
        keys=keys,
        shape=(neurons, train.sources),
        dropout=share(keys.dropout),
        window=keys.window,
        soft_pairs=keys.bounds == "soft",
        depresses_silent=keys.silent > 0,
        soft_silent=keys.silent > 0 and keys.silent_bounds == "soft",
    )
