"""`board info`, `save` and `store`: asking a board what it is, and keeping what it has learned."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from snnhw.data.sources import Data
from snnhw.flows import board_records, progress
from snnhw.flows.board_model import HeldModel, names_alike
from snnhw.flows.inputs import Net, model_for_hardware, network_and_data, open_net, untrained
from snnhw.fpga.baud import BAUDS
from snnhw.host.backend import BoardBackend, check_match
from snnhw.host.connection import Connection, Identity
from snnhw.host.flash import store_image
from snnhw.host.line import Port, SerialLine, known_ports
from snnhw.ir.arrays import Images, Labels, State
from snnhw.ir.backend import Decisions
from snnhw.ir.boot import model_stamp, stored_image
from snnhw.ir.protocol import ModelSource
from snnhw.ir.state import initial_state
from snnhw.model.file import Model
from snnhw.spec.errors import CheckError, InputError
from snnhw.spec.files import free_name

PortLike = Port | str | Path | None
IMAGES_BETWEEN_COPIES = 20_000  # For `edge`, a minute of learning, and a copy takes a second.


@dataclass(frozen=True)
class BoardInfo:
    identity: Identity
    baud: int
    built_with_model: bool | None  # The bitstream was built with the very model that was asked of.


class CopiedBackend(BoardBackend):
    """Keeps a copy of what the chip has learned, since a board loses its power with its cable."""

    learned = copied_after = 0  # In images.
    copy: State | None = None

    def learn(self, images: Images, labels: Labels) -> Decisions:
        decisions = super().learn(images, labels)
        self.learned += len(images)
        if self.learned - self.copied_after >= IMAGES_BETWEEN_COPIES:
            self.read_state()
        return decisions

    def read_state(self) -> State:
        self.copy, self.copied_after = super().read_state(), self.learned
        return self.copy


def as_port(port: PortLike) -> Port:
    if port is None:
        raise InputError(f"a board needs --port; {known_ports()}")
    return port if isinstance(port, Port) else Port(str(port))


@contextmanager
def connect(port: Port) -> Iterator[tuple[Connection, Identity]]:
    bauds = [port.baud] if port.baud else BAUDS
    with closing(SerialLine(port, bauds[0])) as line:
        connection = Connection(line, port.timeout)
        yield connection, connection.greet(bauds)


@contextmanager
def open_board(port: Port, model: Model, load: bool) -> Iterator[BoardBackend]:
    """A board that was built for the model. Without `load`, it keeps what it holds."""
    graph = model.graph
    with connect(port) as (connection, identity):
        backend = (CopiedBackend if port.rescue else BoardBackend)(connection, identity, graph)
        held = HeldModel(port.name, identity, BoardBackend(connection, identity, graph))
        whole = replace(model, state=initial_state(graph) | model.state)
        if load:
            held.save_before_loading(whole)
            with progress.status("loading the model"):
                backend.load(whole.state)
            board_records.note_loaded(port.name, identity, whole)
        else:
            held.check_named_by(whole)
        try:
            yield backend
        except CheckError as error:
            if not (port.rescue and isinstance(backend, CopiedBackend) and backend.copy):
                raise
            saved = replace(model, state=backend.copy).save(free_name(port.rescue))
            board_records.note_saved(saved)
            learned = f"what it had learned from {backend.copied_after:,} images"
            raise CheckError(f"{error} ({learned} is in {saved})") from None


def board_info(port: PortLike, net: Net | None = None, *, data: Data = "sample") -> BoardInfo:
    """Changes nothing on the board. With `net`, a board that was built for another is refused."""
    port, model = as_port(port), None if net is None else model_for_hardware(net, data)
    with connect(port) as (connection, identity):
        baud = connection.line.baud
    if model is None:
        return BoardInfo(identity, baud, None)
    check_match(identity, model.graph, port.name)
    return BoardInfo(identity, baud, identity.stamp == model_stamp(model.graph, model.state))


def read_board(port: PortLike, net: Net, *, data: Data | None = None) -> Model:
    """The model that the chip holds now, with the description of `net`.

    The class names and the preparation are those that this computer gave the chip. If it didn't,
    they come from `net` if that is a model, or else from `data`.
    """
    with _held_model(as_port(port), net, data) as (_, _, model):
        return model


def store_on_board(port: PortLike, net: Net, *, data: Data | None = None) -> Model:
    """Write the model that `read_board` gives into the flash, for the chip to start with.

    If power fails meanwhile, the chip starts with this model or with the one before it.
    """
    with _held_model(port := as_port(port), net, data) as (connection, identity, model):
        image = stored_image(model.graph, model.state, identity.stamp)
        before = board_records.origin(port.name, replace(identity, holding=ModelSource.STORED))
        if before and not names_alike(before, model):  # After a cut, it may have either's names.
            board_records.note_stored(port.name, identity, None)
        with progress.bar("store", len(image), unit=" bytes") as bar:
            store_image(connection, image, identity.stamp, bar.update)
        board_records.note_stored(port.name, identity, model)
        return model


@contextmanager
def _held_model(
    port: Port, net: Net, data: Data | None
) -> Iterator[tuple[Connection, Identity, Model]]:
    opened = open_net(net)
    if isinstance(opened, Model) or data is None:
        model = model_for_hardware(opened, "sample")
    else:
        model = untrained(*network_and_data(opened, data))
    with connect(port) as (connection, identity):
        held = HeldModel(port.name, identity, BoardBackend(connection, identity, model.graph))
        knows_names = isinstance(opened, Model) or data is not None
        yield connection, identity, held.as_model(model, knows_names)
