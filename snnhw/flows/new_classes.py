"""Reading data that may have classes which a model doesn't know, and making room for them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from snnhw.data.dataset import Dataset, Split
from snnhw.data.labels import UnknownClassError, distinct_names
from snnhw.data.limits import check_classes
from snnhw.data.sources import Data
from snnhw.flows.inputs import data_for_model
from snnhw.ir.field import grown, old_classes, taught_classes
from snnhw.ir.limits import check_software_size
from snnhw.model.file import Model
from snnhw.spec.classes import find_class, natural_order


def data_with_any_classes(model: Model, data: Data | Split) -> Dataset:
    """As `data_for_model`, with the names that the model lacks after its own."""
    classes = model.classes
    if isinstance(data, Split):
        names, places = distinct_names(data.labels)
        classes = _extended(classes, names)
        data = Dataset(replace(data, labels=np.array(names)[places]), classes=classes)
    while True:
        try:
            return data_for_model(model, data, classes)
        except UnknownClassError as error:  # Only the reader knows what the labels are.
            if (longer := _extended(classes, error.names)) == classes:
                raise
            classes = longer


def _extended(classes: tuple[str, ...], names: Sequence[str]) -> tuple[str, ...]:
    for name in natural_order(names):
        if find_class(name, classes) is None:
            check_classes(len(classes := (*classes, name)))
    return classes


def taught_names(model: Model) -> list[str]:
    taught = taught_classes(model.graph, model.state)
    return [name for name, seen in zip(model.classes, taught, strict=True) if seen]


def with_classes(model: Model, names: Sequence[str], protect: bool) -> Model:
    """A model that has a class for each of these names, which it has not been taught yet.

    They take its unused classes, and with `protect` only those from which the chip protects the
    others. If there are too few, the network grows.
    """
    graph, classes = model.graph, list(model.classes)
    taught = taught_classes(graph, model.state)
    first = old_classes(graph, model.state) if protect else 0
    free = [number for number in range(first, len(classes)) if not taught[number]]
    if len(names) <= len(free) and not set(names) & set(classes[:first]):
        vacant = (number for number in free if model.classes[number] not in names)
        for name in names:
            if name not in classes:
                classes[next(vacant)] = name
        return replace(model, classes=tuple(classes))
    network, state = grown(model.network, model.state, np.flatnonzero(taught), len(names))
    model = replace(model, network=network, state=state, classes=(*taught_names(model), *names))
    check_software_size(model.graph)
    return model
