"""Writing a sweep's folder: its files replace the last sweep's, and never a user's."""

import hashlib
import itertools
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from snnhw.spec.errors import InputError
from snnhw.spec.files import write_atomically

CACHE = "sweep-cache"
LEDGER = "written.jsonl"  # The name and the hash of each file that a sweep has written.


@contextmanager
def locked(out: Path) -> Iterator[None]:
    """Keep other sweeps out of the folder."""
    (out / CACHE).mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(out / CACHE / "lock").acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"another sweep is at work in {out}; give this one its own --out"
        ) from None
    with lock:
        yield


def publish(out: Path, files: Iterable[tuple[Path, str | bytes]], keep: str | None) -> list[Path]:
    """Write the files, delete the last sweep's, and return the new names of any set aside.

    `keep` is the description that this sweep began from. It stays even if the last sweep wrote it.
    """
    ledger = out / CACHE / LEDGER
    ours, written, moved = _read(ledger), {}, []
    with ledger.open("a", buffering=1) as notes:
        for path, content in files:
            content = content.encode() if isinstance(content, str) else content
            name = path.relative_to(out).as_posix()
            written[name], found = hashlib.sha256(content).hexdigest(), _hash(path)
            # Noted first, so that a sweep that is killed here leaves no file unaccounted for.
            notes.write("\n" + json.dumps([name, written[name]]))
            if found == written[name]:
                continue
            if found and (name, found) not in ours:
                moved.append(path.rename(_free_name(path)))
            write_atomically(path, content)
    for name, old_hash in ours:
        path = out / name
        is_stale = name not in written and not (keep and path.resolve() == Path(keep).resolve())
        if is_stale and path.resolve().is_relative_to(out.resolve()) and _hash(path) == old_hash:
            path.unlink()
            with suppress(OSError):  # The folder is not empty.
                path.parent.rmdir()
    write_atomically(ledger, "\n".join(map(json.dumps, written.items())))
    return moved


def _read(ledger: Path) -> set[tuple[str, str]]:
    entries = set()
    for line in ledger.read_bytes().splitlines() if ledger.is_file() else []:
        with suppress(ValueError, TypeError):  # A line that a kill cut short.
            name, old_hash = json.loads(line)
            entries.add((str(name), str(old_hash)))
    return entries


def _hash(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _free_name(path: Path) -> Path:
    names = (path.with_name(f"yours-{number}-{path.name}") for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))
