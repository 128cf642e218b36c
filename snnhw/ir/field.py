"""A model in the field: the registers that it goes on learning with, and room for new classes."""

from dataclasses import replace
from decimal import Decimal

import numpy as np

from snnhw.ir.arrays import Integers, State
from snnhw.ir.graph import Graph, lower
from snnhw.ir.rules.supervised import SupervisedRule
from snnhw.ir.state import initial_state, learners
from snnhw.spec.network import Network

PROTECTING_MARGIN = 0.4  # A new class that aims for the whole margin takes more of the old ones.


def last_rule(graph: Graph) -> SupervisedRule:
    rule = graph.layers[-1].rule
    assert isinstance(rule, SupervisedRule)
    return rule


def register_name(graph: Graph, name: str) -> str:
    """Of one of the last layer's registers."""
    return f"{graph.layers[-1].name}.{name}"


def field_rate(graph: Graph) -> float:
    rate = last_rule(graph).field_rate
    return 1 if rate is None else rate


def field_registers(graph: Graph, rate: float, margin: float | None = None) -> State:
    """Let only the last layer learn, with its first table and its margin times these factors."""
    rule = last_rule(graph)
    if margin is None:
        margin = PROTECTING_MARGIN if rule.protection else 1
    values = {"table": rule.table(Decimal(rate)), "margin": [rule.margin.exact * margin]}
    registers = {register_name(graph, name): np.clip([row], -1, 1) for name, row in values.items()}
    return registers | learners(graph, [graph.layers[-1].number])


def deployed(graph: Graph, state: State) -> State:
    """The registers to change once training is over, if the description provides for the field."""
    rule = graph.layers[-1].rule
    if not isinstance(rule, SupervisedRule) or (rule.field_rate is None and not rule.protection):
        return {}
    return field_registers(graph, field_rate(graph)) | _parked(graph, state)


def _parked(graph: Graph, state: State) -> State:
    """With the lowest weights a neuron never wins, so the chip needs no logic to leave it out."""
    if not last_rule(graph).imprint_replaces:
        return {}
    layer, name = graph.layers[-1], register_name(graph, "weights")
    weights, neurons, low = state[name].copy(), np.arange(layer.size), layer.weights.low
    unused = neurons >= state[register_name(graph, "unused")][0, neurons % layer.classes]
    weights[unused] = low.exact if weights.dtype.kind == "f" else low
    return {name: weights}


def taught_classes(graph: Graph, state: State) -> np.ndarray:
    """For each class, whether it has seen a sample."""
    return state[register_name(graph, "unused")][0] > np.arange(graph.readout.classes)


def old_classes(graph: Graph, state: State) -> int:
    """How many classes, from 0, are protected from the others."""
    count = state.get(register_name(graph, "old_classes"))
    return graph.readout.classes if count is None else count.item()


def grown(network: Network, state: State, kept: Integers, added: int) -> tuple[Network, State]:
    """With the `kept` classes in that order and then `added` spare ones. It answers as before."""
    before, (*hidden, last) = lower(network), network.layers
    classes, old = len(kept) + added, int(np.sum(kept < old_classes(before, state)))
    rounds = -(-last.neurons // network.shape.classes)  # The neurons of each class.
    rule = replace(last.plasticity, spare_classes=classes - old)
    network = replace(
        network,
        input=replace(network.input, classes=classes),
        layers=(*hidden, replace(last, neurons=rounds * classes, plasticity=rule)),
    )
    graph, fresh = lower(network), initial_state(lower(network))
    weights, unused, protected, last_label = (
        register_name(graph, name) for name in ("weights", "unused", "old_classes", "last_label")
    )
    rows = np.zeros((rounds * classes, graph.layers[-1].inputs), state[weights].dtype)
    for number, source in enumerate(kept):
        own = state[weights][source :: before.readout.classes]
        rows[number::classes][: len(own)] = own
    fresh[unused][0, : len(kept)] += state[unused][0, kept] // before.readout.classes * classes
    state = fresh | state | {name: fresh[name] for name in (unused, protected, last_label)}
    state[weights] = rows
    return network, state | _parked(graph, state)
