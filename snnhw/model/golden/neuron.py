"""A neuron's arithmetic in integers."""

from typing import NamedTuple

import numpy as np

from snnhw.ir.neurons import Neurons
from snnhw.ir.numbers import LEAK_BITS, OFFSET_MAX


class IntegerNeuron(NamedTuple):
    leak: int
    rise: int = 0
    fall: int = 0
    # An offset is shifted up or down to get it into the potentials' unit.
    up: int = 0
    down: int = 0

    @staticmethod
    def of(neurons: Neurons) -> "IntegerNeuron":
        if (homeostasis := neurons.homeostasis) is None:
            return IntegerNeuron(int(neurons.leak))
        rise, fall, shift = int(homeostasis.rise), int(homeostasis.fall), homeostasis.shift
        return IntegerNeuron(int(neurons.leak), rise, fall, max(-shift, 0), max(shift, 0))

    def leaked(self, potential: int) -> np.integer:
        return potential - (np.int64(potential) * self.leak >> LEAK_BITS)

    def level(self, potential: int, offset: int) -> int:
        return potential - (offset << self.up >> self.down)

    def raised(self, offset: int) -> int:
        return min(offset + self.rise, OFFSET_MAX)

    def lowered(self, offset: int) -> int:
        return max(offset - self.fall, 0)
