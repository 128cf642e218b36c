"""The arithmetic of neurons with dynamics, in integers."""

from typing import NamedTuple

import numpy as np

from snnhw.ir.arrays import Integers, State
from snnhw.ir.dynamics import DECAY_BITS
from snnhw.ir.layer import LayerNode


class IntegerDynamics(NamedTuple):
    up: int  # A sum is shifted up or down.
    down: int
    limit: int

    @staticmethod
    def of(layer: LayerNode) -> "IntegerDynamics":
        dynamics = layer.stepping.dynamics
        shift = dynamics.sum_shift
        return IntegerDynamics(max(shift, 0), max(-shift, 0), dynamics.limit)

    def weighed(self, total: int) -> np.integer:
        return np.int64(total) << self.up >> self.down

    def decayed(self, state: int, decay: int) -> np.integer:
        """Rounded to the nearest, and halves up."""
        return np.int64(state) * decay + (1 << DECAY_BITS - 1) >> DECAY_BITS

    def saturated(self, state: int) -> int:
        return min(max(state, -self.limit), self.limit)

    def state_type(self, layer: LayerNode) -> type:
        # Narrow where that is enough, which doubles the speed.
        largest = (layer.sum_limit << self.up) + 4 * self.limit
        return np.int32 if largest < 2**31 else np.int64

    def parameter(self, layer: LayerNode, name: str, registers: State) -> np.ndarray:
        dynamics = layer.stepping.dynamics
        if name.endswith("decay"):
            return np.asarray(registers.get(name, getattr(dynamics, name)))
        return np.asarray(registers.get(name, 0), np.int64) << dynamics.parameter_shift

    def levels(self, layer: LayerNode, scores: Integers) -> Integers:
        return scores
