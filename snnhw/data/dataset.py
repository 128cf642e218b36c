"""A data set in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snnhw.data.images.arrays import grey_bytes, is_square, shaped_images, signed_range
from snnhw.data.images.pictures import all_resized, working_size
from snnhw.data.labels import check_names, class_numbers, classes_of, numbers_by_name, shaped_labels
from snnhw.data.limits import check_amount
from snnhw.data.stratify import choose_held, image_keys
from snnhw.ir.arrays import Images, Labels
from snnhw.spec.classes import class_name, listed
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
    names: np.ndarray | None  # The file that each image came from, if they came from files.

    def __init__(
        self, images: ArrayLike, labels: ArrayLike, names: ArrayLike | None = None
    ) -> None:
        names = None if names is None else np.asarray(names, object)
        vars(self).update(images=shaped_images(images), labels=shaped_labels(labels), names=names)
        if len(self.labels) != len(self.images):
            raise InputError(f"there are {len(self.images)} images but {len(self.labels)} labels")
        if names is not None and names.shape != self.labels.shape:
            raise InputError(f"there are {len(self.images)} images but {names.size} names")
        check_amount(len(self))

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, selection: slice | np.ndarray) -> "Split":
        names = None if self.names is None else self.names[selection]
        return Split(self.images[selection], self.labels[selection], names)

    def followed_by(self, other: "Split") -> "Split":
        are_named = self.names is not None and other.names is not None
        names = np.r_[self.names, other.names] if are_named else None
        return Split(np.r_[self.images, other.images], np.r_[self.labels, other.labels], names)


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
        if not all(isinstance(split, Split) for split in given):
            raise InputError("a Dataset takes its images and labels as Split(images, labels)")
        names = tuple(map(class_name, classes)) or classes_of(train.labels, given[-1].labels)
        check_names(names)
        numbering = class_numbers if classes else numbers_by_name
        labels = [numbering(split.labels, names) for split in given]
        images, preparation = _working_images(given, preparation or Preparation())
        splits = list(map(Split, images, labels, (split.names for split in given)))
        thresholds = preparation.split_thresholds
        if test is None:
            splits, thresholds = _made_splits(splits[0], names)
        elif thresholds and not (preparation.kind or _follow_thresholds(splits, names, thresholds)):
            thresholds = {}
        preparation = replace(preparation, split_thresholds=thresholds)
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
        origin = " (held out of each class)" if self.preparation.split_thresholds else ""
        return f"{len(self.test):,} test images{origin}, {self.preparation}"

    def copied_test_images(self) -> int:
        """How many test images have exactly the pixels of a training image."""
        return int(np.isin(image_keys(self.test.images), image_keys(self.train.images)).sum())


def _working_images(
    splits: Sequence[Split], preparation: Preparation
) -> tuple[list[Images], Preparation]:
    given, test = splits[0].images.shape[1:3], splits[-1].images.shape[1:3]
    if given != test:
        raise InputError(
            f"training images are {spell_size(given)} but test images are {spell_size(test)}"
        )
    size = working_size(*given)
    if size != given and min(given) == 1 and is_square(max(given)):
        raise InputError(
            f"images of {spell_size(given)} may be lines or flattened squares; give squares their "
            f"height and width, or scale lines down to {spell_size(size)}"
        )
    check_amount(max(map(len, splits)), size[0] * size[1])
    if not preparation.sizes:
        preparation = replace(preparation, sizes=(size,), resized=size != given)
    elif preparation.sizes[-1] != size:
        preparation = replace(preparation, sizes=(*preparation.sizes, size))
    images = [split.images for split in splits]
    signed = preparation.pixel_range or signed_range(images)
    greys = [all_resized(part, size) for part in grey_bytes(images, signed)]
    return greys, replace(preparation, pixel_range=signed)


def held_out(split: Split, names: Sequence[str], thresholds: dict[str, int]) -> NDArray[np.bool_]:
    """Which of these images a test split that was made at these thresholds would take."""
    by_number = np.array([thresholds.get(name, 0) for name in names])
    return image_keys(split.images) < by_number[split.labels]


def _follow_thresholds(
    splits: Sequence[Split], names: Sequence[str], thresholds: dict[str, int]
) -> bool:
    """False once a made split has been replaced by other images."""
    train, test = (held_out(split, names, thresholds) for split in splits)
    return bool(test.all() and not train.any())


def _made_splits(split: Split, names: Sequence[str]) -> tuple[list[Split], dict[str, int]]:
    keys = image_keys(split.images)
    rest, held = choose_held(keys, split.labels, TEST_SHARE)
    rest = rest[np.argsort(keys[rest], kind="stable")]  # So that any order gives the same model.
    train, keys = split[rest], keys[rest]
    lowest = {names[int(n)]: int(keys[train.labels == n].min()) for n in np.unique(train.labels)}
    return [train, split[held]], lowest
