"""What a reader finds, and the words by which people name their splits."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from snnhw.data.dataset import Dataset, Split
from snnhw.data.images.arrays import shaped_images
from snnhw.spec.errors import InputError

T = TypeVar("T")

SPLIT_WORDS = {
    "train": "train(ing)?",
    "test": "test(ing)?|t10k",
    "validation": "val(id(ation)?)?",
}


@dataclass(frozen=True)
class Found:
    """The data as it is stored. Data that is not divided is all in `train`."""

    train: Split
    test: Split | None = None
    resized: bool = False
    transposed: bool = False  # Its format stores each image column by column.

    @property
    def splits(self) -> list[Split]:
        return [self.train] if self.test is None else [self.train, self.test]

    def upright(self) -> "Found":
        if not self.transposed:
            return self
        train, *test = (
            replace(split, images=shaped_images(split.images).swapaxes(1, 2))
            for split in self.splits
        )
        return Found(train, test[0] if test else None)


@contextmanager
def naming(source: str | Path | Dataset) -> Iterator[None]:
    """Errors say which file or folder they are about."""
    try:
        yield
    except InputError as error:
        if isinstance(source, Dataset):
            raise
        cause = str(error).removeprefix(f"{Path(source).name}: ")
        error.args = (f"{source}: {cause}",)
        raise


def split_of(name: str) -> str | None:
    """Which split a name such as Training, seg_test or mnist_train.csv stands for."""
    for split, word in SPLIT_WORDS.items():
        if re.search(rf"(?<![a-z])({word})(set|data|labels|images)?(?![a-z])", name.lower()):
            return split
    return None


def short_names(paths: Sequence[Path]) -> dict[Path, str]:
    """Each path without the folders that all of them share. They are equally deep."""
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    differing = (depth for depth, names in enumerate(levels) if len(set(names)) > 1)
    shared = next(differing, -1)
    return {path: "/".join(path.parts[shared:]) for path in paths}


def by_split(paths: Iterable[Path]) -> dict[str, Path]:
    """Those whose names, or whose own folders, stand for a split."""
    names = short_names(list(paths))
    found: dict[str, Path] = {}
    for path, name in names.items():
        if (split := split_of(name)) and found.setdefault(split, path) != path:
            raise InputError(
                f"{names[found[split]]} and {name} are both a {split} split; "
                "give --data the one that you mean"
            )
    return found


def choose_splits(parts: dict[str, T], read: Callable[[T], Split | None]) -> Found:
    """Validation data is the test split if there is no other. `read` gives None without labels."""
    if len(parts) > 1 and "train" not in parts:
        raise InputError("it has test and validation splits, but none for training")
    splits = (read(parts[name]) for name in SPLIT_WORDS if name in parts)
    if (train := next(splits)) is None:
        raise InputError("its training samples have no labels")
    return Found(train, next(filter(None, splits), None))
