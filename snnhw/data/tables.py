"""CSV files as people save them, whatever their columns mean.

A table may be compressed, in any of Excel's encodings, with any usual separator, and with titles,
margins and empty rows. Its rows are read as they are needed.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import charset_normalizer
import numpy as np

from snnhw.data import limits
from snnhw.data.packed import unpacked, unpacked_name
from snnhw.spec.errors import InputError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # The first in which a file is valid is taken.
SEPARATORS = "\t;|, "  # A comma comes late, as it may be a decimal one.
FIRST_ROWS = 50  # These show the table's form.
LONGEST_CELL = 2**24  # One cell may hold a whole sample.
LABEL_NAMES = ("label", "labels", "class", "target", "y", "category", "digit")
NUMBER = re.compile(r"\s*[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?\s*", re.IGNORECASE)

Cells = list[str]


class Row(NamedTuple):
    line: int  # Its number in the file, for messages.
    cells: Cells

    def label(self, column: int) -> str:
        if not self.cells[column].strip():
            raise InputError(f"line {self.line} has no label")
        return self.cells[column]


@dataclass(frozen=True)
class Table:
    header: Cells | None
    first_rows: list[Row]  # To judge the columns by.
    rows: Iterator[Row]  # All of them, from the first. Each has a cell for every column.
    encoding: str
    separator: str

    def column(self, number: int) -> Cells:
        """Its cells in the first rows."""
        return [row.cells[number].strip() for row in self.first_rows]

    @property
    def used_columns(self) -> list[int]:
        return [n for n in range(len(self.first_rows[0].cells)) if any(self.column(n))]

    @property
    def label_column(self) -> int | None:
        """The column that the header names as the label."""
        names = [name.lower().strip(" #") for name in self.header or ()]
        return next((names.index(name) for name in LABEL_NAMES if name in names), None)


def is_table(name: str) -> bool:
    return unpacked_name(name).endswith((".csv", ".tsv", ".txt"))


@contextmanager
def open_table(path: Path, sparse: bool = False) -> Iterator[Table]:
    """A `sparse` table is a sensor's: any number of cells at the end of a row may be missing."""
    csv.field_size_limit(LONGEST_CELL)
    with unpacked(path) as file:
        file.seek(limits.MAX_SOURCE_BYTES)
        if file.read(1):
            raise InputError("it is past the limit of 4 GiB")
        file.seek(0)
        encoding = _encoding(file.read())
        file.seek(0)
        try:
            text = io.TextIOWrapper(file, encoding, newline="")  # type: ignore
            start = list(islice(text, 4 * FIRST_ROWS))
            separator = _separator(start)
            yield Table(*_parts(_rows(chain(start, text), separator), sparse), encoding, separator)
        except (csv.Error, UnicodeError) as error:
            raise InputError(f"it is not a CSV table: {error}") from None


def as_numbers(rows: Sequence[Row], meaning: str) -> np.ndarray:
    """Rows of equal length as floats. `meaning` says what a cell should be, for the message."""
    values = np.empty((len(rows), len(rows[0].cells)), np.float32)
    for target, row in zip(values, rows, strict=True):
        if len(row.cells) != len(target):
            raise InputError(f"line {row.line} has {len(row.cells)} values, not {len(target)}")
        try:
            target[:] = np.fromiter(map(_number, row.cells), float, len(target))
        except ValueError as error:
            raise InputError(f'line {row.line} has "{error}" in place of {meaning}') from None
    return values


@lru_cache(maxsize=4096)  # Pixels take few values, and looking one up is quicker than parsing it.
def _number(cell: str) -> float:
    if NUMBER.fullmatch(cell) and abs(value := float(cell.replace(",", "."))) < 1e30:
        return value
    raise ValueError(cell[:40])


def _encoding(content: bytes) -> str:
    readings = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=np.inf)
    if not readings:
        raise InputError('it is not text in UTF-8, UTF-16 or Windows-1252; save it as "CSV UTF-8"')
    encoding = min((reading.encoding for reading in readings), key=ENCODINGS.index)
    return "utf_8_sig" if encoding == "utf_8" else encoding


def _rows(lines: Iterator[str], separator: str) -> Iterator[Row]:
    """Those that are not empty, without empty cells at their ends."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield Row(reader.line_num, cells)


def _separator(lines: list[str]) -> str:
    """The first that divides most of the text."""
    unquoted = [re.sub(r'"[^"]*"', "x", line) for line in lines]
    for separator in SEPARATORS:
        if 2 * sum(len(line) for line in unquoted if separator in line) > sum(map(len, unquoted)):
            return separator
    return ","


def _parts(rows: Iterator[Row], sparse: bool) -> tuple[Cells | None, list[Row], Iterator[Row]]:
    """The header, the first rows and all rows."""
    start = list(islice(rows, FIRST_ROWS))
    if not start:
        raise InputError("it has no rows")
    cells_by_width: Counter[int] = Counter()
    for row in start:
        cells_by_width[len(row.cells)] += len(row.cells)
    usual_width = cells_by_width.most_common(1)[0][0]
    # The rows before the first that is mostly filled are titles.
    filled = (n for n, row in enumerate(start) if 2 * sum(map(bool, row.cells)) > usual_width)
    start = start[next(filled, 0) :]
    first = start[0].cells
    header = first if _is_header(first, start[-1].cells) else None
    if sparse and all(map(NUMBER.fullmatch, first)):  # Readings may begin with 0,0,1.
        header = first if first[:3] == ["0", "1", "2"] and header else None
    width = max(len(row.cells) for row in start) if sparse else len(first)
    body = (_filled(row, width, sparse) for row in chain(start, rows) if row.cells != header)
    if not (first_rows := list(islice(body, FIRST_ROWS))):
        raise InputError("it has a header but no rows")
    return header, first_rows, chain(first_rows, body)


def _is_header(cells: Cells, later: Cells) -> bool:
    if cells is not later and any(map(_is_alike, cells, later)):
        return False
    cells = [cell.strip() for cell in cells if cell.strip()]
    numbers = [cell for cell in cells if NUMBER.fullmatch(cell)]
    if 2 * len(numbers) < len(cells):
        return True
    # Columns that are only counted. Joining tables in pandas gives the label a 0 of its own.
    counted = [number for number in numbers if number != "0"]
    return len(numbers) - len(counted) <= 2 and counted == [str(n + 1) for n in range(len(counted))]


def _is_alike(cell: str, later: str) -> bool:
    """Whether both are file names or lists of numbers, which no column's name is."""
    patterns = r".+\.[a-z]{3,4}", r"\[?([-\d.e]+[ ,]+){3}.*"
    return any(
        re.fullmatch(pattern, cell, re.I) and re.fullmatch(pattern, later, re.I)
        for pattern in patterns
    )


def _filled(row: Row, width: int, sparse: bool) -> Row:
    """One empty cell at the end is a missing value. More or fewer cells are a fault."""
    if not (1 if sparse else width - 1) <= len(row.cells) <= width:
        raise InputError(
            f"line {row.line} has {len(row.cells)} cells, and the first row has {width}"
        )
    return Row(row.line, row.cells + [""] * (width - len(row.cells)))
