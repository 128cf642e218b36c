"""From real numbers to a width's integers, and what that does to a description's constants."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from snnhw.ir.graph import Graph, lower
from snnhw.ir.layer import LayerNode
from snnhw.ir.numbers import Quantised
from snnhw.ir.state import as_fixed, as_float, tables
from snnhw.model.file import Model
from snnhw.spec.network import Network


@dataclass(frozen=True)
class Constant:
    key: str  # In the description.
    exact: float  # As the float model uses it.
    held: float  # What the chip's integer stands for.

    @property
    def error(self) -> float:
        return self.held / self.exact - 1


@dataclass(frozen=True)
class Table:
    """The entries of a layer's STDP table that are not zero in float, in one epoch."""

    epoch: int  # Counted from 1.
    entries: int
    below_one_step: int  # Of a weight. The chip makes a whole step or none, at random.
    lost: int  # Of those, the ones that round to zero, and so never change a weight.
    largest_steps: float


def with_width(network: Network, bits: int) -> Network:
    return replace(
        network, layers=tuple(replace(layer, weight_bits=bits) for layer in network.layers)
    )


def quantise(model: Model, network: Network) -> Model:
    """The model in the integers of `network`, which may differ from its own in weight widths."""
    graph = lower(network)
    state = as_fixed(graph, as_float(model.graph, model.state))
    # The largest offset stands for a little more at a narrow width than at a wide one.
    for name, register in graph.registers.items():
        state[name] = state[name].clip(register.low, register.high)
    return replace(model, network=network, state=state)


def rounded_constants(network: Network) -> list[Constant]:
    """Those that the two models hold differently, the furthest apart first."""
    moved = (
        Constant(key, number.exact, number / number.scale)
        for key, number in _quantised_keys(lower(network))
        if not np.isclose(number / number.scale, number.exact, 1e-9, 0)
    )
    return sorted(moved, key=lambda constant: -abs(constant.error))


def rounded_tables(graph: Graph, layer: LayerNode) -> list[Table]:
    """A layer's table in its first and its last epoch. Empty if its weights don't learn."""
    name, training = f"{layer.name}.table", graph.training
    decays = any(layer.number in stage.layers and not stage.images for stage in graph.stages)
    last = training.epochs - 1 if decays and training.decay < 1 else 0
    found = []
    for epoch in sorted({0, last}) if layer.rule else ():
        exact = tables(graph, epoch)
        held = np.abs(as_fixed(graph, exact)[name][exact[name] != 0])
        steps = held / 2**layer.weights.fraction_bits
        small, lost = int((steps < 1).sum()), int((held == 0).sum())
        found.append(Table(epoch + 1, len(held), small, lost, float(steps.max(initial=0))))
    return found


def _quantised_keys(graph: Graph) -> Iterator[tuple[str, Quantised]]:
    """A node's `Quantised` fields are named as the keys of its table in the description."""
    nodes: dict[str, object] = {"encoder.": graph.encoder}
    for layer in graph.layers:
        path, neurons = f"layers[{layer.number}].", layer.neurons
        yield f"{path}weight_min", layer.weights.low
        nodes |= {
            path: neurons,
            f"{path}threshold.": neurons.threshold,
            f"{path}homeostasis.": neurons.homeostasis,
            f"{path}plasticity.": layer.rule,
        }
    for path, node in nodes.items():
        for name, value in vars(node).items() if node else ():
            if isinstance(value, Quantised):
                yield path + name, value
