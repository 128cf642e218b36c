"""Formats with a fixed record for each event, which NumPy reads."""

from pathlib import Path
from tokenize import TokenError

import numpy as np

from snnhw.data.events.header import read_header
from snnhw.data.events.recording import check_count
from snnhw.spec.errors import InputError
from snnhw.spec.preparation import Size

Contents = tuple[np.ndarray, Size | None]  # For `as_events`.

BIN_RECORD = np.dtype([("x", "u1"), ("y", "u1"), ("high", "u1"), ("low", ">u2")])
# A record in this row is no event: it adds to all later times (Orchard's eventvision.py).
BIN_OVERFLOW_ROW, BIN_OVERFLOW_TIME = 240, 2**13

DAT_RECORD = np.dtype([("time", "<u4"), ("address", "<u4")])
DAT_CAMERA_TYPES = (0x00, 0x0C)  # "Event2d" and "EventCD".
DAT_ADDRESS_BITS = {"1": (9, 8), "2": (14, 14)}  # Of x and y, by version. The polarity follows.


def count_records(path: Path, start: int, record_bytes: int) -> int:
    count, rest = divmod(path.stat().st_size - start, record_bytes)
    if rest:
        raise InputError("it is truncated or damaged: it ends in the middle of an event")
    return count


def read_bin(path: Path) -> Contents:
    """N-MNIST and N-Caltech101: x, y, a bit of polarity and 23 bits of time."""
    records = _read_records(path, 0, BIN_RECORD)
    overflow = records["y"] == BIN_OVERFLOW_ROW
    time = (records["high"] & 0x7F).astype(np.int64) << 16 | records["low"]
    time += BIN_OVERFLOW_TIME * np.cumsum(overflow)
    # The format has no header to know it by, but its camera has only 240 rows.
    if (records["y"] > BIN_OVERFLOW_ROW).any():
        raise InputError("it is damaged or not in N-MNIST's format: it has events below row 240")
    return _structured(records["x"], records["y"], records["high"] >> 7, time)[~overflow], None


def read_dat(path: Path) -> Contents:
    """Prophesee's decoded events. faery would refuse N-CARS, and overwrite unsorted times."""
    header = read_header(path)
    version = header.value(r"^% version (\d+)") or "2"
    if version not in DAT_ADDRESS_BITS:
        raise InputError(f"it is a .dat file of version {version}; versions 1 and 2 can be read")
    kind = np.fromfile(path, np.uint8, count=2, offset=header.length)
    if len(kind) < 2 or kind[0] not in DAT_CAMERA_TYPES or kind[1] != DAT_RECORD.itemsize:
        raise InputError("it is truncated, or holds something other than a camera's events")
    records = _read_records(path, header.length + len(kind), DAT_RECORD)
    x_bits, y_bits = DAT_ADDRESS_BITS[version]
    rest, x = np.divmod(records["address"], 1 << x_bits)
    rest, y = np.divmod(rest, 1 << y_bits)
    # The clock wraps after 71 minutes, and so does this difference.
    time = (records["time"] - records["time"][:1]).view(np.int32)
    return _structured(x, y, rest & 0xF, time), header.size


def read_npy(path: Path) -> Contents:
    try:
        # Mapped, so that a recording past the limit is refused unread.
        return np.lib.format.open_memmap(path, mode="r"), None
    except (ValueError, SyntaxError, TokenError) as error:
        raise InputError(f"it is truncated, damaged or no .npy file of numbers: {error}") from None


def _read_records(path: Path, start: int, record: np.dtype) -> np.ndarray:
    check_count(count_records(path, start, record.itemsize))
    return np.fromfile(path, record, offset=start)


def _structured(*columns: np.ndarray) -> np.ndarray:
    fields = [(name, column.dtype) for name, column in zip("xypt", columns, strict=True)]
    return np.rec.fromarrays(columns, dtype=fields)
