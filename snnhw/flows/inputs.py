"""Turning what a user names into a network, a model and data that fit each other."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from snnhw.data.dataset import Dataset, Split
from snnhw.data.images.preparing import prepare_dataset
from snnhw.data.matching import data_like, renumbered
from snnhw.data.sources import Data, load_data
from snnhw.flows import progress
from snnhw.flows.validation import fitted_state
from snnhw.ir.adaptation import adapted
from snnhw.ir.graph import lower
from snnhw.ir.limits import check_software_size
from snnhw.ir.state import initial_state
from snnhw.model.archive import is_archive
from snnhw.model.file import Model, load_model
from snnhw.spec.classes import numbered
from snnhw.spec.description import PRESETS, load_network
from snnhw.spec.errors import InputError
from snnhw.spec.network import Network
from snnhw.spec.preparation import Kind, Preparation

Config = str | Path | Network  # A preset's name, a TOML file, or a description.
Net = Config | Model  # Or a model, or its file.


def open_net(net: Net) -> Network | Model:
    if isinstance(net, Network | Model):
        return net
    is_preset = isinstance(net, str) and net.lower() in PRESETS
    if not is_preset and Path(net).is_file() and is_archive(Path(net)):
        return load_model(net)
    return load_network(net)


def network_and_data(config: Config, data: Data) -> tuple[Network, Dataset]:
    """Fitted to each other. Given what it returned, it changes nothing."""
    network = open_net(config)
    if isinstance(network, Model):
        raise InputError(f"{config} is a trained model; this needs a preset or a TOML description")
    network.check_classifies()
    with progress.status("reading the data"):
        dataset = load_data(data)
        network = adapted(network, dataset.shape, len(dataset.train))
        height, width, classes = network.shape
        kind = Kind(network.input.pictures) if network.input.pictures else None
        return network, _with_room(prepare_dataset(dataset, (height, width), kind), classes)


def data_for_model(model: Model, data: Data) -> Dataset:
    """Prepared as the model's training images were, and with its numbers for the classes."""
    model.network.check_classifies()
    plan = model.preparation or Preparation(
        (model.network.shape[:2],), kind=Kind.PHOTOS, upright=False
    )
    with progress.status("reading the data"):
        try:
            return data_like(data, model.classes, plan)
        except InputError as error:
            if data != "sample":
                raise
            advice = "give the data that this model learned from with --data"
            raise InputError(f"{error}. The sample is only the default: {advice}") from None


def net_and_data(net: Net, data: Data) -> tuple[Network, Dataset]:
    """Of a model or of a description."""
    if isinstance(opened := open_net(net), Model):
        return opened.network, data_for_model(opened, data)
    return network_and_data(opened, data)


def untrained(network: Network, dataset: Dataset | None = None) -> Model:
    """With the `dataset` that it was fitted to, it has the names, preparation and level edges."""
    check_software_size(lower(network))
    if dataset is None:
        return Model(network, initial_state(lower(network)))
    state = fitted_state(lower(network), dataset.train)
    return Model(network, state, dataset.classes, dataset.preparation)


def model_for_hardware(net: Net, data: Data) -> Model:
    """A model as it is, or a description untrained. The data is read only if it is needed."""
    opened = open_net(net)
    if isinstance(opened, Model):
        return opened
    return untrained(opened) if opened.has_shape else untrained(*network_and_data(opened, data))


def first_images(split: Split, count: int | None) -> Split:
    """If the split is sorted by class, the first of each class in turn."""
    if count is not None and not 1 <= count <= len(split):
        raise InputError(f"images must be from 1 to {len(split)}, which the data has, not {count}")
    starts = np.flatnonzero(np.r_[True, split.labels[1:] != split.labels[:-1]])
    if count in (None, len(split)) or len(starts) > len(np.unique(split.labels)):
        return split[:count]
    sizes = np.diff(starts, append=len(split))
    progression = np.concatenate([np.arange(size) / size for size in sizes])
    return split[np.argsort(progression, kind="stable")[:count]]


def _with_room(dataset: Dataset, classes: int) -> Dataset:
    """For a description with more classes than the data. Labels that can, keep their numbers."""
    if classes == len(dataset.classes):
        return dataset
    if set(dataset.classes) <= set(numbered(classes)):
        return renumbered(dataset, numbered(classes))
    spare = (f"unused {number}" for number in range(len(dataset.classes), classes))
    return replace(dataset, classes=(*dataset.classes, *spare))
