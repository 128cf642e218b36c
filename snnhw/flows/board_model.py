"""The model that a chip holds: keeping it from being lost, and giving it only its own names."""

import sys
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from snnhw.flows import board_records, progress
from snnhw.host.backend import BoardBackend
from snnhw.host.connection import Identity
from snnhw.ir.arrays import State
from snnhw.ir.boot import model_stamp
from snnhw.ir.protocol import ModelSource
from snnhw.ir.state import as_fixed
from snnhw.model.file import Model
from snnhw.spec.classes import listed, numbered
from snnhw.spec.errors import InputError
from snnhw.spec.files import free_name

UNSAVED = Path("learned-on-board.npz")


class HeldModel:
    """What the chip holds when a host arrives. Its registers are read only if they are needed."""

    def __init__(self, port: str, identity: Identity, backend: BoardBackend) -> None:
        self.port, self.identity, self.backend = port, identity, backend

    @cached_property
    def state(self) -> State:
        with progress.status("reading the model"):
            return self.backend.read_state()

    @cached_property
    def origin(self) -> Model | None:
        return board_records.origin(self.port, self.identity)

    def equals(self, model: Model) -> bool:
        fixed = as_fixed(model.graph, model.state)
        return all(np.array_equal(words, fixed.get(name, ())) for name, words in self.state.items())

    def was_built_with(self, model: Model) -> bool:
        is_built_in = self.identity.holding == ModelSource.BUILT_IN
        return is_built_in and self.identity.stamp == model_stamp(model.graph, model.state)

    def save_before_loading(self, model: Model) -> None:
        """If it has learned something that no file holds, write that to a new file."""
        if self.identity.holding == ModelSource.NOTHING or not self.identity.changed:
            return
        if self.equals(model) or any(map(self.equals, board_records.saved_models())):
            return
        origin = model if self.was_built_with(model) else self.origin
        learned = replace(origin or Model(model.network, self.state), state=self.state)
        board_records.note_saved(path := learned.save(free_name(UNSAVED)))
        names = "" if origin else " Its class names are not known here, so it has numbers."
        print(f"What the board had learned is saved in {path}.{names}", file=sys.stderr)

    def check_named_by(self, model: Model) -> None:
        """Refuse a model whose class names and preparation may not be those of the chip's."""
        if self.identity.holding == ModelSource.NOTHING or self.was_built_with(model):
            return  # An empty chip refuses images itself.
        origin = self.origin
        if (origin and names_alike(origin, model)) or self.equals(model):
            return
        held = "whose class names this computer doesn't know"
        if origin and origin.classes != model.classes:
            held = f"with the classes {listed(origin.classes)}"
        elif origin:
            held = "whose samples are prepared in another way"
        raise InputError(
            f"the board on {self.port} holds another model, {held}; name the file of that model, "
            "which `snnhw board save` can write, or leave out --keep-model"
        )

    def as_model(self, named: Model, knows_names: bool) -> Model:
        """With the description of `named`, and its names unless it is a bare description."""
        state, origin = self.state, self.origin
        if not (knows_names or origin):
            raise InputError(
                f"the class names of the model on {self.port} are not known on this computer; "
                "give --data the data that it learned from, or name a model file as NET"
            )
        is_itself = knows_names and (self.was_built_with(named) or self.equals(named))
        if origin is None or is_itself or not _has_names(origin):
            return replace(named, state=state)
        if knows_names and origin.classes != named.classes:
            raise InputError(
                f"the model on {self.port} has the classes {listed(origin.classes)}, not "
                f"{listed(named.classes)}; name its description as NET, and leave out --data"
            )
        return replace(origin, network=named.network, state=state)


def names_alike(first: Model, second: Model) -> bool:
    return (first.classes, first.preparation) == (second.classes, second.preparation)


def _has_names(model: Model) -> bool:
    return model.preparation is not None or model.classes != numbered(len(model.classes))
