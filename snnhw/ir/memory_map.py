"""The memory map: everything about a network that can change without a new bitstream.

Each node of the graph declares its own registers. The gateware's decoder, the driver, the model
file and the exported table all follow the one flat map that they make together.
"""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snnhw.ir.arrays import Integers
from snnhw.ir.numbers import WORD_MAX

LAYER_STRIDE = 0x10  # Between the numbers of one layer's registers and the next one's.

# Gives a register's first contents from the 32 bits that the seed makes for it.
Initialiser = Callable[[Integers], ArrayLike]


@dataclass(frozen=True)
class Register:
    """An array of 16-bit words, reached by `number`, row and index."""

    name: str
    # Written out, so that a host program keeps working when an option adds or removes a register.
    number: int
    doc: str
    low: int
    high: int
    count: int = 1
    rows: int = 1
    # The integer that stands for the description's 1.0. Counters and generators have none.
    scale: float | None = None
    init: ArrayLike | Initialiser = 0  # Before learning, in the description's units.
    seed_name: str | None = None  # What is hashed with the seed, if it is not the name.

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.count

    def initial(self, seed: int) -> np.ndarray:
        values = self.init
        if callable(values):
            values = values(_seed_words(self.seed_name or self.name, seed))
        return np.full(self.shape, values, np.float64 if self.scale else np.int32)

    def from_words(self, words: Integers) -> NDArray[np.int32]:
        """The values of 16-bit words as they were read."""
        return words.astype(np.int16 if self.low < 0 else np.uint16).astype(np.int32)

    def of_layer(self, number: int) -> "Register":
        """A layer's register with its name and number in the whole map."""
        return replace(
            self,
            name=f"layer{number}.{self.name}",
            number=LAYER_STRIDE * (number + 1) + self.number,
        )


MemoryMap = dict[str, Register]


def memory_map(registers: Iterable[Register]) -> MemoryMap:
    ordered = sorted(registers, key=lambda register: register.number)
    assert len({register.number for register in ordered}) == len(ordered), "a number is used twice"
    return {register.name: register for register in ordered}


def generator(name: str, number: int, use: str) -> Register:
    """The state of a random number generator."""
    doc = f"Generator for {use}, low word first."
    return Register(name, number, doc, 0, WORD_MAX, count=2, init=lambda words: words)


def _seed_words(name: str, seed: int) -> NDArray[np.int32]:
    # Hashed, because a shift register takes long to mix a seed with few bits set.
    digest = hashlib.sha256(f"{name} {seed}".encode()).digest()
    low, high = np.frombuffer(digest, "<u2", 2)
    return np.array([low | 1, high], np.int32)  # Never zero, where it would stay.
