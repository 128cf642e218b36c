"""A neuron's arithmetic in floating point."""

from typing import NamedTuple

from snnhw.ir.neurons import Neurons
from snnhw.ir.numbers import OFFSET_MAX


class FloatNeuron(NamedTuple):
    leak: float
    rise: float = 0.0
    fall: float = 0.0
    offset_max: float = 0.0

    @staticmethod
    def of(neurons: Neurons) -> "FloatNeuron":
        if (homeostasis := neurons.homeostasis) is None:
            return FloatNeuron(neurons.leak.exact)
        rise, fall = homeostasis.rise, homeostasis.fall
        return FloatNeuron(neurons.leak.exact, rise.exact, fall.exact, OFFSET_MAX / rise.scale)

    def leaked(self, potential: float) -> float:
        return potential * (1 - self.leak)

    def level(self, potential: float, offset: float) -> float:
        return potential - offset

    def raised(self, offset: float) -> float:
        return min(offset + self.rise, self.offset_max)

    def lowered(self, offset: float) -> float:
        return max(offset - self.fall, 0)
