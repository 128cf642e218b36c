"""Tables that list files and their labels, for any kind of file."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from snnhw.data.folders import ClassFiles, Wanted, files_below
from snnhw.data.found import naming, split_of
from snnhw.data.limits import check_amount
from snnhw.data.tables import Row, Table, open_table
from snnhw.spec.classes import class_name
from snnhw.spec.errors import InputError

FILE_COLUMN = re.compile(r"(^|[ _])(id|name)|file|path|image|img", re.IGNORECASE)
WIDEST = 64  # A table with more columns holds the samples themselves.


@dataclass(frozen=True)
class Listing:
    """What one or more tables say about each file, by its path."""

    tables: list[Path]
    labels: dict[str, str]
    splits: dict[str, str]
    named: bool  # The header calls a column the label. Otherwise the column may mean anything.

    def class_files(self) -> dict[str, ClassFiles]:
        parts: dict[str, ClassFiles] = {}
        for path, label in self.labels.items():
            parts.setdefault(self.splits[path], {}).setdefault(label, []).append(path)
        return parts

    def agrees_with(self, folder_labels: dict[str, str]) -> bool:
        """Whether it sorts the files into the same classes as their folders do, by any names."""
        pairs = {(label, folder_labels.get(path)) for path, label in self.labels.items()}
        labels, folders = map(set, zip(*pairs, strict=True))
        return None not in folders and len(pairs) == len(labels) == len(folders)


class _Files:
    """Finds the file that a cell means: a path, or a name with or without its ending."""

    def __init__(self, root: Path, wanted: Wanted) -> None:
        self.root, self.wanted = root, wanted

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in map(Path, files_below(self.root, self.wanted)):
            for name in (path.name, path.stem):
                paths[name.casefold()].append(str(path))
        return paths

    def matches(self, cell: str, table: Path) -> list[str]:
        cell = cell.strip().replace("\\", "/")
        for folder in (table.parent, table.parent / "..") if self.wanted(cell) else ():
            if os.access(folder / cell, os.F_OK):
                return [os.path.normpath(folder / cell)]
        # The paths may come from another computer. Then their last parts have to decide.
        *folders, name = cell.casefold().split("/")
        found = self.by_name.get(name, [])
        for depth, folder in enumerate(reversed(folders), 2):
            alike = [path for path in found if Path(path.casefold()).parts[-depth:][0] == folder]
            found = alike or (found if depth > 2 or len(found) == 1 else [])
        in_split = [path for path in found if self.split(path) == (split_of(table.name) or "train")]
        return list(map(os.path.normpath, in_split or found))

    def split(self, path: str) -> str | None:
        """The split that the file's folders stand for."""
        return split_of(os.path.relpath(Path(path).parent, self.root))


def read_listing(tables: Sequence[Path], root: Path, wanted: Wanted) -> Listing | None:
    """From those of the tables that list wanted files below `root`. None if no table does."""
    files, used, labels, splits, named = _Files(root, wanted), [], {}, {}, True
    for path in tables:
        if not _lists_files(path, files):
            continue
        with naming(path.name), open_table(path) as table:
            file_column = _file_column(table, path, files) or 0
            split_column = _split_column(table)
            if (label_column := _label_column(table, {file_column, split_column})) is None:
                continue  # Such as Kaggle's test.csv.
            used.append(path)
            named &= table.label_column is not None
            for row in table.rows:
                check_amount(len(labels))
                file, label = _one_file(row, file_column, path, files), row.label(label_column)
                stated = None if split_column is None else split_of(row.cells[split_column])
                split = stated or split_of(path.name) or files.split(file) or "train"
                if labels.setdefault(file, class_name(label)) != class_name(label):
                    raise InputError(f"line {row.line} gives {file} a second label")
                if splits.setdefault(file, split) != split:
                    raise InputError(f"line {row.line} puts {file} into a second split")
    return Listing(used, labels, splits, named) if labels else None


def _lists_files(path: Path, files: _Files) -> bool:
    try:
        with open_table(path) as table:
            return _file_column(table, path, files) is not None
    except InputError:  # Notes and logs lie beside data too.
        return False


def _file_column(table: Table, path: Path, files: _Files) -> int | None:
    """A column of file names, or else one of names without their endings."""
    columns = table.used_columns
    if len(columns) > WIDEST:
        return None
    for column in columns:
        if 2 * sum(map(files.wanted, table.column(column))) > len(table.first_rows):
            return column
    for column in columns:
        cells = table.column(column)
        if not (table.header and FILE_COLUMN.search(table.header[column])):
            continue
        if len(set(cells)) == len(cells) and all(files.matches(cell, path) for cell in cells):
            return column
    return None


def _split_column(table: Table) -> int | None:
    columns = (n for n in table.used_columns if n != table.label_column)
    return next((n for n in columns if all(map(_is_split_name, table.column(n)))), None)


def _is_split_name(cell: str) -> bool:
    return cell.isalpha() and split_of(cell) is not None


def _label_column(table: Table, taken: set[int | None]) -> int | None:
    if table.label_column is not None:
        return table.label_column
    others = [n for n in table.used_columns if n not in taken]
    # A column that differs in every row, such as an index or a time, holds no classes.
    repeating = [n for n in others if len(set(table.column(n))) < len(table.first_rows)]
    if len(repeating) > 1:
        names = [table.header[n] if table.header else f"column {n + 1}" for n in repeating]
        raise InputError(f"{names[0]} or {names[1]} may be the label; name one of them label")
    return next(iter(repeating or others), None)


def _one_file(row: Row, column: int, table: Path, files: _Files) -> str:
    found = files.matches(row.cells[column], table)
    if len(found) != 1:
        problem = f"may be {found[0]} or {found[1]}" if found else f"is not in {files.root}"
        raise InputError(f"line {row.line} names the file {row.cells[column]}, which {problem}")
    return found[0]
