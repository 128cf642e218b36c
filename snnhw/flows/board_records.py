"""What this computer has put on boards, and saved from them.

A chip holds numbers only. The class names and the preparation that go with them are in the model
that it was built or loaded with, so a copy of each such model is kept in the user's cache.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from snnhw.fpga.tools import cache_folder
from snnhw.host.connection import Identity
from snnhw.ir.boot import model_stamp
from snnhw.ir.protocol import ModelSource
from snnhw.model.file import Model, load_model
from snnhw.spec.errors import InputError
from snnhw.spec.files import not_as_input, write_atomically

KEPT_MODELS = 200


def note_built(model: Model) -> None:
    """A bitstream starts with this model."""
    _keep(_built(model_stamp(model.graph, model.state)), model)


def note_loaded(port: str, identity: Identity, model: Model) -> None:
    _keep(_given(port, identity, ModelSource.LOADED), model)


def note_stored(port: str, identity: Identity, model: Model | None) -> None:
    """The board's flash holds this model, or with None one whose names are not known."""
    path = _given(port, identity, ModelSource.STORED)
    with suppress(OSError):
        path.unlink(missing_ok=True)
    if model:
        _keep(path, model)


def origin(port: str, identity: Identity) -> Model | None:
    """The model that the chip began from, before whatever it has learned since, if it is known."""
    if identity.holding == ModelSource.BUILT_IN:
        return _model_in(_built(identity.stamp))
    return _model_in(_given(port, identity, identity.holding))


def note_saved(path: Path) -> None:
    """This file holds what was just read from a board."""
    with suppress(OSError, InputError):
        write_atomically(_folder() / "last-saved", os.fsencode(path.resolve()))


def saved_models() -> Iterator[Model]:
    """The last one that was saved from a board, and those in the working folder."""
    paths = sorted(Path().glob("*.npz"))
    with suppress(OSError):
        paths.insert(0, Path(os.fsdecode((_folder() / "last-saved").read_bytes())))
    return filter(None, map(_model_in, paths))


def _folder() -> Path:
    return cache_folder() / "boards"


def _built(stamp: int) -> Path:
    return _folder() / f"built-{stamp:08x}.npz"


def _given(port: str, identity: Identity, how: ModelSource) -> Path:
    # A device has one real name, whatever link or spelling leads to it.
    device = os.path.realpath(port) if os.name == "posix" else port.upper()
    key = repr((device, identity.fingerprint, identity.stamp)).encode()
    return _folder() / f"{how.name.lower()}-{hashlib.sha256(key).hexdigest()[:16]}.npz"


def _keep(path: Path, model: Model) -> None:
    with suppress(OSError, InputError):  # Without a cache, the origin is unknown.
        path.unlink(missing_ok=True)
        model.save(path)
        for old in sorted(path.parent.glob("*.npz"), key=os.path.getmtime)[:-KEPT_MODELS]:
            old.unlink(missing_ok=True)


def _model_in(path: Path) -> Model | None:
    with suppress(OSError, InputError), not_as_input():
        return load_model(path)
