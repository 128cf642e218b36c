"""A data set in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snnhw.data.arrays import grey_bytes, shaped_images, shaped_labels
from snnhw.data.limits import check_amount, check_classes
from snnhw.data.pictures import all_resized, working_size
from snnhw.data.strata import choose_held, image_keys
from snnhw.ir.arrays import Images, Labels
from snnhw.spec.classes import WHOLE_NUMBER, class_name, find_class, listed, natural_order
from snnhw.spec.errors import InputError
from snnhw.spec.network import Shape
from snnhw.spec.preparation import Preparation, spell_size

TEST_SHARE = 0.2


@dataclass(frozen=True, init=False)
class Split:
    """Images, and a label for each.

    In a `Dataset` they are bytes of shape (images, height, width), and numbers of its classes.
    """

    images: Images
    labels: Labels

    def __init__(self, images: ArrayLike, labels: ArrayLike) -> None:
        vars(self).update(images=shaped_images(images), labels=shaped_labels(labels))
        if len(self.labels) != len(self.images):
            raise InputError(f"there are {len(self.images)} images but {len(self.labels)} labels")
        check_amount(len(self))

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, selection: slice | np.ndarray) -> "Split":
        return Split(self.images[selection], self.labels[selection])


@dataclass(frozen=True, init=False)
class Dataset:
    """Without a test split, a fifth of each class becomes one.

    Labels may be text or any numbers. With `classes`, whole numbers count into those names.
    """

    train: Split
    test: Split
    classes: tuple[str, ...]  # Their names, by their numbers on the chip.
    preparation: Preparation  # What has been done to the images.

    def __init__(
        self,
        train: Split,
        test: Split | None = None,
        classes: Sequence[str] = (),
        preparation: Preparation | None = None,
    ) -> None:
        given = [train] if test is None else [train, test]
        if not all(isinstance(it, Split) for it in given):
            raise InputError("a Dataset takes its images and labels as Split(images, labels)")
        names = tuple(map(class_name, classes)) or _classes_of(given)
        _check_names(names)
        labels = [
            _counted(it.labels, names) if classes else numbers(it.labels, names) for it in given
        ]
        images, preparation = _working_images(given, preparation or Preparation())
        splits = list(map(Split, images, labels))
        if test is None:
            splits, cuts = _made_splits(splits[0], names)
            preparation = replace(preparation, cuts=cuts)
        elif preparation.cuts and not (
            preparation.kind or _are_cut(splits, names, preparation.cuts)
        ):
            preparation = replace(preparation, cuts={})
        vars(self).update(train=splits[0], test=splits[1], classes=names, preparation=preparation)

    @property
    def shape(self) -> Shape:
        _, height, width = self.train.images.shape
        return Shape(height, width, len(self.classes))

    def summary(self) -> str:
        """What was made of the data, in a line."""
        said = f"{len(self.train):,} training and {self.test_summary()}"
        learned = set(np.unique(self.train.labels))
        unseen = [name for number, name in enumerate(self.classes) if number not in learned]
        lack = f"; no training images of {listed(unseen)}" if unseen else ""
        return f"{said}; {len(self.classes)} classes: {listed(self.classes)}{lack}"

    def test_summary(self) -> str:
        origin = " (held out of each class)" if self.preparation.cuts else ""
        return f"{len(self.test):,} test images{origin}, {self.preparation}"


def numbers(labels: np.ndarray, classes: Sequence[str]) -> Labels:
    """Each label's place among these names."""
    names, places = _names(labels)
    found = [find_class(name, classes) for name in names]
    if None in found:
        raise InputError(
            f"the data has the class {names[found.index(None)]}, "
            f"which is not among those of training: {listed(classes)}"
        )
    return np.array(found, np.uint8)[places]


def _counted(labels: np.ndarray, classes: Sequence[str]) -> Labels:
    if labels.dtype.kind not in "iuf":
        return numbers(labels, classes)
    if not np.isin(labels, range(len(classes))).all():
        raise InputError(f"labels must count the {len(classes)} classes, from 0")
    return labels.astype(np.uint8)


def _names(labels: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Of the distinct labels, and which of them each label is."""
    if labels.dtype == object:  # These need not be of one type, which sorting needs.
        labels = np.array([class_name(it) for it in labels])
    distinct, places = np.unique(labels, return_inverse=True)
    return [class_name(it) for it in distinct], places


def _classes_of(splits: Sequence[Split]) -> tuple[str, ...]:
    names = set(_names(splits[0].labels)[0])
    # A number that only the test split has is a rare class. Such a word is a slip of the pen.
    names |= set(filter(WHOLE_NUMBER.fullmatch, _names(splits[-1].labels)[0]))
    check_classes(len(names))
    return natural_order(names)


def _check_names(names: Sequence[str]) -> None:
    check_classes(len(names))
    if len(names) < 2:
        raise InputError(f"every label is {names[0]}; at least two classes are needed")
    for number, name in enumerate(names):
        if (twin := find_class(name, names[:number])) is not None:
            raise InputError(f"the classes {names[twin]} and {name} look like one; rename either")


def _working_images(
    splits: Sequence[Split], preparation: Preparation
) -> tuple[list[Images], Preparation]:
    given, test = splits[0].images.shape[1:3], splits[-1].images.shape[1:3]
    if given != test:
        raise InputError(
            f"training images are {spell_size(given)} but test images are {spell_size(test)}"
        )
    size = working_size(*given)
    check_amount(max(map(len, splits)), size[0] * size[1])
    if not preparation.sizes:
        preparation = replace(preparation, sizes=(size,), resized=size != given)
    elif preparation.sizes[-1] != size:
        preparation = replace(preparation, sizes=(*preparation.sizes, size))
    return [all_resized(it, size) for it in grey_bytes([it.images for it in splits])], preparation


def below_cuts(split: Split, names: Sequence[str], cuts: dict[str, int]) -> NDArray[np.bool_]:
    """Which of these images a made test split would take."""
    return image_keys(split.images) < np.array([cuts.get(it, 0) for it in names])[split.labels]


def _are_cut(splits: Sequence[Split], names: Sequence[str], cuts: dict[str, int]) -> bool:
    """False once a made split has been replaced by other images."""
    train, test = (below_cuts(it, names, cuts) for it in splits)
    return bool(test.all() and not train.any())


def _made_splits(split: Split, names: Sequence[str]) -> tuple[list[Split], dict[str, int]]:
    keys = image_keys(split.images)
    rest, held = choose_held(keys, split.labels, TEST_SHARE)
    rest = rest[np.argsort(keys[rest], kind="stable")]  # So that any order gives the same model.
    train, keys = split[rest], keys[rest]
    cuts = {names[int(n)]: int(keys[train.labels == n].min()) for n in np.unique(train.labels)}
    return [train, split[held]], cuts
