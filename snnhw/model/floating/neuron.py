"""A neuron's arithmetic in floating point."""

from typing import NamedTuple

from snnhw.ir.layer import LayerNode
from snnhw.ir.numbers import OFFSET_MAX


class FloatNeuron(NamedTuple):
    leak: float
    read_step: float
    rise: float = 0.0
    fall: float = 0.0
    offset_max: float = 0.0

    @staticmethod
    def of(layer: LayerNode) -> "FloatNeuron":
        leak, read_step = layer.neurons.leak.exact, layer.weights.read_step / layer.weights.scale
        if (homeostasis := layer.neurons.homeostasis) is None:
            return FloatNeuron(leak, read_step)
        rise, fall = homeostasis.rise, homeostasis.fall
        return FloatNeuron(leak, read_step, rise.exact, fall.exact, OFFSET_MAX / rise.scale)

    def read(self, weight: float) -> float:
        # A weight that came from the chip may be a rounding error short of a multiple.
        return (weight + 1e-12) // self.read_step * self.read_step

    def leaked(self, potential: float) -> float:
        return potential * (1 - self.leak)

    def level(self, potential: float, offset: float) -> float:
        return potential - offset

    def raised(self, offset: float) -> float:
        return min(offset + self.rise, self.offset_max)

    def lowered(self, offset: float) -> float:
        return max(offset - self.fall, 0)
