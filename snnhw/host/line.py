"""The wire to a board: what the driver needs of one, and a serial port that gives it."""

import errno
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import serial
from serial.tools import list_ports

from snnhw.spec.errors import CheckError, InputError

POLL_SECONDS = 0.02
WRITE_BYTES = 1024  # The time-out is for each such piece, and not for a whole window of images.
MAX_TIMEOUT = 86_400


@dataclass(frozen=True)
class Port:
    """How to reach a board."""

    name: str
    baud: int | None = None  # By default, the standard rates are tried in turn.
    timeout: float = 10  # Seconds without progress after which the driver gives up.
    keep_model: bool = False  # Use the model that the chip holds, and load none.
    rescue: Path | None = None  # Where the last copy of what it learned goes, if the board is lost.

    def __post_init__(self) -> None:
        if self.baud is not None and not 0 < self.baud < 2**31:
            raise InputError(f"{self.baud} is not a baud rate")
        if not 0 < self.timeout <= MAX_TIMEOUT:
            raise InputError(
                f"the time-out must be above 0 and at most {MAX_TIMEOUT} s, not {self.timeout:g}"
            )


class Line(Protocol):
    name: str
    baud: int

    def write(self, octets: bytes) -> None: ...

    def read(self) -> bytes:
        """What has arrived. If nothing has, it waits for a short while at most."""
        ...

    def now(self) -> float:
        """Seconds on the line's own clock."""
        ...


class SerialLine:
    def __init__(self, port: Port, baud: int) -> None:
        self.name, self.baud, self.timeout = port.name, baud, port.timeout
        try:
            self.serial = serial.Serial(
                port.name, timeout=POLL_SECONDS, write_timeout=port.timeout, exclusive=True
            )
        except (OSError, ValueError) as error:
            raise InputError(f"can't open the port {port.name}: {_cause(error)}") from None
        if port.baud and not self._set_baud():
            self.serial.close()
            raise InputError(f"the port {port.name} can't be set to {baud:,} baud")
        # FTDI bridges hold a short reply back for 16 ms. Linux lets us make that 1 ms.
        with suppress(AttributeError, NotImplementedError, ValueError):
            self.serial.set_low_latency_mode(True)  # pyright: ignore[reportAttributeAccessIssue]

    def write(self, octets: bytes) -> None:
        with self._plugged_in():
            if self.serial.baudrate != self.baud and not self._set_baud():
                return  # As if the board had not heard it. Another rate may do.
            for first in range(0, len(octets), WRITE_BYTES):
                self.serial.write(octets[first : first + WRITE_BYTES])

    def read(self) -> bytes:
        with self._plugged_in():
            return self.serial.read(1) + self.serial.read(self.serial.in_waiting)

    def now(self) -> float:
        return time.monotonic()

    def close(self) -> None:
        # Closing waits for unsent bytes. How discarding fails on a lost port varies by system.
        with suppress(Exception):
            self.serial.reset_output_buffer()
        self.serial.close()

    def _set_baud(self) -> bool:
        try:
            self.serial.baudrate = self.baud
        except Exception:  # ValueError, OSError or termios.error, by system and bridge.
            return False
        return True

    @contextmanager
    def _plugged_in(self) -> Iterator[None]:
        try:
            yield
        except serial.SerialTimeoutException:
            raise CheckError(f"{self.name} took no bytes for {self.timeout:g} s") from None
        except OSError:
            raise CheckError(
                f"lost the port {self.name}: the cable is unplugged, or another program reads it"
            ) from None


def known_ports() -> str:
    found = sorted(port.device for port in list_ports.comports() if port.vid is not None)
    return f"the USB ports here are {', '.join(found)}" if found else "no USB port is plugged in"


def _cause(error: Exception) -> str:
    match getattr(error, "errno", None):
        case errno.ENOENT:
            return f"it doesn't exist, and {known_ports()}"
        case errno.EACCES:
            return "no permission; on Linux, join the port's group, usually dialout"
        case errno.EAGAIN | errno.EBUSY:
            return "another program is using it"
        case int(number):
            return os.strerror(number)
    return "it is not a serial port" if "configure port" in str(error) else str(error)
