"""What every learning rule does to a weight, in floating point."""

from typing import NamedTuple

from snnhw.ir.arrays import Reals, State
from snnhw.ir.layer import LayerNode
from snnhw.model.competition import Competition, forgets
from snnhw.model.jit import inlined


class Synapses(NamedTuple):
    weights: Reals  # (inputs, neurons)
    low: float
    high: float

    @staticmethod
    def of(layer: LayerNode, registers: State) -> "Synapses":
        return Synapses(registers["weights"].T, layer.weights.low.exact, layer.weights.high.exact)


@inlined
def change(synapses: Synapses, neuron: int, source: int, dw: float, soft: bool) -> None:
    """A soft change has its full size at a distance of twice the upper bound from its bound."""
    w, low, high = synapses.weights[source, neuron], synapses.low, synapses.high
    if soft:
        dw *= (w - low if dw < 0 else high - w) / (2 * high)
    synapses.weights[source, neuron] = min(max(w + dw, low), high)


@inlined
def forget(synapses: Synapses, competition: Competition, neuron: int, weight: float) -> None:
    """A random share of a neuron's weights become `weight`."""
    for source in range(len(synapses.weights)):
        if forgets(competition):
            synapses.weights[source, neuron] = weight
