"""What the rules that learn with labels have in common."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

from snnhw.ir.memory_map import Register
from snnhw.ir.numbers import GAIN_MAX, Quantised
from snnhw.ir.rules.rule import Outcome, Rule
from snnhw.ir.weights import Weights
from snnhw.spec.plasticity import Supervised

FORGETTING_BITS = 10


@dataclass(frozen=True)
class Protection:
    """Keeps the classes that come after training from taking over the old ones' samples.

    A new class never weakens an old one. Its target forgets a random share of its weights before
    it learns, so that it tends to an average of its hardest samples, and can't grow without end.
    """

    forgotten: Quantised  # What such a weight becomes.
    old_classes: int = field(compare=False)
    step: float = field(compare=False)  # A weight's usual change in the field.
    high: float = field(compare=False)  # Where it settles if its input always fires.
    calibrates: bool = field(compare=False)  # That is only a guess, for data to improve.

    def forgetting(self, high: float) -> int:
        """The share that makes weights settle at `high`."""
        span, whole = high - self.forgotten.exact, 2**FORGETTING_BITS
        return min(max(round(whole * self.step / span), 1), whole - 1) if span > 0 else whole - 1

    @staticmethod
    def of(
        keys: Supervised, weights: Weights, classes: int, step: float, low: float, high: float
    ) -> "Protection | None":
        """`low` and `high` stand in for keys that are unset."""
        if not keys.spare_classes:
            return None
        low = low if keys.new_low is None else keys.new_low
        low = min(max(low, weights.low.exact), weights.high.exact)
        return Protection(
            forgotten=Quantised(low, weights.scale),
            old_classes=classes - keys.spare_classes,
            step=step * (1 if keys.field_rate is None else keys.field_rate),
            high=high if keys.new_high is None else keys.new_high,
            calibrates=keys.new_high is None,
        )


@dataclass(frozen=True)
class SupervisedRule(Rule):
    """A class's first samples each imprint one of its neurons. After that, its best neuron (the
    target) learns against the best of any other class (the competitor) until it leads by a margin.
    """

    supervised = True
    paths: ClassVar = {Outcome.IMPRINTED: "imprints", Outcome.UPDATED: "updates"}
    imprint_replaces: ClassVar[bool]  # Otherwise it adds to an unused neuron's weights.

    neurons: int
    classes: int
    dropout: int
    margin: Quantised = field(compare=False)
    field_rate: float | None = field(default=None, compare=False, kw_only=True)
    protection: Protection | None = field(default=None, kw_only=True)

    @property
    def forgotten(self) -> Quantised:
        return self.protection.forgotten if self.protection else Quantised(0, 1)

    def competition_registers(self) -> Iterator[Register]:
        yield Register(
            "margin", 2, "Margin per input spike.",
            0, GAIN_MAX, scale=self.margin.scale, init=self.margin.exact,
        )  # fmt: skip
        yield Register(
            "unused", 5, "Next neuron to imprint, by class. Past the last: none.",
            0, self.neurons + self.classes - 1, count=self.classes, init=range(self.classes),
        )  # fmt: skip
        if self.protection:
            yield Register(
                "old_classes", 9, "The classes below this are protected from the others.",
                0, self.classes, init=self.protection.old_classes,
            )  # fmt: skip
            yield Register(
                "last_label", 10, "The label of the last learning sample.", 0, self.classes - 1
            )
            yield Register(
                "forgetting", 11, "The 1024ths of a new neuron's weights that an update forgets.",
                0, 2**FORGETTING_BITS - 1, init=self.protection.forgetting(self.protection.high),
            )  # fmt: skip
