"""What every encoder tells the rest of the graph."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from snnhw.ir.memory_map import Register
from snnhw.ir.train import Train


@dataclass(frozen=True)
class Encoder(ABC):
    """Turns a raw sample into a spike train."""

    name: ClassVar[str]  # By which the models and the gateware find their code for it.
    useful_lanes: ClassVar[int | None] = None  # With more, the layer would only wait for it.

    @property
    @abstractmethod
    def output(self) -> Train: ...

    def registers(self) -> Iterable[Register]:
        """Their names begin with `encoder.`, and their numbers are 0x01 or 0x08 to 0x0d."""
        return ()
