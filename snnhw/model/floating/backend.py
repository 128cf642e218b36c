"""The float model behind the common interface."""

import numpy as np

from snnhw.ir.arrays import Integers, Reals, State
from snnhw.ir.layer import LayerNode
from snnhw.ir.state import as_float
from snnhw.model.floating.dynamics import FloatDynamics
from snnhw.model.floating.encoders import ENCODERS
from snnhw.model.floating.neuron import FloatNeuron
from snnhw.model.floating.rules import RULES
from snnhw.model.software import SoftwareBackend


class FloatBackend(SoftwareBackend):
    encoders, rules = ENCODERS, RULES

    def convert(self, state: State) -> State:
        return as_float(self.graph, state)

    def arithmetic(self, layer: LayerNode) -> FloatNeuron:
        return FloatNeuron.of(layer)

    def dynamics(self, layer: LayerNode) -> FloatDynamics:
        return FloatDynamics.of(layer)

    def potential_type(self, layer: LayerNode) -> type:
        return np.float64

    def times(self, register: str, counts: Integers, shift: int) -> Reals:
        return counts * self.state[register].item()

    def in_steps(self, layer: LayerNode, potentials: Reals) -> Integers:
        return np.rint(potentials * layer.weights.scale).astype(np.int64)
