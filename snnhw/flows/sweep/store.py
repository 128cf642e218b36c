"""Finished steps on disk, each under a hash of all that went into it."""

import hashlib
import io
import json
import zipfile
import zlib
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import snnhw
from snnhw.spec.files import write_atomically

VALUES = "values.json"


@dataclass(frozen=True)
class Result:
    values: dict[str, Any]
    files: dict[str, bytes] = field(default_factory=dict)


@cache
def code_version() -> str:
    """The version and a hash of the source, since a checkout changes under one version."""
    package = Path(snnhw.__file__).parent
    names = sorted(file.relative_to(package).as_posix() for file in package.rglob("[!.]*.py"))
    source = "".join((package / name).read_text(encoding="utf-8") for name in names)
    return f"{metadata.version('snnhw')}+{hashlib.sha256(source.encode()).hexdigest()[:12]}"


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()[:32]


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def save(self, key: str, result: Result) -> None:
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, content in {VALUES: json.dumps(result.values), **result.files}.items():
                archive.writestr(name, content)
        write_atomically(self.folder / f"{key}.zip", packed.getvalue())

    def load(self, key: str) -> Result | None:
        """The stored result, or None if it is missing or damaged and must be computed again."""
        try:
            with zipfile.ZipFile(self.folder / f"{key}.zip") as archive:
                files = {name: archive.read(name) for name in archive.namelist()}
            return Result(json.loads(files.pop(VALUES)), files)
        except (
            OSError, EOFError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error
        ):  # fmt: skip
            return None
