"""What every learning rule does to a weight, in integers."""

from typing import Any, NamedTuple

from snnhw.ir.arrays import Integers, State
from snnhw.ir.layer import LayerNode
from snnhw.model.competition import Competition, forgets
from snnhw.model.jit import inlined
from snnhw.model.plasticity import Episode


class Synapses(NamedTuple):
    weights: Integers  # (inputs, neurons)
    bits: int
    fraction_bits: int
    low: int
    high: int

    @staticmethod
    def of(layer: LayerNode, registers: State) -> "Synapses":
        weights, values = layer.weights, registers["weights"].T
        low, high = int(weights.low), int(weights.high)
        return Synapses(values, weights.bits, weights.fraction_bits, low, high)


@inlined
def rounded(synapses: Synapses, entry: int, word: int) -> int:
    """A table entry as a whole number, rounded at random by the word's high bits."""
    return entry + (word >> synapses.bits) >> synapses.fraction_bits


@inlined
def store(synapses: Synapses, episode: Episode, neuron: int, source: int, weight: Any) -> None:
    """Write a weight, which saturates at its bounds."""
    weight = min(max(weight, synapses.low), synapses.high)
    synapses.weights[source, neuron] = weight
    if episode.tracing:
        episode.writes.append((episode.sample, neuron, source, weight))


@inlined
def forget(
    synapses: Synapses, episode: Episode, competition: Competition, neuron: int, weight: int
) -> None:
    """A random share of a neuron's weights become `weight`."""
    for source in range(len(synapses.weights)):
        if forgets(competition):
            store(synapses, episode, neuron, source, weight)
