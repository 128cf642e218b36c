"""A CSV file as a pandas frame, and its columns as numbers, times or words.

The frame's index holds the numbers of the lines. Without a header, the columns are counted.
"""

import io
import re
import unicodedata
import warnings
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from snnhw.data.packed import unpacked
from snnhw.data.tables import FIRST_ROWS, NUMBER, Table, open_table
from snnhw.ir.arrays import Reals
from snnhw.spec.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame as Frame
else:
    Frame = Any  # pandas is imported when a table is read.

Column = Any  # A pandas Series.
Name = str | int

EMPTY = ["", "nan", "NaN", "#N/A"]
MISSING = {"", "nan", "na", "n/a", "null", "none", "nil", "missing", "?", "-", "--", "."}
# Also amounts such as $1,200 and 12%, which must be refused and not taken for words.
AMOUNT = re.compile(r"[-+\u2212(]?[$€£]?\s*[\d.,'\s]*\d\.?(e[-+]?\d+)?\s*[%$€£)]?-?|[-+]?inf")
UNIT = re.compile(r" ?[a-zµ°/²]{1,5}$")
FEW_WORDS = 8  # So few, such as 1st and 2nd, are words even if they look like 3kg.
THOUSANDS = re.compile(r"\s*[-+]?[1-9]\d{0,2},\d{3}\s*")
JUDGED_CELLS = 1000


def read_frame(path: Path, most_rows: int | None = None) -> Frame:
    """Without empty rows, repeated headers, and columns that have neither a name nor a value."""
    import pandas as pd

    with open_table(path, sparse=True) as table:
        first = table.first_rows[_has_units(table)]
    with unpacked(path) as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.ParserWarning)  # Of empty cells past the last.
        text = io.TextIOWrapper(file, table.encoding, newline="")  # type: ignore
        for _ in islice(text, first.line - 1 - "".join(first.cells).count("\n")):
            pass
        try:
            frame = pd.read_csv(
                text,
                sep=table.separator,
                decimal=_decimal_mark(table),
                names=range(len(first.cells) + 1),  # One more, to find rows that are too long.
                index_col=False,
                nrows=most_rows,
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=EMPTY,
                low_memory=False,
            )
        except ValueError as error:
            cause = re.sub(r"(?<=line )\d+", lambda n: str(int(n[0]) + first.line - 1), str(error))
            raise InputError(
                f"it is not a CSV table: {cause.rpartition('error: ')[2].strip()}"
            ) from None
    frame.index += first.line
    return _named(frame.dropna(how="all"), table.header)


