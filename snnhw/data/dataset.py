"""A data set in memory."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from snnhw.data.arrays import as_samples, joined
from snnhw.data.images.arrays import (
    grey_bytes,
    is_square,
    may_be_images,
    shaped_images,
    signed_range,
)
from snnhw.data.images.pictures import all_resized, working_size
from snnhw.data.labels import check_names, class_numbers, classes_of, numbers_by_name, shaped_labels
from snnhw.data.limits import check_amount
from snnhw.data.overlaps import overlap_spans
from snnhw.data.stratify import Keys, choose_held, choose_held_windows, sample_keys
from snnhw.ir.arrays import Images, Labels, Samples
from snnhw.spec.classes import class_name, listed
from snnhw.spec.errors import InputError
from snnhw.spec.kinds import InputKind
from snnhw.spec.network import Shape
from snnhw.spec.preparation import Preparation, spell_size

TEST_SHARE = 0.2


@dataclass(frozen=True, init=False)
class Split:
    """Samples of any kind, and a label for each. Samples of unequal length may come as a list.

    In a `Dataset` the labels are numbers of its classes.
    """

    images: Samples
    labels: Labels
    names: np.ndarray | None  # The file that each sample came from, if they came from files.
    # For each window of a recording: that recording's key, and the window's start and stop in it.
    spans: NDArray[np.int64] | None

    def __init__(
        self,
        images: ArrayLike | Sequence[ArrayLike],
        labels: ArrayLike,
        names: ArrayLike | None = None,
        spans: ArrayLike | None = None,
    ) -> None:
        names = None if names is None else np.asarray(names, object)
        spans = None if spans is None else np.asarray(spans, np.int64)
        vars(self).update(
            images=as_samples(images), labels=shaped_labels(labels), names=names, spans=spans
        )
        if len(self.labels) != len(self.images):
            raise InputError(f"there are {len(self.images)} samples but {len(self.labels)} labels")
        if names is not None and names.shape != self.labels.shape:
            raise InputError(f"there are {len(self.images)} samples but {names.size} names")
        check_amount(len(self))

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, selection: slice | np.ndarray) -> "Split":
        names, spans = (None if part is None else part[selection] for part in self._origins)
        return Split(self.images[selection], self.labels[selection], names, spans)

    def followed_by(self, other: "Split") -> "Split":
        names, spans = (
            None if first is None or second is None else np.r_[first, second]
            for first, second in zip(self._origins, other._origins, strict=True)
        )
        samples = joined([self.images, other.images])
        return Split(samples, np.r_[self.labels, other.labels], names, spans)

    @property
    def _origins(self) -> tuple[np.ndarray | None, np.ndarray | None]:
        return self.names, self.spans


@dataclass(frozen=True, init=False)
class Dataset:
    """Without a test split, a fifth of each class becomes one.

    Labels may be text or any numbers. With `classes`, whole numbers count into those names.
    Arrays stay as they are until a description says what kind of sample they hold.
    """

    train: Split
    test: Split
    classes: tuple[str, ...]  # Their names, by their numbers on the chip.
    preparation: Preparation  # What has been done to the samples.

    # No fields, so that a changed copy has neither.
    undivided = None  # The Split as it was given, unless the data was divided or is pictures.
    source = None  # The Path that `load_data` read, in case a description reads it differently.

    def __init__(
        self,
        train: Split,
        test: Split | None = None,
        classes: Sequence[str] = (),
        preparation: Preparation | None = None,
        *,
        pictures: bool = False,
    ) -> None:
        given = [train] if test is None else [train, test]
        if not all(isinstance(split, Split) for split in given):
            raise InputError("a Dataset takes its samples and labels as Split(samples, labels)")
        names = tuple(map(class_name, classes)) or classes_of(train.labels, given[-1].labels)
        check_names(names)
        numbering = class_numbers if classes else numbers_by_name
        splits = [replace(split, labels=numbering(split.labels, names)) for split in given]
        preparation = preparation or Preparation()
        if pictures or preparation.sizes:
            splits, preparation = _as_pictures(splits, names, preparation)
        vars(self).update(classes=names, preparation=preparation)
        if len(splits) == 1:
            vars(self).update(undivided=splits[0])
        else:
            vars(self).update(train=splits[0], test=splits[1])

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Split:
            """Data is divided on first use, as a description may cut it into windows before."""
            if name not in ("train", "test"):
                raise AttributeError(name)
            vars(self).update(zip(("train", "test"), _divided(self.undivided), strict=True))
            return vars(self)[name]

    def read_from(self, path: Path) -> "Dataset":
        vars(self).update(source=path.absolute())
        return self

    @property
    def given(self) -> list[Split]:
        """The training and the test split, or one split of everything if the test split is made."""
        if self.undivided is not None:
            return [self.undivided]
        if self.preparation.split_thresholds:
            return [self.test.followed_by(self.train)]
        return [self.train, self.test]

    @property
    def kind(self) -> InputKind:
        return self.preparation.sensor.kind if self.preparation.sensor else InputKind.IMAGE

    @property
    def noun(self) -> str:
        """What one sample is called. Generated data says so wherever it is shown."""
        plan = self.preparation.sensor
        return "synthetic " * bool(plan and plan.synthetic) + self.kind.noun

    @property
    def shape(self) -> Shape:
        size = self.train.images.shape[1:3]
        if (plan := self.preparation.sensor) and (plan.size or plan.rate):
            size = plan.size or (plan.rate or 1,)
        height, width = (1, 1, *size)[-2:]
        return Shape(height, width, len(self.classes))

    def summary(self) -> str:
        """What was made of the data, in a line."""
        said = f"{len(self.train):,} training and {self.test_summary()}"
        learned = set(np.unique(self.train.labels))
        unseen = [name for number, name in enumerate(self.classes) if number not in learned]
        lack = f"; no training {self.kind.noun}s of {listed(unseen)}" if unseen else ""
        return f"{said}; {len(self.classes)} classes: {listed(self.classes)}{lack}"

    def test_summary(self) -> str:
        plan = self.preparation.sensor
        is_made = self.preparation.split_thresholds or self.undivided or (plan and plan.held)
        origin = " (held out of each class)" if is_made else ""
        said = f"{len(self.test):,} test {self.kind.noun}s{origin}"
        if plan is None:
            return f"{said}, {self.preparation}".removesuffix(", ")
        size = self.kind.spell(*self.shape[:2]) + f" every {plan.hop}" * bool(plan.hop)
        return "; ".join([f"{said}, {'synthetic ' * plan.synthetic}{size}", *plan.remarks])

    def copied_test_images(self) -> int:
        """How many test samples have exactly the values of a training sample."""
        return int(np.isin(sample_keys(self.test.images), sample_keys(self.train.images)).sum())


def _as_pictures(
    splits: list[Split], names: Sequence[str], preparation: Preparation
) -> tuple[list[Split], Preparation]:
    """As grey bytes of shape (images, height, width), and divided."""
    images, preparation = _working_images([split.images for split in splits], preparation)
    splits = [replace(split, images=part) for split, part in zip(splits, images, strict=True)]
    thresholds = preparation.split_thresholds
    if len(splits) == 1:
        splits = _divided_by(splits[0], sample_keys(splits[0].images))
        labels, firsts = np.unique(splits[0].labels, return_index=True)
        lowest = sample_keys(splits[0].images[firsts])
        thresholds = {names[label]: int(key) for label, key in zip(labels, lowest, strict=True)}
    elif thresholds and not (preparation.kind or _follow_thresholds(splits, names, thresholds)):
        thresholds = {}
    return splits, replace(preparation, split_thresholds=thresholds)


def _working_images(
    splits: Sequence[Samples], preparation: Preparation
) -> tuple[list[Images], Preparation]:
    images = list(map(shaped_images, splits))
    given, test = images[0].shape[1:3], images[-1].shape[1:3]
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
    signed = preparation.pixel_range or signed_range(images)
    greys = [all_resized(part, size) for part in grey_bytes(images, signed)]
    return greys, replace(preparation, pixel_range=signed)


def held_out(split: Split, names: Sequence[str], thresholds: dict[str, int]) -> NDArray[np.bool_]:
    """Which of these images a test split that was made at these thresholds would take."""
    by_number = np.array([thresholds.get(name, 0) for name in names])
    return sample_keys(split.images) < by_number[split.labels]


def _follow_thresholds(
    splits: Sequence[Split], names: Sequence[str], thresholds: dict[str, int]
) -> bool:
    """False once a made split has been replaced by other images."""
    train, test = (held_out(split, names, thresholds) for split in splits)
    return bool(test.all() and not train.any())


def with_overlaps(split: Split) -> Split:
    """With spans, if its owner has cut it into overlapping windows."""
    return split if split.spans is not None else replace(split, spans=overlap_spans(split.images))


def _divided(split: Split) -> list[Split]:
    keys, split = sample_keys(split.images), with_overlaps(split)
    if split.spans is not None:
        places = choose_held_windows(split.spans, split.labels, TEST_SHARE)
        return [split[part[np.argsort(keys[part], kind="stable")]] for part in places]
    if may_be_images(split.images):
        # Then it must be divided as they would be, whichever description it meets.
        with suppress(InputError):
            as_images = sample_keys(_working_images([split.images], Preparation())[0][0])
            keys = as_images if len(np.unique(as_images)) == len(np.unique(keys)) else keys
    return _divided_by(split, keys)


def _divided_by(split: Split, keys: Keys) -> list[Split]:
    rest, held = choose_held(keys, split.labels, TEST_SHARE)
    rest = rest[np.argsort(keys[rest], kind="stable")]  # So that any order gives the same model.
    return [split[rest], split[held]]
