"""What the rules that learn with labels have in common."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

from snnhw.ir.memory_map import Register
from snnhw.ir.numbers import GAIN_MAX, Quantised
from snnhw.ir.rules.rule import Outcome, Rule


@dataclass(frozen=True)
class SupervisedRule(Rule):
    """A class's first samples each imprint one of its neurons. After that, its best neuron (the
    target) learns against the best of any other class (the competitor) until it leads by a margin.
    """

    supervised = True
    paths: ClassVar = {Outcome.IMPRINTED: "imprints", Outcome.UPDATED: "updates"}

    neurons: int
    classes: int
    dropout: int
    margin: Quantised = field(compare=False)

    def competition_registers(self) -> Iterator[Register]:
        yield Register(
            "margin", 2, "Margin per input spike.",
            0, GAIN_MAX, scale=self.margin.scale, init=self.margin.exact,
        )  # fmt: skip
        yield Register(
            "unused", 5, "Next neuron to imprint, by class. Past the last: none.",
            0, self.neurons + self.classes - 1, count=self.classes, init=range(self.classes),
        )  # fmt: skip
