"""A file of events, read by its suffix."""

from pathlib import Path

from snnhw.data.events.decoders import decode_aedat, decode_raw
from snnhw.data.events.recording import EventRecording, as_events
from snnhw.data.events.records import read_bin, read_dat, read_npy
from snnhw.spec.errors import InputError

READERS = {
    ".aedat4": decode_aedat,
    ".aedat": decode_aedat,
    ".bin": read_bin,
    ".dat": read_dat,
    ".npy": read_npy,
    ".raw": decode_raw,
}
SUFFIXES = tuple(READERS)


def read_events(path: Path | str) -> EventRecording:
    """The recording in an N-MNIST, AEDAT 4, Prophesee or NumPy file."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"there is no event file {path}")
    if path.suffix.lower() not in READERS:
        raise InputError(f"{path} is not an event file; those end in {', '.join(SUFFIXES)}")
    try:
        if not path.stat().st_size:
            raise InputError("it is empty")
        array, size = READERS[path.suffix.lower()](path)
        return EventRecording(as_events(array, size), size)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
