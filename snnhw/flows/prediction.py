"""Classifying raw samples with a trained model: `predict` for files, and `classify` for arrays."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from snnhw.data.images.drawings import Picture
from snnhw.data.images.preparing import prepare_picture
from snnhw.data.images.samples import Samples, grey_samples, picture_paths
from snnhw.flows.backends import open_backend
from snnhw.flows.board import PortLike
from snnhw.ir.arrays import Images
from snnhw.model.file import Model, load_model
from snnhw.spec.classes import own_labels
from snnhw.spec.errors import InputError
from snnhw.spec.preparation import Kind, Preparation

Label = int | str  # As the training data has it: a number if all its labels are.


@dataclass(frozen=True)
class Prediction:
    image: Path
    label: Label
    fired: bool  # False if no neuron crossed the threshold, and the highest potential won.
    inverted: bool
    centred: bool


def predict(
    model: Model | str | Path,
    images: Iterable[str | Path] | str | Path,
    *,
    backend: str = "golden",
    port: PortLike = None,
    as_is: bool = False,
) -> list[Prediction]:
    """Classify picture files, and the pictures in folders.

    They are prepared as the training images were. `as_is` only resizes them.
    """
    if not (paths := picture_paths(images)):
        raise InputError("there are no pictures to classify")
    answers = _answers(model, paths, backend, port, as_is)
    return [
        Prediction(path, label, fired, picture.inverted, picture.centred)
        for path, (picture, label, fired) in zip(paths, answers, strict=True)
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

    `samples` is an array of images, or a list of arrays, nested lists, PIL images or paths, whose
    sizes may differ. They are prepared as the training images were. `as_is` only resizes them.
    """
    return [label for _, label, _ in _answers(model, samples, backend, port, as_is)]


def prepare_images(model: Model, images: Samples) -> Images:
    """Raw samples as `classify` would prepare them, for your own host."""
    return np.stack([picture.pixels for picture in _prepared(model, images)])


def _answers(
    model: Model | str | Path, samples: Samples, backend: str, port: PortLike, as_is: bool
) -> list[tuple[Picture, Label, bool]]:
    """For each sample: how it was prepared, its label, and whether a spike decided."""
    model = model if isinstance(model, Model) else load_model(model)
    pictures = _prepared(model, samples, as_is)
    with open_backend(backend, model, port) as classifier:
        decisions = classifier.classify(np.stack([picture.pixels for picture in pictures]))
    labels = own_labels(model.classes)
    return [
        (picture, labels[int(number)], bool(fired))
        for picture, number, fired in zip(pictures, decisions.label, decisions.fired, strict=True)
    ]


def _prepared(model: Model, samples: Samples, as_is: bool = False) -> list[Picture]:
    model.network.check_classifies()
    # A model that doesn't know its preparation is taken for one of MNIST.
    plan = model.preparation or Preparation((model.network.shape[:2],), kind=Kind.FRAMED)
    plan = replace(plan, kind=Kind.PHOTOS) if as_is else plan
    return [prepare_picture(grey, plan) for grey in grey_samples(samples, plan)]
