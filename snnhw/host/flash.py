"""The board's SPI flash, driven through the chip, and storing a model in it.

The commands are those that all 25-series NOR flashes share, such as the W25Q128JV.
"""

from collections.abc import Callable
from enum import IntEnum

import numpy as np

from snnhw.host.connection import Connection
from snnhw.host.window import SAFE_WINDOW
from snnhw.ir.boot import BOOT_ADDRESS, DESELECT, FLASH_PORT, SLOT_BYTES, ends_boot
from snnhw.ir.framing import FrameReader
from snnhw.ir.protocol import (
    MAX_WRITE_WORDS,
    SEQUENCES,
    Command,
    Request,
    longest_request,
    request,
)
from snnhw.spec.errors import CheckError, InputError

PAGE_BYTES, BLOCK_BYTES = 256, 2**16
SECOND_SLOT = BOOT_ADDRESS + SLOT_BYTES
BUSY = 0x01  # In the status register.
LONGEST_ERASE_SECONDS = 10


class Opcode(IntEnum):
    PROGRAM = 0x02
    READ = 0x03
    STATUS = 0x05
    WRITE_ENABLE = 0x06
    IDENTIFY = 0x9F
    ERASE_BLOCK = 0xD8


def store_image(
    connection: Connection, image: bytes, stamp: int, written: Callable[[int], object] = int
) -> None:
    """Make `image` the one that the chip boots from. `written` is told each page's bytes.

    The chip tries the first slot, and then the second. The slot that it would boot from now stays
    as it is until the other is complete and has been read back, so power may fail at any time.
    """
    flash = Flash(connection)
    if flash.size() < SECOND_SLOT + len(image):
        raise InputError(
            f"the board on {connection.line.name} has no flash that the chip can store a model in: "
            "that needs an iCE40 UP5K with its weights in SPRAM, and 2 MiB of flash. On other "
            "chips, build what `snnhw board save` writes with `snnhw synth`"
        )
    if _is_bootable(flash, BOOT_ADDRESS, stamp):
        flash.write(SECOND_SLOT, image, written)
        flash.program(BOOT_ADDRESS, bytes(PAGE_BYTES))  # Clearing bits needs no erase.
    else:
        flash.write(BOOT_ADDRESS, image, written)


def _is_bootable(flash: "Flash", slot: int, stamp: int) -> bool:
    """Whether the chip would take every frame there, up to the one that ends the boot."""
    reader, sequence = FrameReader(longest_request(None), stamp), 0
    for address in range(slot, slot + SLOT_BYTES, PAGE_BYTES):
        for message in reader.feed(flash.read(address, PAGE_BYTES)):
            if message is None or message[1] != sequence % SEQUENCES:
                return False
            if ends_boot(message):
                return True
            sequence += 1
        if len(reader.unfinished) == reader.most_kept:
            break
    return False


class Flash:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def size(self) -> int:
        """In bytes, by its JEDEC identifier. A chip that doesn't lend its flash gives 1."""
        self._wait()  # An earlier host may have left it at work.
        return 2 ** self._ask(bytes([Opcode.IDENTIFY]), 3)[-1]

    def read(self, address: int, count: int) -> bytes:
        return self._ask(_addressed(Opcode.READ, address), count)

    def write(self, address: int, octets: bytes, written: Callable[[int], object]) -> None:
        """From the start of a block. The rest of the last block is erased."""
        for block in range(address, address + len(octets), BLOCK_BYTES):
            self._change(_addressed(Opcode.ERASE_BLOCK, block))
        for offset in range(0, len(octets), PAGE_BYTES):
            self.program(address + offset, page := octets[offset : offset + PAGE_BYTES])
            written(len(page))

    def program(self, address: int, page: bytes) -> None:
        self._change(_addressed(Opcode.PROGRAM, address) + page)
        if self.read(address, len(page)) != page:
            raise CheckError(
                f"the flash of the board on {self.connection.line.name} did not take the page at "
                f"{address:#x}: it is write-protected or worn out"
            )

    def _change(self, command: bytes) -> None:
        words = [DESELECT, Opcode.WRITE_ENABLE, DESELECT, *command, DESELECT]
        self.connection.exchange(_sending(words), SAFE_WINDOW)
        self._wait()

    def _wait(self) -> None:
        line = self.connection.line
        deadline = line.now() + LONGEST_ERASE_SECONDS + self.connection.timeout
        while self._ask(bytes([Opcode.STATUS]), 1)[0] & BUSY:
            if line.now() > deadline:
                raise CheckError(f"the flash of the board on {line.name} stays busy")

    def _ask(self, command: bytes, count: int) -> bytes:
        """Up to a page of the answer. The next command deselects the flash."""
        read = request(Command.READ, number=FLASH_PORT, row=0, index=0, last=count - 1)
        requests = [*_sending([DESELECT, *command]), read._replace(reply_size=2 * count)]
        while True:  # A READ that is sent again gives later bytes, so then begin afresh.
            resent = self.connection.resent
            words = self.connection.exchange(requests, SAFE_WINDOW)[-1]
            if self.connection.resent == resent:
                return words[::2]


def _addressed(opcode: Opcode, address: int) -> bytes:
    return bytes([opcode]) + address.to_bytes(3)


def _sending(words: list[int]) -> list[Request]:
    pieces = np.array_split(np.array(words, "<u2"), -(-len(words) // MAX_WRITE_WORDS))
    return [
        request(Command.WRITE, piece.tobytes(), number=FLASH_PORT, row=0, index=0)
        for piece in pieces
    ]
