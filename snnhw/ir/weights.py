"""How a layer's weights are held."""

from dataclasses import dataclass

from snnhw.ir.numbers import WORD_BITS, Quantised
from snnhw.spec.layer import Layer


@dataclass(frozen=True)
class Weights:
    bits: int
    low: Quantised
    high: Quantised
    unread_bits: int = 0  # The low bits that only learning uses. Neurons read them as zero.

    @property
    def read_step(self) -> int:
        """Neurons read a weight as a multiple of this, or as it is if this is 0."""
        return self.unread_bits and 1 << self.unread_bits

    @property
    def read_limit(self) -> int:
        """The largest magnitude that a neuron reads."""
        return max(self.high, -(self.low >> self.unread_bits << self.unread_bits))

    @property
    def scale(self) -> float:
        """The integer, not rounded, that stands for a weight of 1."""
        return self.high.scale

    @property
    def fraction_bits(self) -> int:
        """A table entry fills a register: the weight's bits, and these below them."""
        return WORD_BITS - self.bits

    @property
    def fine_scale(self) -> float:
        """As `scale`, for a number with those fraction bits."""
        return self.scale * 2**self.fraction_bits


def lower_weights(keys: Layer) -> Weights:
    scale = (2 ** (keys.weight_bits - 1) - 1) / keys.weight_max
    low, high = Quantised(keys.weight_min, scale), Quantised(keys.weight_max, scale)
    used_bits = keys.weight_bits - (keys.weight_min == 0)
    return Weights(keys.weight_bits, low, high, max(used_bits - (keys.read_bits or used_bits), 0))
