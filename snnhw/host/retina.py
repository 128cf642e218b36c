"""Showing a board's retina an image, and fetching its spikes."""

import numpy as np

from snnhw.host.backend import check_match
from snnhw.host.connection import Connection, Identity
from snnhw.host.window import SAFE_WINDOW
from snnhw.ir.arrays import Images, Integers
from snnhw.ir.encoders.retina import RetinaEncoder
from snnhw.ir.graph import Graph
from snnhw.ir.protocol import reads, writes
from snnhw.ir.retina_window import retina_window

READS_AT_ONCE = 16  # Then we look whether the spikes have ended.


class BoardRetina:
    def __init__(self, connection: Connection, identity: Identity, graph: Graph) -> None:
        check_match(identity, graph, connection.line.name)
        self.connection, self.graph = connection, graph

    def rank(self, images: Images) -> list[Integers]:
        self.graph.check_samples(images)
        return [_fetch_spikes(self.connection, self.graph.lone_retina, image) for image in images]


def _fetch_spikes(connection: Connection, retina: RetinaEncoder, image: Integers) -> Integers:
    window = retina_window(retina)
    connection.exchange(list(writes(window.image, image)))
    kind, requests = np.dtype(f"<u{2 * window.words_per_spike}"), list(reads(window.spikes))
    nothing, parts = np.iinfo(kind).max, []
    for first in range(0, len(requests), READS_AT_ONCE):
        replies = connection.exchange(requests[first : first + READS_AT_ONCE], SAFE_WINDOW)
        parts.append(np.frombuffer(b"".join(replies), kind))
        if parts[-1][-1] == nothing:
            break
    cells = np.concatenate(parts)
    return cells[cells != nothing].astype(np.int32)
