"""Telling whether an ECP5's flash starts with a bootloader."""

import re
import tempfile
from pathlib import Path

from snnhw.fpga.boards import Board

HEAD_BYTES = 4096
# A bitstream's preamble, a few short commands, and the one that sets control register 0.
CONTROL_REGISTER = re.compile(rb"\xff\xff\xbd\xb3.{0,64}?\x22\0\0\0(.{4})", re.DOTALL)
# `ecppack --bootaddr` sets this bit, with which the FPGA can go on to another bitstream.
MULTIBOOT = 1 << 20


def has_bootloader(board: Board) -> bool | None:
    """Reads the start of the board's flash. None if the programmer delivers nothing."""
    assert board.programmer is not None
    with tempfile.TemporaryDirectory() as folder:
        (dump := Path(folder, "flash.bin")).touch()
        reading = ["--dump-flash", "--file-size", str(HEAD_BYTES), "-o", "0", str(dump)]
        board.programmer.run([board.programmer.name, *board.programmer_options, *reading])
        head = dump.read_bytes()
    if not head:
        return None
    found = CONTROL_REGISTER.search(head)
    return bool(found and int.from_bytes(found[1]) & MULTIBOOT)
