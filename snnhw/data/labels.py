"""Labels as people give them, and their numbers on the chip."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from snnhw.data.limits import check_classes
from snnhw.ir.arrays import Labels
from snnhw.spec.classes import WHOLE_NUMBER, class_name, find_class, listed, natural_order
from snnhw.spec.errors import InputError


class UnknownClassError(InputError):
    names: Sequence[str] = ()  # Of all the labels.


def is_one_hot(labels: np.ndarray) -> bool:
    return bool(np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all())


def shaped_labels(given: ArrayLike) -> np.ndarray:
    """One label for each sample, as bytes if they can be."""
    try:
        labels = np.asarray(given)
    except ValueError:
        raise InputError("labels must be one for each sample, and some samples have more") from None
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim == 2 and is_one_hot(labels):
        labels = labels.argmax(axis=1)
    if labels.ndim != 1:
        raise InputError(f"labels must be one for each sample, or one-hot, not {labels.shape}")
    if labels.dtype.kind in "iu" and labels.size and labels.min() >= 0 and labels.max() <= 255:
        return labels.astype(np.uint8)
    return labels


def numbers_by_name(labels: np.ndarray, classes: Sequence[str]) -> Labels:
    """Each label's place among the names of the classes."""
    names, places = distinct_names(labels)
    found = [find_class(name, classes) for name in names]
    if None in found:
        error = UnknownClassError(
            f"the data has the class {names[found.index(None)]}, "
            f"which is not among those of training: {listed(classes)}"
        )
        error.names = names
        raise error
    return np.array(found, np.uint8)[places]


def class_numbers(labels: np.ndarray, classes: Sequence[str]) -> Labels:
    """Text is looked up by name, and numbers must count the classes already."""
    if labels.dtype.kind not in "iuf":
        return numbers_by_name(labels, classes)
    if not np.isin(labels, range(len(classes))).all():
        raise InputError(f"labels must count the {len(classes)} classes, from 0")
    return labels.astype(np.uint8)


def distinct_names(labels: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The names of the distinct labels, and which of them each label is."""
    if labels.dtype == object:  # These need not be of one type, which sorting needs.
        labels = np.array([class_name(label) for label in labels])
    distinct, places = np.unique(labels, return_inverse=True)
    return [class_name(label) for label in distinct], places


def classes_of(train: np.ndarray, test: np.ndarray) -> tuple[str, ...]:
    names = set(distinct_names(train)[0])
    # A number that only the test split has is a rare class. Such a word is a spelling mistake.
    names |= set(filter(WHOLE_NUMBER.fullmatch, distinct_names(test)[0]))
    check_classes(len(names))
    return natural_order(names)


def check_names(names: Sequence[str]) -> None:
    check_classes(len(names))
    if len(names) < 2:
        raise InputError(f"every label is {names[0]}; at least two classes are needed")
    for number, name in enumerate(names):
        if (twin := find_class(name, names[:number])) is not None:
            raise InputError(f"the classes {names[twin]} and {name} look like one; rename either")
