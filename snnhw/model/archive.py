"""The form of snnhw's own files: a NumPy .npz archive with a JSON header."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from snnhw.spec.errors import InputError
from snnhw.spec.files import write_atomically

ZIP_MAGIC = b"PK"


def pack(
    form: str, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray], version: int = 1
) -> bytes:
    text = json.dumps({"format": form, "version": version, **header})
    archive, named = io.BytesIO(), {"header": np.frombuffer(text.encode(), np.uint8), **arrays}
    np.savez(archive, allow_pickle=False, **named)
    return archive.getvalue()


def is_archive(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == ZIP_MAGIC or path.suffix.lower() == ".npz"


def check_replaceable(path: Path, form: str) -> None:
    """An archive replaces one of its own form or a damaged one, and never data or a description."""
    if not path.is_file() or not path.stat().st_size:
        return
    try:
        with zipfile.ZipFile(path) as file:
            header = np.lib.format.read_array(io.BytesIO(file.read("header.npy")))
        replaceable = json.loads(header.tobytes())["format"] == form
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        replaceable = is_archive(path.resolve())
    except (KeyError, ValueError, TypeError):
        replaceable = False
    if not replaceable:
        raise InputError(
            f"this would replace {path}, which is another kind of file; choose another name"
        )


def write_archive(path: Path, form: str, content: bytes) -> Path:
    check_replaceable(path, form)
    return write_atomically(path, content)


class Archive:
    def __init__(self, file: zipfile.ZipFile, form: str, noun: str, newest: int) -> None:
        self.file = file
        self.header = header = json.loads(self.array("header").tobytes())
        if not isinstance(header, dict) or header.get("format") != form:
            raise InputError(f"its header is not that of an snnhw {noun}")
        if header.get("version") not in range(1, newest + 1):
            raise InputError(
                f"it has format version {header.get('version')}, "
                f"and this snnhw reads up to version {newest}; upgrade snnhw"
            )

    def array(self, name: str) -> np.ndarray:
        if f"{name}.npy" not in self.file.namelist():
            raise InputError(f"it holds no {name}")
        # Read whole, so that the archive's checksum is checked before anything is parsed.
        whole = io.BytesIO(self.file.read(f"{name}.npy"))
        return np.lib.format.read_array(whole, allow_pickle=False)


@contextmanager
def open_archive(
    path: Path, form: str, noun: str, writer: str, newest: int = 1
) -> Iterator[Archive]:
    """Errors name the file as a `noun`, and the command that is its `writer`."""
    if not path.is_file():
        raise InputError(f"there is no {noun} file {path}; `{writer}` writes one")
    if not is_archive(path):
        raise InputError(f"{path} is not a {noun} file; `{writer}` writes one")
    try:
        with zipfile.ZipFile(path) as file:
            yield Archive(file, form, noun, newest)
    except InputError as error:
        raise InputError(f"can't use the {noun} {path}: {error}") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        ValueError,
        EOFError,
        OSError,
        RuntimeError,  # zipfile's word for flags that ask for a password or an unknown method.
    ) as error:
        raise InputError(f"the {noun} {path} is truncated or damaged: {error}") from None
