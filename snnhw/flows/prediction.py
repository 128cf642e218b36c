"""`predict`: the class of each of a few picture files."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from snnhw.data.arrays import CHANNELS, grey_bytes, shaped_images
from snnhw.data.pictures import each, read_grey, working_size
from snnhw.data.preparing import prepare_picture
from snnhw.flows.backends import open_backend
from snnhw.flows.board import PortLike
from snnhw.ir.arrays import Images
from snnhw.model.file import Model, load_model
from snnhw.spec.classes import own_labels
from snnhw.spec.errors import InputError
from snnhw.spec.preparation import Kind, Preparation


@dataclass(frozen=True)
class Prediction:
    image: Path
    label: int | str  # As the training data has it: a number if all its labels are.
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
    """The pictures are prepared as the training images were. `as_is` only resizes them."""
    model = model if isinstance(model, Model) else load_model(model)
    paths = [Path(images)] if isinstance(images, str | Path) else list(map(Path, images))
    if not paths:
        raise InputError("there are no pictures to classify")
    plan = replace(_plan(model), kind=Kind.PHOTOS) if as_is else _plan(model)
    pictures = [prepare_picture(grey, plan) for grey in map(read_grey, paths)]
    with open_backend(backend, model, port) as classifier:
        decisions = classifier.classify(np.stack([it.pixels for it in pictures]))
    labels = own_labels(model.classes)
    return [
        Prediction(path, labels[int(number)], bool(fired), it.inverted, it.centred)
        for path, it, number, fired in zip(
            paths, pictures, decisions.label, decisions.fired, strict=True
        )
    ]


def prepare_images(model: Model, images: ArrayLike) -> Images:
    """An array of images as `predict` would prepare them, for a back end or for your own host."""
    shaped, plan = shaped_images(images), _plan(model)
    # One image would otherwise pass for many: its rows, or its rows of colours.
    are_rows = np.ndim(images) == 2 or shaped.shape[2] in CHANNELS
    if are_rows and working_size(*shaped.shape[1:3]) not in plan.sizes:
        raise InputError(f"an array of shape {np.shape(images)} is one image; give it in a list")
    (greys,) = grey_bytes([shaped])
    return each(lambda it: prepare_picture(it, plan).pixels, greys, plan.sizes[-1])


def _plan(model: Model) -> Preparation:
    """A model that doesn't know its preparation is taken for one of MNIST."""
    model.network.check_classifies()
    return model.preparation or Preparation((model.network.shape[:2],), kind=Kind.FRAMED)
