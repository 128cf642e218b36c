"""`ablate`: what the adaptive threshold and lateral inhibition each add, as the paper's Table 4."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from snnhw.data.dataset import Dataset
from snnhw.data.sources import Data
from snnhw.flows import progress
from snnhw.flows.comparison import Pair
from snnhw.flows.descriptions import check_unedited, description_files
from snnhw.flows.inputs import Config, network_and_data
from snnhw.flows.training import train
from snnhw.ir.graph import lower
from snnhw.model.floating.backend import FloatBackend
from snnhw.report import signals
from snnhw.report.weights import weight_maps
from snnhw.spec.classes import own_labels
from snnhw.spec.errors import InputError
from snnhw.spec.files import about_to_write, write_all
from snnhw.spec.layer import Layer
from snnhw.spec.network import Network
from snnhw.spec.neurons import FixedThreshold
from snnhw.spec.plasticity import Stdp

NAMES = {
    "fixed": "fixed threshold",
    "adaptive": "adaptive threshold",
    "inhibition": "adaptive threshold with inhibition",
}
# The fixed threshold is searched on this many training images, a third of them held out.
SEARCH_IMAGES = 3000
SEARCH_LEVELS = 14  # Halving from the highest that a layer allows.
COUNTED_IMAGES = 5000


@dataclass(frozen=True)
class Row:
    name: str
    comparison: Pair
    description: Path

    @property
    def float_accuracy(self) -> float:
        return self.comparison.float_accuracy

    @property
    def fixed_accuracy(self) -> float:
        return self.comparison.fixed_accuracy


@dataclass(frozen=True)
class Ablation:
    rows: list[Row]
    fixed_thresholds: list[float]  # The best for each layer.
    spikes_per_step: dict[int | str, float]  # The mean by class: the paper's Table 1.
    pictures: list[Path]


def ablate(
    config: Config = "paper",
    data: Data = "sample",
    *,
    out: str | Path = "ablation",
    seed: int | None = None,
    epochs: int | None = None,
) -> Ablation:
    """Train the network as it is, without inhibition, and with a fixed threshold too."""
    out, names = Path(out), ["filtered", "raster", "stdp", "potentials"]
    paths = [out / f"{name}.png" for name in (*names, *(f"weights-{key}" for key in NAMES))]
    for key in NAMES:
        check_unedited(out / f"{key}.toml")
    with about_to_write(*paths):
        network, dataset = network_and_data(config, data)
    network = network.with_training(seed=seed, epochs=epochs)
    _check(network, dataset)

    adaptive = _with_layers(network, _uninhibited)
    fixed = _best_fixed_thresholds(adaptive, dataset)
    networks = dict(zip(NAMES, (fixed, adaptive, network), strict=True))
    descriptions: dict[Path, str] = {}
    for key, variant in networks.items():
        descriptions |= description_files(out / f"{key}.toml", variant, config)
    results = {
        key: Pair(train(variant, dataset, backend="float"), train(variant, dataset))
        for key, variant in networks.items()
    }

    models = {NAMES[key]: result.floating.model for key, result in results.items()}
    image = dataset.test.images[np.argmin(dataset.test.labels)]
    drawn = [
        signals.filtered_image(network, image),
        signals.raster(results["inhibition"].floating.model, image),
        signals.stdp_curve(network),
        signals.potentials(models, image),
        *(weight_maps(pair.fixed.model, NAMES[key]) for key, pair in results.items()),
    ]
    pictures = dict(zip(paths, drawn, strict=True))
    write_all(pictures | descriptions)
    return Ablation(
        rows=[Row(NAMES[key], result, out / f"{key}.toml") for key, result in results.items()],
        fixed_thresholds=[
            layer.neurons.threshold.gain.exact
            for layer in lower(fixed).layers
            if layer.neurons.threshold
        ],
        spikes_per_step=_spikes_per_step(network, dataset),
        pictures=list(pictures),
    )


def _check(network: Network, dataset: Dataset) -> None:
    for number, layer in enumerate(network.layers):
        if not isinstance(layer.plasticity, Stdp):
            lack = 'plasticity.rule is not "stdp"'
        elif layer.convolution:
            lack = "convolution is set"
        elif isinstance(layer.threshold, FixedThreshold):
            lack = 'threshold.rule is "fixed" already'
        elif not layer.plasticity.silent:
            lack = "plasticity.silent is 0 already"
        else:
            continue
        raise InputError(
            f"ablate needs a network like the preset paper, and layers[{number}].{lack}"
        )
    if len(dataset.train) < 3:
        raise InputError("ablate needs at least 3 training images, to hold one out")


def _with_layers(
    network: Network, change: Callable[[Layer], Layer], only: int | None = None
) -> Network:
    layers = (
        change(layer) if only in (None, n) else layer for n, layer in enumerate(network.layers)
    )
    return replace(network, layers=tuple(layers))


def _uninhibited(layer: Layer) -> Layer:
    """Without the weight rule, which is what the paper calls its lateral inhibition algorithm.

    The race for the first spikes stays, or all neurons would learn the same in any row.
    """
    assert isinstance(layer.plasticity, Stdp)
    return replace(layer, plasticity=replace(layer.plasticity, silent=0))


def _best_fixed_thresholds(network: Network, dataset: Dataset) -> Network:
    """One layer after the other, on validation images that come from the training split."""
    order = np.random.RandomState(network.training.seed).permutation(len(dataset.train))
    chosen = dataset.train[order[:SEARCH_IMAGES]]
    held_out = len(chosen) // 3
    validation = replace(dataset, train=chosen[held_out:], test=chosen[:held_out])

    def fixed(halvings: int) -> Callable[[Layer], Layer]:
        def change(layer: Layer) -> Layer:
            level = layer.weight_max * 2.0 ** (FixedThreshold.bits - halvings)
            return replace(layer, threshold=FixedThreshold(gain=level), homeostasis=None)

        return change

    with progress.status("fixed threshold") as announce:
        for number in range(len(network.layers)):
            announce(f"searching layer {number}")
            tries = [_with_layers(network, fixed(n), number) for n in range(SEARCH_LEVELS)]
            network = max(tries, key=lambda variant: train(variant, validation, epochs=1).accuracy)
    return network


def _spikes_per_step(network: Network, dataset: Dataset) -> dict[int | str, float]:
    model, split = FloatBackend(lower(network)), dataset.test[:COUNTED_IMAGES]
    batches = np.array_split(split.images, -(-len(split) // 100))
    counts = np.concatenate([model.encode(batch).per_step().mean(axis=1) for batch in batches])
    names = own_labels(dataset.classes)
    return {
        names[int(label)]: float(counts[split.labels == label].mean())
        for label in np.unique(split.labels)
    }
