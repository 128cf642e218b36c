"""The contents of the registers: their first values, and their two number systems."""

from collections.abc import Iterable
from decimal import Context, Decimal, localcontext

import numpy as np

from snnhw.ir.arrays import State
from snnhw.ir.graph import Graph, learner_bits


def initial_state(graph: Graph) -> State:
    """Every register before learning, in the description's units."""
    seed = graph.training.seed
    return {name: register.initial(seed) for name, register in graph.registers.items()}


def learners(graph: Graph, layers: Iterable[int]) -> State:
    """Let only these layers learn. The number after the last layer's stands for labelling."""
    if "learners" not in graph.registers:
        return {}
    return {"learners": np.array([[learner_bits(layers)]], np.int32)}


def tables(graph: Graph, epoch: int) -> State:
    """Each layer's table and any rates of homeostasis, as the decay leaves them in an epoch."""
    state = {}
    with localcontext(Context()):
        decay = Decimal(graph.training.decay) ** epoch if epoch else Decimal(1)
        for layer in graph.layers:
            if layer.rule:
                state[f"{layer.name}.table"] = np.array([layer.rule.table(decay)])
            if (homeostasis := layer.neurons.homeostasis) and homeostasis.decays:
                state[f"{layer.name}.rates"] = np.array([homeostasis.rates(decay)])
    return state


def of_layer(state: State, number: int) -> State:
    """One layer's registers, by their short names."""
    prefix = f"layer{number}."
    return {
        name.removeprefix(prefix): values
        for name, values in state.items()
        if name.startswith(prefix)
    }


def as_fixed(graph: Graph, state: State) -> State:
    """A copy with float arrays rounded to the chip's integers."""
    return {
        name: _rounded(values, graph.registers[name].scale)
        if values.dtype.kind == "f"
        else values.astype(np.int32)
        for name, values in state.items()
    }


def _rounded(values: np.ndarray, scale: float | None) -> np.ndarray:
    """A row at a time, because the weights may be too large to hold three times as floats."""
    words = np.empty(values.shape, np.int32)
    for number, row in enumerate(values):
        words[number] = np.rint(row * scale)
    return words


def as_float(graph: Graph, state: State) -> State:
    """A copy with the chip's integers turned into the description's units."""
    return {
        name: values / scale
        if (scale := graph.registers[name].scale) and values.dtype.kind != "f"
        else values.copy()
        for name, values in state.items()
    }
