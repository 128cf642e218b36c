"""Trying a network on part of its training split, so that no choice depends on the test split."""

import numpy as np

from snnhw.data.dataset import Split
from snnhw.data.splitting import held_places
from snnhw.flows.fitting import fit
from snnhw.ir.arrays import State
from snnhw.ir.graph import Graph
from snnhw.ir.state import initial_state
from snnhw.model.golden.backend import GoldenBackend
from snnhw.spec.errors import InputError

VALIDATION_SHARE = 0.2


def validation_splits(train: Split, seed: int, most: int) -> tuple[Split, Split] | None:
    """Up to `most` samples to learn from, and others to score on. None if there are too few."""
    try:
        rest, held = held_places(train, VALIDATION_SHARE, seed)
    except InputError:
        return None
    shuffler = np.random.RandomState(seed)
    rest, held = (np.sort(shuffler.permutation(places)[:most]) for places in (rest, held))
    return train[rest], train[held]


def fitted_state(graph: Graph, train: Split) -> State:
    """Every register before learning, with those that the encoder fits to the data."""
    encoder = GoldenBackend.encoders[graph.encoder.name](graph.encoder)
    return initial_state(graph) | encoder.fit(train.images)


def learned_in_software(graph: Graph, train: Split) -> GoldenBackend:
    golden = GoldenBackend(graph)
    golden.load(fitted_state(graph, train))
    fit(golden, graph, train, title=None)
    return golden
