"""NumPy's files: one archive with Keras's keys, or a file for each array or for each class."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.npyio import NpzFile

from snnhw.data.arrays import as_samples, joined
from snnhw.data.dataset import Split
from snnhw.data.found import Found, choose_splits, naming, short_names, split_of
from snnhw.data.images.arrays import CHANNELS, shaped_images
from snnhw.data.limits import check_amount, check_classes, check_source
from snnhw.spec.errors import InputError
from snnhw.spec.files import not_as_input
from snnhw.spec.preparation import spell_size

# The words by which a key or a file's name says what an array holds.
ROLES = {"x": {"x", "images", "imgs", "signals", "features"}, "y": {"y", "labels", "targets"}}


class Stored(NamedTuple):
    """Where an array is."""

    path: Path
    key: str | None  # None in an .npy file.
    name: str


def is_numpy(name: str) -> bool:
    return name.lower().endswith((".npz", ".npy"))


def numpy_sets(paths: Sequence[Path]) -> list[list[Path]]:
    """The files of each data set: an archive with its own keys, or files of one array each."""
    archives, singles = [], []
    for path in paths:
        with naming(path.name), not_as_input():  # It may be an earlier model.
            keys = _keys(path)
        if len(keys) == 1:
            singles.append(path)
        elif any(_role(key or "") for key in keys):
            archives.append(path)
    # Such as train.npz and test.npz.
    splits = [split_of(name) for name in short_names(archives).values()]
    are_splits = None not in splits and len(set(splits)) == len(splits) > 1
    sets = [archives] if are_splits else [[path] for path in archives]
    return [*sets, singles] if len(singles) > 1 else sets


def read_array(path: Path) -> np.ndarray:
    """The only array in a file."""
    if len(arrays := _arrays([path])) != 1:
        raise InputError(f"it holds {len(arrays)} arrays, and one is needed")
    return _load(arrays[0])


def names_its_arrays(paths: Sequence[Path]) -> bool:
    """Whether keys or file names say which arrays are the samples and which the labels."""
    return {"x", "y"} <= {_role(array.name) for array in _arrays(paths)}


def read_numpy_set(paths: Sequence[Path], pictures: bool = True) -> Found:
    """Unless they are `pictures`, the arrays stay as they are."""
    arrays = _arrays(paths)
    if len(arrays) == 1:
        raise InputError(
            "it holds one array, and not samples with labels; save x_train and y_train in one "
            ".npz, or give --data a folder with a file for each array or for each class"
        )
    # In a folder with a file for each letter, x.npy and y.npy are two classes among many.
    roles = [_role(array.name) for array in arrays]
    if len(arrays) == len(paths) and ("y" not in roles or 2 * roles.count(None) > len(roles)):
        return _read_classes(arrays, pictures)
    parts: dict[str, dict[str, Stored]] = {}
    # A key such as x_train comes before one such as x_train_mean, which then is something else.
    exact = [array for array in arrays if len(_words(array.key or "")) == 1 and _role(array.name)]
    for array in exact or arrays:
        if role := _role(array.name):
            first = parts.setdefault(split_of(array.name) or "train", {}).setdefault(role, array)
            if first != array:
                raise InputError(f"it has both {first.name} and {array.name}; keep one")
    if not parts:
        keys = [array.name for array in arrays]
        held = "a model" if "header" in keys else f"the keys {', '.join(keys)}"
        raise InputError(f"it has {held}, not x_train and y_train")
    for split, roles in parts.items():
        for role in ROLES.keys() - roles.keys():
            raise InputError(f"it has {next(iter(roles.values())).name} but no {role}_{split}")
    return choose_splits(parts, partial(_read_pair, pictures=pictures))


def _words(name: str) -> list[str]:
    return [word for word in re.findall(r"[a-z0-9]+", name.lower()) if not split_of(word)]


def _role(name: str) -> str | None:
    words = _words(name)
    return next((role for role in ("y", "x") if ROLES[role].intersection(words)), None)


def _arrays(paths: Sequence[Path]) -> list[Stored]:
    arrays = []
    for path, name in short_names(paths).items():
        keys, stem = _keys(path), name[: -len(path.suffix)]
        for key in keys:
            own_name = stem if len(keys) == 1 else f"{stem}/{key}" if len(paths) > 1 else str(key)
            arrays.append(Stored(path, key if len(keys) > 1 else None, own_name))
    return arrays


def _read_pair(roles: dict[str, Stored], pictures: bool) -> Split:
    images, labels = _load(roles["x"]), _load(roles["y"])
    with naming(f"{roles['x'].name} and {roles['y'].name}"):
        return Split(shaped_images(images) if pictures else images, labels)


def _read_classes(arrays: Sequence[Stored], pictures: bool) -> Found:
    """Each file holds the samples of the class that it is named after."""
    parts: dict[str, dict[str, Stored]] = {}
    for array in arrays:
        folder, _, name = array.name.rpartition("/")
        if folder and not split_of(folder):
            raise InputError(
                f"{array.name} may be one image or a class; save the images as pictures, "
                "or put one array for each class into one folder"
            )
        parts.setdefault(split_of(folder) or "train", {})[name] = array
    if all(split_of(name) for classes in parts.values() for name in classes):
        raise InputError(f"it has {arrays[0].name} but no labels; name their file y_train.npy")
    check_classes(max(map(len, parts.values())))
    return choose_splits(parts, _join_images if pictures else _join_samples)


def _join_samples(classes: dict[str, Stored]) -> Split:
    groups = [as_samples(_load(stored)) for stored in classes.values()]
    return Split(joined(groups), np.repeat(list(classes), list(map(len, groups))))


def _join_images(classes: dict[str, Stored]) -> Split:
    groups, shapes, count = [], set(), 0
    for name, stored in classes.items():
        shapes.add((array := _load(stored)).shape)
        with naming(stored.path.name):
            groups.append(images := shaped_images(array))
            check_amount(count := count + len(images), images.shape[1] * images.shape[2])
        if images.shape[1:] != groups[0].shape[1:]:
            sizes = [spell_size(group.shape[1:]) for group in (images, groups[0])]
            raise InputError(f"the images of {name} are {sizes[0]}, and others are {sizes[1]}")
    if all(
        shape[1:] == shape[:1] or (len(shape) == 3 and shape[2] in CHANNELS) for shape in shapes
    ):
        raise InputError(
            f"an array of shape {min(shapes)} may be one image or a class of many; "
            "give each class's array the shape (images, height, width)"
        )
    return Split(np.concatenate(groups), np.repeat(list(classes), list(map(len, groups))))


@contextmanager
def _archive(path: Path) -> Iterator[NpzFile]:
    try:
        with path.open("rb") as file, NpzFile(file, allow_pickle=False) as archive:
            for member in archive.zip.infolist():  # type: ignore
                check_source(member.filename, member.file_size)
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"it is truncated, damaged or no .npz file: {error}") from None


def _keys(path: Path) -> Sequence[str | None]:
    if path.suffix.lower() == ".npy":
        return [None]
    with _archive(path) as archive:
        return archive.files


def _load(array: Stored) -> np.ndarray:
    try:
        if array.path.suffix.lower() == ".npy":
            check_source(array.name, array.path.stat().st_size)
            with array.path.open("rb") as file:
                return np.lib.format.read_array(file, allow_pickle=False)
        with _archive(array.path) as archive:
            return archive[array.key or archive.files[0]]
    except (ValueError, MemoryError) as error:
        if "allow_pickle" in str(error):
            raise InputError(
                f"{array.name} holds Python objects, which could run code when read; "
                "save numbers, or text with .astype(str)"
            ) from None
        raise InputError(f"{array.name} is damaged: {error}") from None
