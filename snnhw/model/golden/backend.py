"""The golden model behind the common interface."""

import numpy as np

from snnhw.ir.arrays import Integers, State
from snnhw.ir.layer import LayerNode
from snnhw.ir.numbers import shift_right
from snnhw.ir.state import as_fixed
from snnhw.model.golden.dynamics import IntegerDynamics
from snnhw.model.golden.encoders import ENCODERS
from snnhw.model.golden.neuron import IntegerNeuron
from snnhw.model.golden.rules import RULES
from snnhw.model.software import SoftwareBackend


class GoldenBackend(SoftwareBackend):
    encoders, rules = ENCODERS, RULES

    def convert(self, state: State) -> State:
        # Narrow weights stay in the processor's cache.
        return {
            name: values.astype(np.int16) if name.endswith(".weights") else values
            for name, values in as_fixed(self.graph, state).items()
        }

    def read_state(self) -> State:
        return as_fixed(self.graph, super().read_state())

    def arithmetic(self, layer: LayerNode) -> IntegerNeuron:
        return IntegerNeuron.of(layer)

    def dynamics(self, layer: LayerNode) -> IntegerDynamics:
        return IntegerDynamics.of(layer)

    def potential_type(self, layer: LayerNode) -> type:
        # Narrow where that is enough, which doubles the speed.
        return np.int32 if layer.potential_limit < 2**30 else np.int64

    def times(self, register: str, counts: Integers, shift: int) -> Integers:
        return shift_right(counts * self.state[register].item(), shift)

    def in_steps(self, layer: LayerNode, potentials: Integers) -> Integers:
        return potentials
