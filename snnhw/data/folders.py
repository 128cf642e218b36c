"""Finding the splits and the class folders below a folder, for any kind of file."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from snnhw.data.found import by_split, split_of
from snnhw.spec.errors import InputError

Wanted = Callable[[str], bool]  # Says by a file's name whether it is of the kind that is sought.
ClassFiles = dict[str, list[str]]  # The paths of each class's files.

OWN_REPORT = "report.html"  # A folder with this file holds results, and no data.
TEST_NAMES = ("test", "testing")
LITTER = (".", "__MACOSX", "@eaDir")


def visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith(LITTER))


def files_below(folder: Path | str, wanted: Wanted) -> Iterator[str]:
    """At any depth. They are text, because a million Paths take a gigabyte."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(LITTER):
                continue
            if not entry.is_dir():
                if wanted(entry.name):
                    yield entry.path
            elif not Path(entry.path, OWN_REPORT).exists():
                yield from files_below(entry.path, wanted)


def nearest_files(folder: Path, wanted: Wanted) -> list[Path]:
    """The wanted files that lie least deep, so that wrapper folders make no difference."""
    paths = sorted(map(Path, files_below(folder, wanted)))
    depth = min((len(path.parts) for path in paths), default=0)
    return [path for path in paths if len(path.parts) == depth]


def class_files(folder: Path, wanted: Wanted) -> dict[str, ClassFiles]:
    """The classes of each split, from a folder for each class. Undivided data is all "train"."""
    inside = _subfolders(folder, wanted)
    # A folder of trains, beside cars and ships, has files in it and no class folders.
    splits = by_split(path for path in inside if split_of(path.name) and _subfolders(path, wanted))
    others = [path.name for path in inside if not split_of(path.name)]
    if len(splits) == 1 and others:
        raise InputError(
            f"{next(iter(splits.values())).name} looks like a split, but {others[0]} like a class; "
            "move or rename either"
        )
    if splits:
        return {split: _classes(path, wanted) for split, path in splits.items()}
    if len(inside) > 1 and not others:
        raise InputError(f"the files in {inside[0].name} are not in a folder for each class")
    if unlabelled := [path.name for path in inside if others and path.name.lower() in TEST_NAMES]:
        raise InputError(f"{unlabelled[0]} may be a class or a split; move or rename it")
    if _is_wrapper(inside, wanted):
        return class_files(inside[0], wanted)
    return {"train": _classes(folder, wanted)} if inside else {}


def _subfolders(folder: Path, wanted: Wanted) -> list[Path]:
    inside = (path for path in visible(folder) if path.is_dir())
    return [
        path
        for path in inside
        if not (path / OWN_REPORT).exists() and any(files_below(path, wanted))
    ]


def _is_wrapper(inside: list[Path], wanted: Wanted) -> bool:
    """Unpacking an archive leaves one folder around the others."""
    return len(inside) == 1 and bool(_subfolders(inside[0], wanted))


def _classes(folder: Path, wanted: Wanted) -> ClassFiles:
    inside = _subfolders(folder, wanted)
    if _is_wrapper(inside, wanted):
        return _classes(inside[0], wanted)
    return {path.name: sorted(files_below(path, wanted)) for path in inside}
