"""The back end that programs get: it takes raw samples and the user's own labels too."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from snnhw.data.arrays import ragged
from snnhw.data.images.preparing import look_raw
from snnhw.data.images.samples import Samples
from snnhw.data.labels import distinct_names, shaped_labels
from snnhw.data.sensors.preparing import unscaled_plan
from snnhw.data.sensors.samples import given_samples
from snnhw.flows import backends
from snnhw.flows.board import PortLike
from snnhw.flows.inputs import sensor_plan
from snnhw.flows.prediction import prepare_images
from snnhw.ir.arrays import Images, Labels
from snnhw.ir.backend import Backend, Decisions
from snnhw.model.file import Model
from snnhw.spec.classes import find_class, listed, numbered
from snnhw.spec.errors import InputError
from snnhw.spec.kinds import InputKind


@contextmanager
def open_backend(
    name: str, model: Model, port: PortLike = None, *, prepared: bool = False
) -> Iterator["UserBackend"]:
    """A back end with the model loaded. Its decisions are class numbers.

    Raw samples are prepared as the training samples were, and labels may be the model's class names
    or their numbers. With `prepared`, samples pass unchanged and whole numbers are class numbers.
    A sensor's int16 samples always pass unscaled: they are what the chip takes.
    """
    with backends.open_backend(name, model, port) as backend:
        yield UserBackend(backend, model, prepared)


class UserBackend:
    """Wraps a back end, which itself takes only prepared samples and class numbers."""

    def __init__(self, backend: Backend, model: Model, prepared: bool) -> None:
        self._backend, self._model, self._prepared = backend, model, prepared
        self._readings_used: set[str] = set()  # How earlier batches meant their labels.

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)

    def classify(self, images: Samples) -> Decisions:
        return self._backend.classify(self._samples(images))

    def learn(self, images: Samples, labels: ArrayLike) -> Decisions:
        return self._backend.learn(self._samples(images), self._numbers(labels))

    def _samples(self, samples: Samples) -> np.ndarray:
        network = self._model.network
        network.check_classifies()
        samples = list(samples) if isinstance(samples, Iterator) else samples
        return self._images(samples) if network.kind == InputKind.IMAGE else self._readings(samples)

    def _readings(self, samples: Any) -> np.ndarray:
        plan = sensor_plan(self._model)
        if hasattr(samples, "__len__") and not len(samples):
            return np.asarray(samples)
        if self._prepared:
            return (
                ragged(list(map(np.asarray, samples)))
                if plan.rate or plan.size
                else np.asarray(samples)
            )
        parts = [samples] if hasattr(samples, "dtype") and samples.dtype != object else samples
        if isinstance(parts, Iterable) and all(_is_int16(part) for part in parts):
            plan = unscaled_plan(plan.kind, self._model.network.input)
        readings, owners = given_samples(samples, plan)
        if len(owners) > owners.max() + 1:
            raise InputError(
                f"a recording is longer than one {plan.kind.noun}, and a back end answers once for "
                "each; snnhw.prepare_images cuts it, and snnhw.classify takes it whole"
            )
        return readings

    def _images(self, samples: Samples) -> Images:
        plan = self._model.preparation
        try:
            images = np.asarray(samples)
        except ValueError:  # Their sizes differ.
            return prepare_images(self._model, samples)
        if plan is None or self._prepared:
            return images  # The back end refuses what doesn't fit.
        if images.shape[1:] != plan.sizes[-1] or not _are_bytes(images):
            return prepare_images(self._model, samples)
        images = images.astype(np.uint8)
        if len(images) and (raw := look_raw(images, plan)).any():
            images[raw] = prepare_images(self._model, images[raw])
        return images

    def _numbers(self, given: ArrayLike) -> Labels:
        """Text names a class. A whole number may do that too, or be the class's number."""
        labels, classes = shaped_labels(given), self._model.classes
        names, places = distinct_names(labels)
        by_name = {name: find_class(name, classes) for name in names}
        counted = {name: find_class(name, numbered(len(classes))) for name in names}
        readings = {"names": by_name, "numbers": counted}
        if not all(isinstance(label, int | float) for label in labels[:1].tolist()):
            del readings["numbers"]
        elif labels.dtype == bool:
            readings["numbers"] = {name: int(name == "True") for name in names}
        elif self._prepared:
            del readings["names"]
        possible = {way: found for way, found in readings.items() if None not in found.values()}
        if not possible:
            raise self._no_class(names, list(readings.values()))
        if len(possible) == 1 < len(readings):
            self._readings_used |= possible.keys()
        elif len(possible) == 2 and possible["names"] != possible["numbers"]:
            if len(self._readings_used) != 1:
                name = next(name for name in names if by_name[name] != counted[name])
                raise InputError(
                    f"the label {name} may be the class of that name, or class number {name}, "
                    f"which is named {classes[int(name)]}; give names as text, with "
                    "labels.astype(str), or open the back end with prepared=True for class numbers"
                )
            possible = {way: possible[way] for way in self._readings_used}
        return np.array(list(map(possible.popitem()[1].get, names)), np.uint8)[places]

    def _no_class(self, names: list[str], readings: list[dict[str, int | None]]) -> InputError:
        classes = self._model.classes
        known = f"its classes are {listed(classes)}, with the numbers 0 to {len(classes) - 1}"
        for name in names:
            if all(reading[name] is None for reading in readings):
                return InputError(f"the label {name} is no class of this model: {known}")
        return InputError(f"the labels mix the model's class names with their numbers: {known}")


def _is_int16(samples: object) -> bool:
    return isinstance(samples, np.ndarray) and samples.dtype == np.int16


def _are_bytes(images: np.ndarray) -> bool:
    if images.dtype == np.uint8:
        return True
    return images.dtype.kind in "iu" and bool(((images >= 0) & (images <= 255)).all())