def is_text(column: Column) -> bool:
    """Whether most of its cells are words."""
    if column.dtype.kind in "iuf":
        return False
    cells = words(column.dropna().iloc[:: max(len(column) // JUDGED_CELLS, 1)])
    cells = [cell for cell in cells if cell not in MISSING]
    are_many = len(set(cells)) > FEW_WORDS
    amounts = [cell for cell in cells if AMOUNT.fullmatch(UNIT.sub("", cell) if are_many else cell)]
    return 2 * len(amounts) < len(cells)


def distinct_count(column: Column) -> int:
    return column.nunique()


def words(column: Column) -> np.ndarray:
    """In lower case. A missing one is empty."""
    codes, distinct = column.factorize()
    return np.array(
        [
            *(
                unicodedata.normalize("NFC", " ".join(str(word).lower().split()))
                for word in distinct
            ),
            "",
        ],
        object,
    )[codes]


def numbers(column: Column) -> Reals:
    """A missing one is NaN."""
    import pandas as pd

    if column.dtype.kind in "iuf":
        values = column.to_numpy(float)
    else:
        cells = pd.Series(words(column)).str.replace("\u2212", "-")
        if cells.str.contains(",").any() and _has_decimal_commas(cells.head(JUDGED_CELLS).tolist()):
            cells = cells.str.replace(",", ".")
        values = np.asarray(pd.to_numeric(cells, errors="coerce"), float)
        _refuse(column, np.isnan(values) & ~cells.isin(MISSING).to_numpy(), "a plain number")
    return np.where(np.isinf(values), np.nan, values)


def times(column: Column) -> Reals:
    """Numbers as they are, and dates or times of day as seconds from the first."""
    import pandas as pd

    if not is_text(column):
        return numbers(column)
    form = "ISO8601" if re.match(r"\d{4}-", str(column.dropna().iloc[0])) else None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # Of which format pandas takes.
        stamps = pd.to_datetime(column, format=form, errors="coerce", utc=True)
    seconds = (stamps - stamps.min()).dt.total_seconds().to_numpy(float)
    _refuse(column, np.isnan(seconds) & column.notna().to_numpy(), "a time")
    return seconds


def spell_column(name: Name) -> str:
    return f"column {name + 1 if isinstance(name, int) else name}"


def _refuse(column: Column, wrong: np.ndarray, meaning: str) -> None:
    if wrong.any():
        line, cell = column.index[wrong.argmax()], str(column.iloc[wrong.argmax()])
        raise InputError(
            f'line {line} has "{cell[:40]}" in {spell_column(column.name)}, in place of {meaning}'
        )


def _has_units(table: Table) -> bool:
    """Loggers write a row of units below the header."""
    if not table.header or len(table.first_rows) < 2:
        return False
    first, second = (row.cells for row in table.first_rows[:2])
    above = [cell for cell, below in zip(first, second, strict=True) if NUMBER.fullmatch(below)]
    has_word = any(cell.strip().lower() not in MISSING for cell in above)
    return has_word and not any(re.match(r"\W*\d", cell) for cell in first)


def _decimal_mark(table: Table) -> str:
    cells = [cell for row in table.first_rows[:FIRST_ROWS] for cell in row.cells]
    has_commas = any("," in cell and NUMBER.fullmatch(cell) for cell in cells)
    return "," if table.separator != "," and has_commas and _has_decimal_commas(cells) else "."


def _has_decimal_commas(cells: list[str]) -> bool:
    """1,234 alone may be a thousand, and no table has both decimal marks."""
    found = [cell for cell in cells if NUMBER.fullmatch(cell)]
    is_sure = any("," in cell and not THOUSANDS.fullmatch(cell) for cell in found)
    return is_sure and not any("." in cell for cell in found)


def _named(frame: Frame, header: list[str] | None) -> Frame:
    names = [" ".join(name.strip("# ").split()) for name in header or ()]
    width = len(names) or frame.shape[1] - 1
    if (extra := frame.iloc[:, width:].notna().any(axis=1).to_numpy()).any():
        raise InputError(f"line {frame.index[extra.argmax()]} has more than {width} cells")
    frame = frame.iloc[:, :width]
    if header and frame[width - 1].dtype.kind not in "iuf":
        frame = frame.loc[frame[width - 1] != header[-1]] if _repeats(frame, header) else frame
    used = [n for n in range(width) if (names and names[n]) or frame[n].notna().to_numpy().any()]
    if all(map(NUMBER.fullmatch, names)):  # There are none, or they only count the columns.
        return frame.iloc[:, used].set_axis(range(len(used)), axis=1)
    names = [names[n] or f"unnamed {n + 1}" for n in used]
    folded = [name.casefold() for name in names]
    if len(set(folded)) < len(names):
        twin = next(name for name in names if folded.count(name.casefold()) > 1)
        raise InputError(f"two columns are named {twin}")
    return frame.iloc[:, used].set_axis(names, axis=1)


def _repeats(frame: Frame, header: list[str]) -> bool:
    """Files that were joined have their header again in the middle."""
    cells = frame.loc[frame[len(header) - 1] == header[-1]].head(1).fillna("").to_numpy().tolist()
    return cells == [header]
