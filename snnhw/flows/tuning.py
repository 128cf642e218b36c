"""Settling the keys that a description leaves to its data: `[adapt] search`, and count units."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from snnhw.data.dataset import Dataset, Split
from snnhw.flows import progress
from snnhw.flows.sweep.keys import find_keys, with_values
from snnhw.flows.validation import fitted_state, learned_in_software, validation_splits
from snnhw.ir.adaptation import adapted, within_limits
from snnhw.ir.graph import lower
from snnhw.model.golden.backend import GoldenBackend
from snnhw.spec.network import Network
from snnhw.spec.plasticity import UNITS, CountReward

MOST_SAMPLES = 20_000  # That a candidate learns from.
COUNTED_SAMPLES = 200


def tuned(network: Network, dataset: Dataset) -> Network:
    """A description with a whole shape and nothing left open. It reads only the training split."""
    train, adapt = dataset.train, network.adapt
    candidates = [adapted(choice, dataset.shape, len(train)) for choice in _choices(network)]
    fitting = [candidate for candidate in candidates if within_limits(candidate, adapt)]
    candidates = list(dict.fromkeys(fitting or candidates[:1]))
    candidates = [_with_count_unit(candidate, train) for candidate in candidates]
    if len(candidates) == 1:
        return candidates[0]
    if (splits := validation_splits(train, network.training.seed, MOST_SAMPLES)) is None:
        return candidates[0]
    rest, held = splits

    def score(candidate: Network) -> float:
        answers = learned_in_software(lower(candidate), rest).classify(held.images).label
        return float(np.mean(answers == held.labels))

    with progress.status("searching on validation data"):
        return max(candidates, key=score)


def _choices(network: Network) -> Iterator[Network]:
    searches = network.adapt.search if network.adapt else ()
    keys = [find_keys(network, search.key)[1] for search in searches]
    for values in product(*(search.values for search in searches)):
        pairs = zip(keys, values, strict=True)
        changes = {key.path: value for matches, value in pairs for key in matches}
        yield with_values(network, changes)[0] if changes else network


def _with_count_unit(network: Network, train: Split) -> Network:
    layer, rule = network.layers[0], network.layers[0].plasticity
    if not isinstance(rule, CountReward) or rule.count_unit:
        return network
    golden = GoldenBackend(graph := lower(network))
    golden.load(fitted_state(graph, train))
    spread = np.linspace(0, len(train) - 1, min(len(train), COUNTED_SAMPLES)).astype(int)
    spikes = golden.encode(train.images[spread])
    typical = max(spikes.counts().sum() / max(len(spikes.sources), 1), 1)
    unit = min(UNITS, key=lambda unit: abs(np.log(unit / typical)))
    return replace(network, layers=(replace(layer, plasticity=replace(rule, count_unit=unit)),))
