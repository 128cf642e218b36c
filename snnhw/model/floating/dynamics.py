"""The arithmetic of neurons with dynamics, in floating point. Nothing saturates."""

from typing import NamedTuple

import numpy as np

from snnhw.ir.arrays import Reals, State
from snnhw.ir.dynamics import Score
from snnhw.ir.layer import LayerNode


class FloatDynamics(NamedTuple):
    input_step: float  # What an input of the integer 1 stands for.

    @staticmethod
    def of(layer: LayerNode) -> "FloatDynamics":
        return FloatDynamics(2.0**-layer.input.fraction_bits)

    def weighed(self, total: float) -> float:
        return total * self.input_step

    def decayed(self, state: float, decay: float) -> float:
        return state * decay

    def saturated(self, state: float) -> float:
        return state

    def state_type(self, layer: LayerNode) -> type:
        return np.float64

    def parameter(self, layer: LayerNode, name: str, registers: State) -> np.ndarray:
        shared = getattr(layer.stepping.dynamics, name).exact if name.endswith("decay") else 0
        return np.asarray(registers.get(name, shared))

    def levels(self, layer: LayerNode, scores: Reals) -> Reals:
        dynamics = layer.stepping.dynamics
        steps_per_unit = 1 if dynamics.score == Score.SPIKES else dynamics.scale
        return scores * (steps_per_unit / layer.weights.scale)
