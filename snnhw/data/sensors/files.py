"""Finding a sensor's files, with the split of each, and its class if a folder gives that."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from snnhw.data.events import SUFFIXES
from snnhw.data.folders import Wanted, class_files, files_below
from snnhw.data.found import naming, split_of
from snnhw.data.limits import check_amount, check_classes
from snnhw.data.packed import unpacked_name
from snnhw.data.sensors.columns import named_label
from snnhw.data.tables import is_table, open_table
from snnhw.spec.classes import natural_order
from snnhw.spec.errors import InputError


class File(NamedTuple):
    path: Path
    label: str | None  # None if the labels are in the file.


def is_csv(name: str) -> bool:
    """A .txt file is read only if it is named, and Kaggle's sample answers are never data."""
    name = unpacked_name(name)
    return is_table(name) and not name.endswith(".txt") and "submission" not in name


def is_sound(name: str) -> bool:
    return name.lower().endswith((".wav", ".wave", ".flac", ".ogg", ".aiff", ".aif", ".mp3"))


def is_npy(name: str) -> bool:
    return name.lower().endswith(".npy")


def is_event_file(name: str) -> bool:
    return name.lower().endswith(SUFFIXES) and not is_npy(name)


def npy_classes(folder: Path) -> list[Path]:
    """The .npy files, if each is one recording in the folder of its class."""
    try:
        parts = class_files(folder, is_npy) if folder.is_dir() else {}
    except InputError:
        return []
    classes = [paths for part in parts.values() if len(part) > 1 for paths in part.values()]
    return [Path(path) for paths in classes for path in paths]


def labelled_files(path: Path, wanted: Wanted, by_rows: bool = False) -> dict[str, list[File]]:
    """The files of each split. With `by_rows` they are tables, which may hold their own labels."""
    if path.is_file():
        if by_rows:
            return {"train": [File(path, None)]}
        raise InputError("it is one file without a label; give a folder with one for each class")
    paths = _usual_depth(map(Path, natural_order(files_below(path, wanted))))
    check_amount(len(paths))
    if by_rows and _names_its_labels(paths[0]):
        return _by_split(paths, path)
    try:
        parts = class_files(path, wanted)
    except InputError:
        if not by_rows:
            raise
        parts = {}
    if parts and (not by_rows or max(map(len, parts.values())) > 1):
        check_classes(max(map(len, parts.values())))
        return {
            split: [File(Path(file), name) for name, files in classes.items() for file in files]
            for split, classes in parts.items()
        }
    if by_rows:
        return _by_split(paths, path)
    raise InputError("its files have no labels; put them in a folder for each class")


def relative_name(file: Path, root: Path) -> str:
    return file.name if file == root else os.path.relpath(file, root)


def _usual_depth(paths: Iterable[Path]) -> list[Path]:
    """A list of the recordings or a summary may lie above them."""
    paths = list(paths)
    depths = Counter(len(path.parts) for path in paths)
    usual = max(depths, key=lambda depth: (depths[depth], depth))
    return [path for path in paths if len(path.parts) >= usual]


def _names_its_labels(path: Path) -> bool:
    with naming(path.name), open_table(path, sparse=True) as table:
        return named_label(table.header or ()) is not None


def _by_split(paths: list[Path], root: Path) -> dict[str, list[File]]:
    """By the names of their folders, or else by their own."""
    shared = os.path.commonpath([path.parent for path in paths]) or root
    parts: dict[str | None, list[File]] = {}
    for path in paths:
        split = next(filter(None, map(split_of, path.relative_to(shared).parts)), None)
        parts.setdefault(split, []).append(File(path, None))
    named = {split: files for split, files in parts.items() if split}
    if None in parts:
        named["train"] = named.get("train", []) + parts[None]
    return named
