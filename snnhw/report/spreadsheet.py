"""Tables as CSV files in which text stays text."""

import csv
import io
import re
from collections.abc import Iterable

NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
# Also after a semicolon or a tab, where some spreadsheets begin a new cell.
FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])")


def spreadsheet(rows: Iterable[Iterable[object]]) -> bytes:
    file = io.StringIO()
    csv.writer(file).writerows(map(_cell, row) for row in rows)
    # Excel takes a file for UTF-8 only if it has the mark.
    return file.getvalue().encode("utf-8-sig", errors="replace")


def _cell(value: object) -> object:
    """Put an apostrophe before whatever a spreadsheet would run as a formula."""
    if value is None or isinstance(value, int | float) or NUMBER.fullmatch(str(value)):
        return value
    return FORMULA_START.sub(r"\1'", str(value))
