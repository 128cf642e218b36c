"""The boot image: the requests that load a model, for the chip to read from its own flash."""

import zlib

from snnhw.ir.arrays import State
from snnhw.ir.fingerprint import fingerprint
from snnhw.ir.framing import frame
from snnhw.ir.graph import Graph
from snnhw.ir.protocol import HEADER_BYTES, Command, Request, request, writes
from snnhw.ir.state import as_fixed

# The first 64 KiB erase block after the UP5K's bitstream of 104,090 bytes.
BOOT_ADDRESS = 0x20000
SLOT_BYTES = 0x100000  # If the image there is refused, the chip tries this much further on.
# After the boot, each access to this register number moves a byte each way on the flash's SPI.
FLASH_PORT = 0xFF
DESELECT = 0x100  # Written there, it ends the flash's command.


def loading_requests(graph: Graph, state: State, stored: bool = False) -> list[Request]:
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
    end = request(Command.DECLARE, whole=1, stored=stored)
    return [request(Command.DECLARE, whole=0, stored=0), *requests, end]


def model_stamp(graph: Graph, state: State) -> int:
    """A checksum of a whole model, which a bitstream carries."""
    bodies = b"".join(load.body for load in loading_requests(graph, state))
    return zlib.crc32(str(fingerprint(graph)).encode() + bodies)


def boot_image(graph: Graph, state: State) -> bytes:
    """Each frame's CRC starts from the stamp, so that no frame of another model passes."""
    stamp, requests = model_stamp(graph, state), loading_requests(graph, state)
    return _frames(requests, stamp)


def stored_image(graph: Graph, state: State, stamp: int) -> bytes:
    """The boot image of a later model, for the bitstream with this stamp."""
    return _frames(loading_requests(graph, state, stored=True), stamp)


def ends_boot(message: bytes) -> bool:
    return message[0] == Command.DECLARE and any(message[HEADER_BYTES:])


def _frames(requests: list[Request], stamp: int) -> bytes:
    return b"".join(frame(load.message(sequence), stamp) for sequence, load in enumerate(requests))
