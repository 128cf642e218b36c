"""A neuron's arithmetic in integers."""

from typing import NamedTuple

import numpy as np

from snnhw.ir.layer import LayerNode
from snnhw.ir.numbers import LEAK_BITS, OFFSET_MAX


class IntegerNeuron(NamedTuple):
    leak: int
    read_step: int
    rise: int = 0
    fall: int = 0
    # An offset is shifted up or down to get it into the potentials' unit.
    up: int = 0
    down: int = 0

    @staticmethod
    def of(layer: LayerNode) -> "IntegerNeuron":
        leak, read_step = int(layer.neurons.leak), layer.weights.read_step
        if (homeostasis := layer.neurons.homeostasis) is None:
            return IntegerNeuron(leak, read_step)
        rise, fall, shift = int(homeostasis.rise), int(homeostasis.fall), homeostasis.shift
        return IntegerNeuron(leak, read_step, rise, fall, max(-shift, 0), max(shift, 0))

    def read(self, weight: int) -> int:
        return weight & -self.read_step

    def leaked(self, potential: int) -> np.integer:
        return potential - (np.int64(potential) * self.leak >> LEAK_BITS)

    def level(self, potential: int, offset: int) -> int:
        return potential - (offset << self.up >> self.down)

    def raised(self, offset: int) -> int:
        return min(offset + self.rise, OFFSET_MAX)

    def lowered(self, offset: int) -> int:
        return max(offset - self.fall, 0)
