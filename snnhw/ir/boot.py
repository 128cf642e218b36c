"""The boot image: the requests that load a model, for the chip to read from its own flash."""

import zlib

from snnhw.ir.arrays import State
from snnhw.ir.fingerprint import fingerprint
from snnhw.ir.framing import frame
from snnhw.ir.graph import Graph
from snnhw.ir.protocol import Command, Request, request, writes
from snnhw.ir.state import as_fixed

# The first 64 KiB erase block after the UP5K's bitstream of 104,090 bytes.
BOOT_ADDRESS = 0x20000


def loading_requests(graph: Graph, state: State) -> list[Request]:
    """Write these registers. If they are all there are, a load that is cut off leaves no model."""
    registers, fixed = graph.registers, as_fixed(graph, state)
    requests = [
        write
        for name, register in registers.items()
        if name in fixed
        for write in writes(register, fixed[name])
    ]
    if fixed.keys() != registers.keys():
        return requests
    return [request(Command.DECLARE, whole=0), *requests, request(Command.DECLARE, whole=1)]


def model_stamp(graph: Graph, state: State) -> int:
    """A checksum of a whole model, which a bitstream carries."""
    bodies = b"".join(load.body for load in loading_requests(graph, state))
    return zlib.crc32(str(fingerprint(graph)).encode() + bodies)


def boot_image(graph: Graph, state: State) -> bytes:
    """Each frame's CRC starts from the stamp, so that no frame of another model passes."""
    stamp, requests = model_stamp(graph, state), loading_requests(graph, state)
    return b"".join(frame(load.message(sequence), stamp) for sequence, load in enumerate(requests))
