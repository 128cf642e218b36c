"""Compressed formats, which faery decodes: AEDAT 4, and Prophesee's EVT 2.0 and 3.0."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

import numpy as np

from snnhw.data.events.header import read_header
from snnhw.data.events.recording import MAX_SENSOR_SIDE, check_count
from snnhw.data.events.records import Contents, count_records
from snnhw.spec.errors import InputError

AEDAT_MAGIC = b"#!AER-DAT"
EVT_WORD_BYTES = {"2": 4, "3": 2}


def decode_aedat(path: Path) -> Contents:
    """The file's first stream of events. Frames and other streams are passed over."""
    with path.open("rb") as file:
        magic, version = file.read(len(AEDAT_MAGIC)), file.read(1)
    if magic != AEDAT_MAGIC or not version.isdigit():
        raise InputError("it is damaged or no AEDAT file")
    if version != b"4":
        raise InputError(f"it is an AEDAT {int(version)} file; convert it to AEDAT 4")
    with _faery() as faery:
        stream = faery.events_stream_from_file(path, file_type="aedat")
        width, height = stream.dimensions()
        return _join(stream), (height, width)


def decode_raw(path: Path) -> Contents:
    header = read_header(path)
    version = header.value(r"^% (?:evt |format EVT)([\d.]+)")
    if version is None:
        raise InputError("its header doesn't name the encoding, as the line '% evt 3.0' does")
    version = version.removesuffix(".0")
    if version not in EVT_WORD_BYTES:
        raise InputError(f"its encoding is EVT {version}; convert it to EVT 2.0, EVT 3.0 or .dat")
    count_records(path, header.length, EVT_WORD_BYTES[version])
    with _faery() as faery:
        stream = faery.events_stream_from_file(
            path,
            file_type="evt",
            version_fallback=f"evt{version}",
            dimensions_fallback=(MAX_SENSOR_SIDE, MAX_SENSOR_SIDE),
        )
        return _join(stream), header.size


@contextmanager
def _faery() -> Iterator[ModuleType]:
    """The library, with its failures put into the user's terms."""
    try:
        import faery
    except ImportError:
        raise InputError("reading this format needs faery: pip install 'snnhw[events]'") from None
    try:
        yield faery
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in its Rust code is no Exception.
        if "overflow (" in str(error):
            raise InputError(f"it has an event outside its sensor: {error}") from None
        raise InputError(f"it is truncated or damaged: {error}") from None


def _join(stream: Iterable[np.ndarray]) -> np.ndarray:
    packets, count = [], 0
    for packet in stream:
        check_count(count := count + len(packet))
        packets.append(packet)
    return np.concatenate(packets) if packets else np.empty((0, 4))
