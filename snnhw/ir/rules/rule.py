"""What every learning rule tells the rest of the graph."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Context, Decimal, localcontext
from enum import IntEnum
from typing import ClassVar

from snnhw.ir.memory_map import Initialiser, Register, generator
from snnhw.ir.numbers import GAIN_MAX
from snnhw.ir.weights import Weights


class Outcome(IntEnum):
    """What learning did with a sample."""

    UNCHANGED = 0
    UPDATED = 1
    IMPRINTED = 2


@dataclass(frozen=True)
class Rule(ABC):
    """A rule's constants. Its weight changes come from a table, which the host lets decay."""

    name: ClassVar[str]  # The `rule` of its table in a description.
    supervised: ClassVar[bool]  # It needs each sample's label.
    # The ways in which it changes weights, each with the name by which `verify` reports it.
    paths: ClassVar[dict[Outcome, str]]

    weights: Weights

    @property
    def soft_bounds(self) -> bool:
        """Whether some of its changes shrink near a weight's bound."""
        return False

    @property
    def first_weights(self) -> Initialiser | float:
        return 0

    @abstractmethod
    def table(self, decay: Decimal) -> list[float]:
        """The entries of the register `table`, in the description's units."""

    @abstractmethod
    def registers(self) -> Iterable[Register]:
        """Numbered within the layer, from 2 to 5 or from 8 to 10."""

    def table_and_generator(self, doc: str) -> list[Register]:
        """The two registers that every rule has."""
        with localcontext(Context()):
            table = self.table(Decimal(1))
        low, scale = -GAIN_MAX - 1, self.weights.fine_scale
        return [
            Register("table", 3, doc, low, GAIN_MAX, len(table), scale=scale, init=table),
            generator("random", 4, "learning"),
        ]


def decayed(entries: Iterable[float], decay: Decimal) -> list[float]:
    return [float(Decimal(entry) * decay) for entry in entries]


def exponential(height: Decimal, decay: Decimal, tau: float, ages: range) -> list[float]:
    # Decimal's exp is correctly rounded and the C library's is not, so all machines agree.
    return [float(height * decay * (-age / Decimal(tau)).exp()) for age in ages]
