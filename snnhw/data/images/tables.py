"""Tables with a row for each image, as Kaggle, pandas and spreadsheets save them."""

import math
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from snnhw.data.dataset import Split
from snnhw.data.found import Found, by_split, choose_splits, naming
from snnhw.data.images.columns import ADVICE, find_columns, label_end
from snnhw.data.limits import check_amount
from snnhw.data.tables import Row, Table, as_numbers, open_table
from snnhw.spec.errors import InputError

CHUNK_ROWS = 256
FEWEST_PIXELS = 16  # A smaller table beside other data is a log or a list.


def has_pixels(path: Path) -> bool:
    try:
        with open_table(path) as table:
            return math.prod(find_columns(table).size) >= FEWEST_PIXELS
    except InputError:
        return False


def read_pixel_tables(paths: Sequence[Path]) -> Found:
    """One table, or one for each split. A test table without labels, like Kaggle's, is ignored."""

    def read(path: Path) -> Split | None:
        with naming(path.name), open_table(path) as table:
            split = _read_split(table)
            if split is None and len(paths) == 1:
                raise InputError(f"it has pixels but no labels; {ADVICE}")
            return split

    return choose_splits(by_split(paths) if len(paths) > 1 else {"train": paths[0]}, read)


def _read_split(table: Table) -> Split | None:
    columns = find_columns(table)
    if columns.label is None and not columns.label_among_pixels:
        return None
    # While only the values can tell which end is the label, both are kept as they are written.
    places = (columns.pixels[0], columns.pixels[-1]) if columns.label is None else (columns.label,)
    chunks, labels, count = [], [[] for _ in places], 0
    while chunk := list(islice(table.rows, CHUNK_ROWS)):
        check_amount(count := count + len(chunk), math.prod(columns.size))
        chunks.append(_compact([Row(row.line, columns.pixel_cells(row)) for row in chunk]))
        for candidates, place in zip(labels, places, strict=True):
            candidates += [row.label(place) for row in chunk]
    values, end = np.concatenate(chunks), 0
    if columns.label is None:
        end = label_end(values)
        values = values[:, :-1] if end else values[:, 1:]
    return Split(values.reshape(-1, *columns.size), labels[end])


def _compact(rows: list[Row]) -> np.ndarray:
    """As bytes if they are plainly that, to take a quarter of the memory."""
    values = as_numbers(rows, "a pixel's value")
    are_bytes = values.min() >= 0 and 1 < values.max() <= 255 and (values == values.round()).all()
    return values.astype(np.uint8) if are_bytes else values
