"""Opening a file that may be compressed."""

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

from snnhw.spec.errors import InputError

# By a file's first bytes, because browsers unpack a download and keep its name.
OPENERS = {b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open, b"\xfd7z": lzma.open}


def unpacked_name(name: str) -> str:
    """In lower case, and without the ending that compression added."""
    return re.sub(r"\.(gz|bz2|xz)$", "", name.lower())


@contextmanager
def unpacked(path: Path) -> Iterator[BufferedIOBase]:
    with path.open("rb") as file:
        opener = OPENERS.get(file.peek(3)[:3])
        try:
            yield opener(file) if opener else file
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise InputError(f"it is truncated or damaged: {error}") from None
