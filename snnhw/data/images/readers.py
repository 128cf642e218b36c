"""Choosing the reader for a file or a folder of images. No reading wins silently over another."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from snnhw.data.folders import ClassFiles, class_files, files_below, nearest_files, visible
from snnhw.data.found import Found, naming, short_names, split_of
from snnhw.data.images.folders import Sizing, read_pictures
from snnhw.data.images.idx import idx_sets, is_idx, read_idx_set
from snnhw.data.images.pictures import is_picture
from snnhw.data.images.tables import has_pixels, read_pixel_tables
from snnhw.data.listings import Listing, read_listing
from snnhw.data.numpy_files import is_numpy, names_its_arrays, numpy_sets, read_numpy_set
from snnhw.data.packed import unpacked_name
from snnhw.data.tables import is_table
from snnhw.spec.errors import InputError

ARCHIVES = (".zip", ".tar", ".tgz", ".7z", ".rar")
FORMATS = "a folder for each class, a CSV table, NumPy arrays or IDX files"


class FileSet(NamedTuple):
    """Files that together hold one data set."""

    paths: Sequence[Path]
    reader: Callable[[Sequence[Path]], Found]

    def read(self) -> Found:
        # EMNIST stores its images transposed, and nothing but the files' names tells.
        transposed = self.paths[0].name.lower().startswith("emnist-")
        return replace(self.reader(self.paths), transposed=transposed)


def read_file(path: Path, sizing: Sizing | None) -> Found:
    if is_idx(path.name):
        beside = [other for other in visible(path.parent) if is_idx(other.name) and other.is_file()]
        paths = next((paths for paths in idx_sets(beside) if path in paths), [path])
        return FileSet(paths, read_idx_set).read()
    if is_numpy(path.name):
        return read_numpy_set([path])
    if is_table(path.name):
        if listing := read_listing([path], path.parent, is_picture):
            return read_pictures(listing.class_files(), path.parent, sizing)
        return FileSet([path], read_pixel_tables).read()
    if _is_archive(path.name):
        raise InputError("it is an archive; unpack it, and give --data the folder")
    raise InputError(f"it is in no format that snnhw reads; give {FORMATS}")


def read_folder(folder: Path, sizing: Sizing | None) -> Found:
    folder = Path(os.path.normpath(folder))
    files = nearest_files(folder, _may_hold_data)
    has_pictures = any(files_below(folder, is_picture))
    tables = [path for path in files if is_table(path.name)]
    listing = read_listing(tables, folder, is_picture) if has_pictures else None
    tables = [path for path in tables if not (listing and path in listing.tables)]
    sets = _file_sets(files, tables, has_pictures)
    try:
        classes = class_files(folder, is_picture)
    except InputError:
        if not (listing or sets):
            raise
        classes = {}
    if (listing or sets) and max(map(len, classes.values()), default=0) < 2:
        classes = {}  # One folder of pictures is not a second reading.
    if listing:
        classes = _listed_or_sorted(listing, classes)
    if len(sets) + bool(classes) > 1:
        first, last = (os.path.relpath(sets[n].paths[0], folder) for n in (0, -1))
        raise InputError(
            f"it holds pictures in classes, and other data in {first}; give --data "
            f"{sets[0].paths[0]}, or move that out of the folder to use the pictures"
            if classes
            else f"it holds several data sets, such as {first} and {last}; "
            "give --data the file or the folder of the one that you mean"
        )
    if classes:
        return read_pictures(classes, folder, sizing)
    if sets:
        return sets[0].read()
    if has_pictures:
        raise InputError(
            "its pictures have no labels; put them in a folder for each class, "
            "or add a CSV table with the columns file and label"
        )
    if files:  # The reader of the largest says what is wrong with it.
        with naming((largest := max(files, key=os.path.getsize)).name):
            return read_file(largest, sizing)
    if archive := next(files_below(folder, _is_archive), None):
        raise InputError(f"it holds the archive {Path(archive).name}; unpack that first")
    raise InputError(f"it holds no data; give {FORMATS}")


def _is_archive(name: str) -> bool:
    return unpacked_name(name).endswith(ARCHIVES)


def _may_hold_data(name: str) -> bool:
    """A .txt file is read only if it is named, and Kaggle's sample answers are never data."""
    name = unpacked_name(name)
    is_data_table = is_table(name) and not name.endswith(".txt") and "submission" not in name
    return is_data_table or is_idx(name) or is_numpy(name)


def _file_sets(files: list[Path], tables: list[Path], has_pictures: bool) -> list[FileSet]:
    idx = idx_sets([path for path in files if is_idx(path.name)])
    arrays = numpy_sets([path for path in files if is_numpy(path.name)])
    # A damaged train.csv or test.csv must be reported, and not left out.
    pixel_tables = list(filter(has_pixels, tables))
    is_alone = bool(pixel_tables) or not (has_pictures or idx or arrays)
    splits = [path for path, name in short_names(tables).items() if is_alone and split_of(name)]
    table_sets = [splits] if splits else [[path] for path in pixel_tables]
    if has_pictures or idx or table_sets:  # Beside other data, unnamed arrays are something else.
        arrays = list(filter(names_its_arrays, arrays))
    return [
        *(FileSet(paths, read_idx_set) for paths in idx),
        *(FileSet(paths, read_numpy_set) for paths in arrays),
        *(FileSet(paths, read_pixel_tables) for paths in table_sets),
    ]


def _listed_or_sorted(listing: Listing, folders: dict[str, ClassFiles]) -> dict[str, ClassFiles]:
    """The classes by the table, or by the folders if the table only repeats them."""
    folder_labels = {
        os.path.normpath(path): name
        for classes in folders.values()
        for name, paths in classes.items()
        for path in paths
    }
    if not folders:
        return listing.class_files()
    if listing.agrees_with(folder_labels):
        is_divided = len(set(listing.splits.values())) > len(folders)
        return listing.class_files() if is_divided else folders
    if listing.named and folder_labels.keys() <= listing.labels.keys():
        return listing.class_files()
    raise InputError(
        f"its folders and {listing.tables[0].name} give the pictures different classes; give "
        f"--data {listing.tables[0]} to use the table, or move it out to use the folders"
    )
