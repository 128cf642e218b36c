"""A board behind the common interface."""

from itertools import groupby

import numpy as np

from snnhw.host.connection import Connection, Identity
from snnhw.host.window import SAFE_WINDOW
from snnhw.ir.arrays import Images, Labels, State
from snnhw.ir.backend import DECISION_FIELDS, Decisions
from snnhw.ir.boot import loading_requests
from snnhw.ir.fingerprint import fingerprint
from snnhw.ir.graph import Graph
from snnhw.ir.memory_map import Register
from snnhw.ir.protocol import RESULT, Command, Request, reads, request
from snnhw.spec.errors import InputError
from snnhw.spec.network import Shape


class BoardBackend:
    def __init__(self, connection: Connection, identity: Identity, graph: Graph) -> None:
        check_match(identity, graph, connection.line.name)
        self.connection, self.graph = connection, graph

    def load(self, state: State) -> None:
        # A register at a time: short writes right behind long ones would find the chip busy.
        requests = loading_requests(self.graph, state)
        for _, alike in groupby(requests, lambda load: (load.command, load.body[0])):
            self.connection.exchange(list(alike))

    def read_state(self) -> State:
        return {name: self._read(register) for name, register in self.graph.registers.items()}

    def learn(self, images: Images, labels: Labels) -> Decisions:
        self.graph.check_samples(images, labels)
        pairs = zip(self._pixels(images), labels.astype(np.uint8).tolist(), strict=True)
        return self._present(
            [request(Command.LEARN, pixels, label=label) for pixels, label in pairs]
        )

    def classify(self, images: Images) -> Decisions:
        pixels = self._pixels(images)
        return self._present([request(Command.CLASSIFY, image, unused=0) for image in pixels])

    def _pixels(self, images: Images) -> list[bytes]:
        self.graph.check_samples(images)
        return [image.tobytes() for image in images.astype(np.uint8)]

    def _present(self, requests: list[Request]) -> Decisions:
        results = [RESULT.unpack(reply) for reply in self.connection.exchange(requests)]
        return Decisions(
            *(np.array([result[name] for result in results], int) for name in DECISION_FIELDS)
        )

    def _read(self, register: Register) -> np.ndarray:
        # Reads are short and their replies long, so more of them would only find the chip busy.
        octets = b"".join(self.connection.exchange(list(reads(register)), SAFE_WINDOW))
        return register.from_words(np.frombuffer(octets, "<u2")).reshape(register.shape)


def check_match(identity: Identity, graph: Graph, port: str) -> None:
    if identity.fingerprint == (wanted := fingerprint(graph)):
        return
    built = Shape(identity.height, identity.width, identity.classes)
    difference = (
        f"for {built}, not {graph.shape}"
        if built != graph.shape
        else f"for another description (hash {identity.fingerprint:012x}, not {wanted:012x})"
    )
    raise InputError(
        f"the board on {port} was built {difference}; "
        "build this network with `snnhw synth`, and write it with `snnhw board flash`"
    )
