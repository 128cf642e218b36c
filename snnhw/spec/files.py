"""Writing outputs so that nothing is lost.

A job reads its inputs inside `about_to_write`, which refuses outputs that would destroy something.
It then writes with `write_all`, so that a failure or Ctrl-C leaves the old files whole.
"""

import itertools
import os
import secrets
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from snnhw.spec.errors import InputError

SEAL = "# snnhw wrote this file, and replaces it only while it is unedited. Checksum: {:08x}\n"


@dataclass(eq=False)
class _Guard:
    outputs: dict[Path, os.stat_result]  # Those that exist already.
    refusal: InputError | None = None


_guards: list[_Guard] = []


@contextmanager
def about_to_write(*outputs: Path, force: bool = False) -> Iterator[None]:
    """Refuse outputs that can't be written, that the block reads, or that are a user's TOML.

    Python reports each file that is opened, so this covers every reader, each file of a data
    folder and every path to a file. The refusal comes at that moment, before the long work.
    With `force`, a TOML file is refused only if it is read.
    """
    for path in outputs:
        check_writable(path)
        is_description = path.exists() and path.resolve().suffix.lower() == ".toml"
        if is_description and not (force or is_sealed(path)):
            raise InputError(f"this would replace the description {path}; choose another name")
    guard = _Guard({path: path.stat() for path in outputs if path.exists()})
    if guard.outputs:
        _watch_opening()
    _guards.append(guard)
    try:
        yield
    finally:
        _guards.remove(guard)
        if guard.refusal:  # A reader may have caught it, and taken the file for a damaged one.
            raise guard.refusal from None


@contextmanager
def not_as_input() -> Iterator[None]:
    """For a look at files that the job doesn't depend on, and may go on to replace."""
    suspended, _guards[:] = _guards[:], []
    try:
        yield
    finally:
        _guards.extend(suspended)


@cache
def _watch_opening() -> None:
    sys.addaudithook(_refuse_to_open_an_output)


def _refuse_to_open_an_output(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not _guards or isinstance(name := arguments[0], int):
        return
    with suppress(OSError, ValueError):  # Opening it is about to fail too.
        opened = os.stat(name)  # noqa: PTH116
        for guard in _guards[:]:
            for output, found in guard.outputs.items():
                if os.path.samestat(opened, found):
                    guard.refusal = replacing_input(output, Path(os.fsdecode(name)))
                    raise guard.refusal


def replacing_input(output: Path, source: Path) -> InputError:
    written = "a result" if output == source else f"writing {output}"
    return InputError(f"{written} would replace {source}, which is an input; choose another --out")


def sealed(text: str) -> str:
    """With a first line by which `is_sealed` can tell that nobody has edited the text."""
    return SEAL.format(zlib.crc32(text.encode())) + text


def is_sealed(path: Path) -> bool:
    text = path.read_text(encoding="utf-8", errors="replace")
    return text == sealed(text.partition("\n")[2])


def free_name(path: Path) -> Path:
    """`path` if nothing is there, or else the first free one of NAME-2, NAME-3 and so on."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(name for name in itertools.chain([path], numbered) if not os.path.lexists(name))


def write_atomically(path: Path, content: str | bytes) -> Path:
    write_all({path: content})
    return path


def write_all(files: Mapping[Path, str | bytes]) -> None:
    """Replace none of the files until all of them are on the disk."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            check_writable(path)
            with _naming(path):
                target = path.resolve()  # Through a symbolic link, not over it.
                target.parent.mkdir(parents=True, exist_ok=True)
                drafts[path] = target.with_name(f".snnhw-{secrets.token_hex(6)}")
                with drafts[path].open("wb") as file:
                    file.write(content.encode() if isinstance(content, str) else content)
                    file.flush()
                    os.fsync(file.fileno())
        for path, draft in drafts.items():
            with _naming(path):
                draft.replace(path.resolve())
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """The error of a full disk names no file, and others would name the draft."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def check_writable(path: Path) -> None:
    """Refuse a file that can't be written. Long work calls this before it starts."""
    if path.exists() and not path.is_file():
        raise InputError(f"can't write {path}: it exists and is not an ordinary file")
    check_folder(path.parent)


def check_folder(folder: Path) -> None:
    """Refuse a folder that can be neither made nor written to."""
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if not nearest.is_dir():
        raise InputError(f"can't write into {folder}: {nearest} is not a folder")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"can't write into {folder}: no permission")
