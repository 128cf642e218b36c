"""How a layer's weights are held."""

from dataclasses import dataclass

from snnhw.ir.numbers import WORD_BITS, Quantised
from snnhw.spec.layer import Layer


@dataclass(frozen=True)
class Weights:
    bits: int
    low: Quantised
    high: Quantised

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
    return Weights(keys.weight_bits, low, high)
