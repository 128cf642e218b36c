"""Turning what a user names into a network, a model and data that fit each other."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from snnhw.data.dataset import Dataset, Split
from snnhw.data.images.preparing import prepare_dataset
from snnhw.data.kinds import array_files
from snnhw.data.matching import data_like, renumbered
from snnhw.data.sensors.preparing import sensor_data, sensor_data_like, unscaled_plan
from snnhw.data.sources import Data, as_keyword, data_path, load_pictures, possible_kinds
from snnhw.flows import progress
from snnhw.flows.tuning import tuned
from snnhw.flows.validation import fitted_state
from snnhw.ir.adaptation import adapted
from snnhw.ir.graph import lower
from snnhw.ir.limits import check_software_size
from snnhw.ir.state import initial_state
from snnhw.model.archive import is_archive
from snnhw.model.file import Model, load_model
from snnhw.spec.classes import numbered, unused_name
from snnhw.spec.description import PRESETS, is_graph, load_network
from snnhw.spec.errors import InputError
from snnhw.spec.kinds import InputKind
from snnhw.spec.network import Network
from snnhw.spec.preparation import Kind, Preparation, SensorPlan

Config = str | Path | Network  # A preset's name, a TOML file, or a description.
Net = Config | Model  # Or a model, or its file.

PRESET_OF = {kind: str(kind) for kind in InputKind} | {InputKind.IMAGE: "edge"}
CONTENTS = {
    InputKind.IMAGE: "pictures",
    InputKind.SIGNAL: "signals over time",
    InputKind.FEATURES: "rows of features",
    InputKind.AUDIO: "sound",
    InputKind.EVENTS: "camera events",
    InputKind.SPIKES: "spikes",
}


def open_net(net: Net) -> Network | Model:
    if isinstance(net, Network | Model):
        return net
    is_preset = isinstance(net, str) and net.lower() in PRESETS
    if not is_preset and Path(net).is_file() and is_archive(Path(net)):
        return load_model(net)
    if is_graph(net):
        raise InputError(f"{net} is a NIR graph; make a model of it with `snnhw import`")
    return load_network(net)


def network_and_data(config: Config, data: Data) -> tuple[Network, Dataset]:
    """Fitted to each other. Given what it returned, it changes nothing."""
    network = open_net(config)
    if isinstance(network, Model):
        raise InputError(f"{config} is a trained model; this needs a preset or a TOML description")
    network.check_classifies()
    if network.stepped:
        raise InputError(
            "layers with dynamics don't learn here; train them elsewhere and use `snnhw import`, "
            "or give their registers to snnhw.Model"
        )
    with progress.status("reading the data"), _naming_presets(network, data):
        if network.kind == InputKind.IMAGE:
            dataset = load_pictures(data)
        else:
            dataset = sensor_data(data, network.kind, network.input)
    if network.kind != InputKind.IMAGE:
        network = tuned(network, dataset)
        return network, with_room(dataset, network)
    with progress.status("preparing the pictures"):
        network = adapted(network, dataset.shape, len(dataset.train))
        height, width, _ = network.shape
        kind = Kind(network.input.pictures) if network.input.pictures else None
        return network, with_room(prepare_dataset(dataset, (height, width), kind), network)


def preset_for(data: Data) -> str:
    """The preset for the kind of data that the files show."""
    likeliest, *others = kinds = possible_kinds(data)
    if others:
        raise InputError(
            f"{_called(data)} doesn't show what kind of data it is; name {_presets(kinds)}, "
            f"as in `snnhw run {PRESET_OF[likeliest]} --data ...`"
        )
    return PRESET_OF[likeliest]


def data_for_model(model: Model, data: Data, classes: Sequence[str] = ()) -> Dataset:
    """Prepared as the model's training samples were, and with its numbers for the classes."""
    network, classes = model.network, classes or model.classes
    network.check_classifies()
    with progress.status("reading the data"), _naming_presets(network, data), _naming_option(data):
        if network.kind != InputKind.IMAGE:
            return sensor_data_like(data, classes, sensor_plan(model), network.input)
        plain = Preparation((network.shape[:2],), kind=Kind.PHOTOS, upright=False)
        return data_like(data, classes, model.preparation or plain)


def sensor_plan(model: Model) -> SensorPlan:
    """A model that doesn't know its preparation takes readings as they are."""
    plan = model.preparation and model.preparation.sensor
    return plan or unscaled_plan(model.network.kind, model.network.input)


def net_and_data(net: Net, data: Data) -> tuple[Network, Dataset]:
    """Of a model or of a description, to exercise its hardware.

    Without data of its own, a sensor's model is shown synthetic samples of its shape.
    """
    if not isinstance(opened := open_net(net), Model):
        return network_and_data(opened, data)
    network = opened.network
    is_sample = network.kind != InputKind.IMAGE and as_keyword(data) == "sample"
    if is_sample and not sensor_plan(opened).synthetic:
        shape = replace(network.input, classes=max(network.shape.classes, 2))  # As data must have.
        return network, sensor_data(data, network.kind, shape)
    return network, data_for_model(opened, data)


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


@contextmanager
def _naming_presets(network: Network, data: Data) -> Iterator[None]:
    """If data of another kind can't be read, that is the cause to name."""
    try:
        yield
    except InputError as error:
        if network.stepped:  # No preset can stand in for it.
            raise
        try:
            kinds = (network.kind,) if as_keyword(data) == "sample" else possible_kinds(data)
        except InputError:
            raise error from None
        if network.kind in kinds:
            raise
        is_array = isinstance(data, Dataset) or array_files(data_path(data))
        cause = f"{error}. It" if is_array or InputKind.FEATURES in kinds else _called(data)
        raise InputError(
            f"{cause} seems to hold no {CONTENTS[network.kind]}, which this network takes; "
            f"use {_presets(kinds)}"
        ) from None


@contextmanager
def _naming_option(data: Data) -> Iterator[None]:
    """If the default data doesn't suit a model, `--data` was probably forgotten."""
    try:
        yield
    except InputError as error:
        if as_keyword(data) == "sample":
            advice = "give the data that this model learned from with --data"
            error.args = (f"{error}. The sample is only the default: {advice}",)
        raise


def _called(data: Data) -> str:
    return "this Dataset" if isinstance(data, Dataset) else str(data)


def _presets(kinds: Sequence[InputKind]) -> str:
    return "the preset " + " or ".join(f"{PRESET_OF[kind]} for {CONTENTS[kind]}" for kind in kinds)


def with_room(dataset: Dataset, network: Network) -> Dataset:
    """For a description with more classes than the data. Labels that can, keep their numbers."""
    if (classes := network.shape.classes) == len(dataset.classes):
        return dataset
    if set(dataset.classes) <= set(numbered(classes - network.spare_classes)):
        return renumbered(dataset, numbered(classes))
    spare = map(unused_name, range(len(dataset.classes), classes))
    return replace(dataset, classes=(*dataset.classes, *spare))
