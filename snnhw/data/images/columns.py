"""What the columns of a table are: pixels, the label, or neither."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from snnhw.data.found import split_of
from snnhw.data.images.arrays import is_square, square
from snnhw.data.tables import NUMBER, Cells, Row, Table
from snnhw.spec.errors import InputError
from snnhw.spec.preparation import Size

ROW_NAMES = re.compile(r"|unnamed: #|index|(.*[ _]|image|row)?id|file(_?name)?|path")
IN_A_CELL = re.compile(r"[^\s,;\[\]()]+")  # One of the values of a cell that lists them.
FEWEST_PIXELS = 3
ADVICE = "add a header row that names one column label"
# Unlike a corner pixel, labels take few values, and none of those nearly always.
FEW_VALUES, NEARLY_ALWAYS = 64, 0.8
ALIKE = 0.5  # Unlike a label, a pixel is correlated with the next by more than this.


@dataclass(frozen=True)
class Columns:
    pixels: list[int]  # A single column holds all of a row's pixels in one cell.
    label: int | None  # None if there is none, or if only the values can tell.
    size: Size

    @property
    def label_among_pixels(self) -> bool:
        return len(self.pixels) > self.size[0] * self.size[1]

    def pixel_cells(self, row: Row) -> Cells:
        if len(self.pixels) > 1:
            return [row.cells[column] for column in self.pixels]
        cells = IN_A_CELL.findall(row.cells[self.pixels[0]])
        if len(cells) != (count := self.size[0] * self.size[1]):
            raise InputError(f"line {row.line} has {len(cells)} pixels, and the first has {count}")
        return cells


def find_columns(table: Table) -> Columns:
    """Judged by the header, if there is one, and by the first rows."""
    used, header = table.used_columns, table.header
    for column in used:
        values = IN_A_CELL.findall(table.column(column)[0])
        if len(values) > FEWEST_PIXELS and all(map(NUMBER.fullmatch, values)):
            return Columns([column], _label(table, [column]), square(len(values)))
    if len(used) <= FEWEST_PIXELS:
        raise InputError("it has no rows with a label and either pixels or a picture's file name")
    if header is None:
        return _unnamed(used, table)
    patterns = list(map(_pattern, header))
    usual, count = Counter(filter(None, patterns)).most_common(1)[0]
    if "#" not in usual or count < FEWEST_PIXELS:
        raise InputError("no columns are named as pixels; name them pixel0, pixel1 and so on")
    places = {
        n: tuple(map(int, re.findall(r"\d+", header[n])))
        for n, pattern in enumerate(patterns)
        if pattern == usual
    }
    others = [n for n in used if n not in places and not ROW_NAMES.fullmatch(patterns[n])]
    if twins := [n for n in others if patterns.count(patterns[n]) >= count]:
        raise InputError(
            f"{header[min(places)]} and {header[twins[0]]} each begin a set of pixels; "
            "keep one set, of grey values"
        )
    if len(set(places.values())) < len(places):
        if others:
            raise InputError("two columns of pixels have the same name")
        return _unnamed(list(places), table)
    pixels = sorted(places, key=places.__getitem__)
    label = _label(table, pixels)
    if usual.count("#") == 2:
        height, width = (len(set(numbers)) for numbers in zip(*places.values(), strict=True))
        if height * width != len(pixels):
            raise InputError(f"it has {len(pixels)} columns for {height}x{width} pixels")
        return Columns(pixels, label, (height, width))
    return _unnamed(pixels, table) if label is None else Columns(pixels, label, square(len(pixels)))


def _label(table: Table, pixels: list[int]) -> int | None:
    """The column that is named as the label, or else the only one that can be it."""
    if table.label_column is not None:
        return table.label_column
    others = sorted(set(table.used_columns) - set(pixels))
    names = {n: table.header[n] if table.header else f"column {n + 1}" for n in others}
    others = [n for n in others if not ROW_NAMES.fullmatch(_pattern(names[n]))]
    others = [n for n in others if not all(map(split_of, table.column(n)))] or others
    if len(others) > 1:
        raise InputError(
            f"{names[others[0]]} or {names[others[1]]} may be the label; name it label"
        )
    return next(iter(others), None)


def label_end(values: np.ndarray) -> int:
    """0 or -1: whether the first or the last of these columns is the label."""
    counts = {
        end: np.unique(values[:, end], return_counts=True)[1]
        for end in (0, -1)
        if np.ptp(values[:, end]) and not (values[:, end] % 1).any()
    }
    ends = list(counts)
    if len(ends) == 2:
        few = min(FEW_VALUES, len(values) / 3)
        ends = [
            end
            for end, tally in counts.items()
            if len(tally) <= few
            and tally.max() < NEARLY_ALWAYS * len(values)
            and _likeness(values, end) <= max(ALIKE, _likeness(values, -1 - end))
        ]
    if len(ends) != 1:
        raise InputError(f"the label may be the first column or the last; {ADVICE}")
    return ends[0]


def _likeness(values: np.ndarray, end: int) -> float:
    """Of the first or the last column to its neighbour."""
    pair = values[:, -2:] if end else values[:, :2]
    return float(np.corrcoef(pair.T)[0, 1]) if np.ptp(pair, axis=0).all() else 0


def _unnamed(columns: list[int], table: Table) -> Columns:
    if is_square(len(columns)):
        return Columns(columns, None, square(len(columns)))
    if not is_square(len(columns) - 1):
        raise InputError(
            f"its {len(columns):,} columns are not a label and a square image; {ADVICE}, "
            "and the pixels by row and column: 1x1, 1x2 and so on"
        )
    size = square(len(columns) - 1)
    for end in (columns[0], columns[-1]):
        if 2 * sum(not NUMBER.fullmatch(cell) for cell in table.column(end)) > len(
            table.first_rows
        ):
            return Columns([column for column in columns if column != end], end, size)
    return Columns(columns, None, size)


def _pattern(name: str) -> str:
    """The same for pixel0 and Pixel783."""
    return re.sub(r"\d+", "#", name.lower().strip().removeprefix("#").strip())
