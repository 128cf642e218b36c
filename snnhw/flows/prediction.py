"""Classifying raw samples with a trained model: `predict` for files, and `classify` for arrays."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from snnhw.data.arrays import joined
from snnhw.data.images.drawings import Picture
from snnhw.data.images.preparing import prepare_picture
from snnhw.data.images.samples import Samples, grey_samples, picture_paths
from snnhw.data.sensors.files import is_event_file, is_sound
from snnhw.data.sensors.samples import file_samples, given_samples, sensor_paths
from snnhw.data.tables import is_table
from snnhw.flows.backends import open_backend
from snnhw.flows.board import PortLike
from snnhw.flows.fitting import BATCH
from snnhw.flows.inputs import sensor_plan
from snnhw.ir.arrays import Integers
from snnhw.ir.backend import Decisions, join_decisions
from snnhw.model.file import Model, load_model
from snnhw.spec.classes import own_labels
from snnhw.spec.errors import InputError
from snnhw.spec.kinds import InputKind
from snnhw.spec.preparation import Kind, Preparation

Label = int | str  # As the training data has it: a number if all its labels are.
Facts = dict[str, Any]  # Of a `Prediction`: those that are known before the answer.


@dataclass(frozen=True)
class Prediction:
    """For a picture, a clip, a recording of events, a table's row or a recording's window."""

    image: Path  # The file.
    label: Label
    fired: bool  # False if no neuron crossed the threshold, and the highest potential won.
    inverted: bool = False
    centred: bool = False
    lead: int = 0  # Over the next class, in steps of a weight.
    unsure: bool = False  # The lead is below the model's threshold.
    # Where in the file it is. Rows count from 1, without the header, and include the last.
    first_row: int | None = None
    last_row: int | None = None
    start_time: float | None = None  # In the unit of the time column, or in seconds.
    end_time: float | None = None


def predict(
    model: Model | str | Path,
    images: Iterable[str | Path] | str | Path,
    *,
    backend: str = "golden",
    port: PortLike = None,
    as_is: bool = False,
) -> list[Prediction]:
    """Classify files, and the files in folders. A table or a long recording gives many answers.

    They are prepared as the training samples were. `as_is` only resizes pictures.
    """
    model = _opened(model, as_is)
    samples, facts = _read_files(model, images, as_is)
    decisions, labels = _decisions(model, samples, backend, port), own_labels(model.classes)
    answers = zip(decisions.label, decisions.fired, decisions.lead, decisions.unsure, strict=True)
    return [
        Prediction(
            label=labels[int(label)],
            fired=bool(fired),
            lead=int(lead),
            unsure=bool(unsure),
            **known,
        )
        for known, (label, fired, lead, unsure) in zip(facts, answers, strict=True)
    ]


def classify(
    model: Model | str | Path,
    samples: Samples,
    *,
    backend: str = "golden",
    port: PortLike = None,
    as_is: bool = False,
) -> list[Label]:
    """The label of each raw sample, as the training data spelled it.

    `samples` is an array, or a list of arrays, nested lists, PIL images, data frames or paths,
    whose sizes may differ. They are prepared as the training samples were. `as_is` only resizes
    pictures. A recording that is longer than a window gets the label that most of its windows get.
    """
    model = _opened(model, as_is)
    prepared, owners = _prepared(model, samples, as_is)
    votes = np.zeros((owners.max() + 1, len(model.classes)), np.int32)
    np.add.at(votes, (owners, _decisions(model, prepared, backend, port).label), 1)
    labels = own_labels(model.classes)
    return [labels[int(number)] for number in votes.argmax(axis=1)]


def prepare_images(model: Model, images: Samples) -> np.ndarray:
    """Raw samples of any kind as `classify` would prepare them, for your own host."""
    return _prepared(_opened(model), images)[0]


def _opened(model: Model | str | Path, as_is: bool = False) -> Model:
    model = model if isinstance(model, Model) else load_model(model)
    model.network.check_classifies()
    if as_is and model.network.kind != InputKind.IMAGE:
        raise InputError(
            f"--as-is is for pictures, and this model takes {model.network.kind.noun}s"
        )
    return model


def _decisions(model: Model, samples: np.ndarray, backend: str, port: PortLike) -> Decisions:
    with open_backend(backend, model, port) as classifier:
        firsts = range(0, len(samples), BATCH)
        return join_decisions(classifier.classify(samples[n : n + BATCH]) for n in firsts)


def _read_files(
    model: Model, sources: Iterable[str | Path] | str | Path, as_is: bool
) -> tuple[np.ndarray, list[Facts]]:
    kind = model.network.kind
    paths = picture_paths(sources) if kind == InputKind.IMAGE else sensor_paths(sources, kind)
    if not paths:
        raise InputError("there are no files to classify")
    if kind != InputKind.IMAGE:
        parts = [file_samples(path, sensor_plan(model)) for path in paths]
        return joined([samples for samples, _ in parts]), [
            {"image": path, **vars(place)}
            for path, (_, places) in zip(paths, parts, strict=True)
            for place in places
        ]
    for path in paths:
        if is_table(path.name) or is_sound(path.name) or is_event_file(path.name):
            raise InputError(f"{path} is not a picture, and this model has learned from pictures")
    pictures = _pictures(model, paths, as_is)
    return np.stack([picture.pixels for picture in pictures]), [
        {"image": path, "inverted": picture.inverted, "centred": picture.centred}
        for path, picture in zip(paths, pictures, strict=True)
    ]


def _prepared(model: Model, samples: Samples, as_is: bool = False) -> tuple[np.ndarray, Integers]:
    """Also says which of the given samples each comes from."""
    if model.network.kind != InputKind.IMAGE:
        return given_samples(samples, sensor_plan(model))
    pixels = np.stack([picture.pixels for picture in _pictures(model, samples, as_is)])
    return pixels, np.arange(len(pixels))


def _pictures(model: Model, samples: Samples, as_is: bool) -> list[Picture]:
    # A model that doesn't know its preparation is taken for one of MNIST.
    plan = model.preparation or Preparation((model.network.shape[:2],), kind=Kind.FRAMED)
    plan = replace(plan, kind=Kind.PHOTOS) if as_is else plan
    return [prepare_picture(grey, plan) for grey in grey_samples(samples, plan)]
