"""Compressed formats, which faery decodes: AEDAT 4, and Prophesee's EVT 2.0 and 3.0.

faery works in a process of its own, because a damaged file can make it abort.
"""

import atexit
import os
from concurrent.futures import BrokenExecutor, Executor
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from snnhw.data.events.header import read_header
from snnhw.data.events.recording import MAX_SENSOR_SIDE, check_count
from snnhw.data.events.records import Contents, count_records
from snnhw.spec.errors import InputError

AEDAT_MAGIC = b"#!AER-DAT"
EVT_WORD_BYTES = {"2": 4, "3": 2}
IDLE_SECONDS = 10  # Then the process ends, until it is needed again.


def decode_aedat(path: Path) -> Contents:
    """The file's first stream of events. Frames and other streams are passed over."""
    with path.open("rb") as file:
        magic, version = file.read(len(AEDAT_MAGIC)), file.read(1)
    if magic != AEDAT_MAGIC or not version.isdigit():
        raise InputError("it is damaged or no AEDAT file")
    if version != b"4":
        raise InputError(f"it is an AEDAT {int(version)} file; convert it to AEDAT 4")
    return _decode_apart(path, file_type="aedat")


def decode_raw(path: Path) -> Contents:
    header = read_header(path)
    version = header.value(r"^% (?:evt |format EVT)([\d.]+)")
    if version is None:
        raise InputError("its header doesn't name the encoding, as the line '% evt 3.0' does")
    version = version.removesuffix(".0")
    if version not in EVT_WORD_BYTES:
        raise InputError(f"its encoding is EVT {version}; convert it to EVT 2.0, EVT 3.0 or .dat")
    count_records(path, header.length, EVT_WORD_BYTES[version])
    events, _ = _decode_apart(
        path,
        file_type="evt",
        version_fallback=f"evt{version}",
        dimensions_fallback=(MAX_SENSOR_SIDE, MAX_SENSOR_SIDE),
    )
    return events, header.size


def _decode_apart(path: Path, **options: Any) -> Contents:
    if find_spec("faery") is None:
        raise InputError("reading this format needs faery: pip install 'snnhw[events]'")
    try:
        return _process().submit(_decode, path.resolve(), options).result()
    except BrokenExecutor:
        _process.cache_clear()
        raise InputError("it is truncated or damaged: its decoder crashed") from None


@cache
def _process() -> Executor:
    from loky import ProcessPoolExecutor

    atexit.register(_process.cache_clear)  # While loky is still there to clean up.
    return ProcessPoolExecutor(1, timeout=IDLE_SECONDS, initializer=_silence)


def _silence() -> None:
    """Rust prints its panics and their backtraces."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _decode(path: Path, options: dict[str, Any]) -> Contents:
    import faery

    packets, count = [], 0
    try:
        stream = faery.events_stream_from_file(path, **options)
        for packet in stream:
            check_count(count := count + len(packet))
            packets.append(packet)
    except (InputError, KeyboardInterrupt):
        raise
    except BaseException as error:  # A panic is no Exception.
        if "overflow (" in str(error):
            raise InputError(f"it has an event outside its sensor: {error}") from None
        raise InputError(f"it is truncated or damaged: {error}") from None
    width, height = stream.dimensions()
    return np.concatenate(packets) if packets else np.empty((0, 4)), (height, width)
