"""The largest networks that snnhw takes on. Each limit keeps its work within 3 GB of memory.

A description or a model file of any size still opens, and `estimate` says why it fits no chip.
"""

from snnhw.ir.graph import Graph
from snnhw.spec.errors import InputError

MAX_WEIGHTS = 2**26  # That is 4,096 neurons on 128x128 inputs.
MAX_GATEWARE_BITS = 2**24  # Over four times the block RAM of the largest ECP5.


def check_software_size(graph: Graph) -> None:
    weights = sum(layer.synapses for layer in graph.layers)
    _check(graph, weights, MAX_WEIGHTS, "weights", "a new model")


def check_gateware_size(graph: Graph) -> None:
    bits = sum(layer.memory_bits for layer in graph.layers)
    _check(graph, bits, MAX_GATEWARE_BITS, "bits of weights", "simulated or exported gateware")


def _check(graph: Graph, size: int, limit: int, unit: str, subject: str) -> None:
    if size > limit:
        layer = max(graph.layers, key=lambda layer: layer.synapses)
        raise InputError(
            f"the network has {size:,} {unit}, and the limit for {subject} is {limit:,}; use fewer "
            f"neurons or inputs in layers[{layer.number}], "
            f"which has {layer.size:,} x {layer.inputs:,}"
        )
