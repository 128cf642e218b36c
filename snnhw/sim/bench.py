"""What every simulator offers: feed a design's input streams and record its output streams."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from snnhw.fpga.netlist import Port
from snnhw.ir.arrays import Integers

CLOCK_NS = 10


@dataclass(frozen=True)
class Waveform:
    """A VCD file to write, and the cycles that it should cover."""

    path: Path
    first_cycle: int
    last_cycle: int


@dataclass(frozen=True)
class Job:
    """Runs until all is sent and all that is expected has come."""

    send: dict[str, Integers]  # For each stream, a row of fields for each payload.
    expect: dict[str, int]  # How many payloads to wait for. Streams not named aren't recorded.
    patience: int  # Give up after this many cycles in which nothing goes, or comes as expected.
    stall: float = 0  # Chance that a stream pauses, in each cycle in which it may.
    seed: int = 1


@dataclass(frozen=True)
class Capture:
    cycles: dict[str, Integers]  # When each payload came.
    payloads: dict[str, Integers]
    hung: bool
    end_cycle: int


class Bench(ABC):
    """A running simulation. Its design is reset once, at the start."""

    @abstractmethod
    def run(self, job: Job) -> Capture: ...

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def capture(ports: list[Port], rows: dict[str, Integers], hung: bool, end_cycle: int) -> Capture:
    """From each stream's flat list of cycles and raw fields."""
    cycles, payloads = {}, {}
    for port in (port for port in ports if port.name in rows):
        table = np.asarray(rows[port.name], np.int64).reshape(-1, 1 + len(port.fields))
        signs = np.array([shape.signed << shape.width - 1 for shape in port.fields.values()])
        cycles[port.name], payloads[port.name] = table[:, 0], (table[:, 1:] ^ signs) - signs
    return Capture(cycles, payloads, hung, end_cycle)


class Driver:
    """One job, cycle by cycle, for the simulators that are driven from Python."""

    def __init__(self, ports: list[Port], job: Job, cycle: int) -> None:
        self.ports, self.job, self.cycle, self.last_move = ports, job, cycle, cycle
        self.sources = [port for port in ports if port.name in job.send]
        self.sinks = [port for port in ports if port.name in job.expect]
        self.sent = dict.fromkeys(job.send, 0)
        self.offered = dict.fromkeys(job.send, False)
        self.rows: dict[str, list[list[int]]] = {name: [] for name in job.expect}
        self.random = random.Random(job.seed)
        self.wires: dict[str, int] = {}

    @property
    def finished(self) -> bool:
        return all(self.sent[name] == len(rows) for name, rows in self.job.send.items()) and all(
            len(self.rows[name]) >= count for name, count in self.job.expect.items()
        )

    @property
    def running(self) -> bool:
        return not self.finished and self.cycle - self.last_move <= self.job.patience

    def drive(self) -> dict[str, int]:
        """The input wires that change for the next cycle. After the job's end, all streams rest."""
        wires, running = {}, self.running
        for port in self.sources:
            rows, at = self.job.send[port.name], self.sent[port.name]
            if not self.offered[port.name] and at < len(rows) and self._goes():
                self.offered[port.name] = True
                for wire, shape, value in zip(
                    port.payload, port.fields.values(), rows[at], strict=True
                ):
                    wires[wire] = int(value) % 2**shape.width
            wires[port.valid] = int(running and self.offered[port.name])
        for port in self.sinks:
            if port.stalls:
                wires[port.ready] = int(running and self._goes())
        changed = {wire: value for wire, value in wires.items() if self.wires.get(wire) != value}
        self.wires |= changed
        return changed

    def sample(self, read: Callable[[str], int]) -> None:
        """Take the handshakes of this cycle. `read` gives a wire's bits as an unsigned number."""
        for port in self.sources:
            if self.offered[port.name] and read(port.ready):
                self.offered[port.name], self.last_move = False, self.cycle
                self.sent[port.name] += 1
        for port in self.sinks:
            if self.wires.get(port.ready, 1) and read(port.valid):
                self.rows[port.name].append([self.cycle, *map(read, port.payload)])
                if port.stalls and len(self.rows[port.name]) <= self.job.expect[port.name]:
                    self.last_move = self.cycle
        self.cycle += 1

    def capture(self) -> Capture:
        rows = {name: np.array(rows) for name, rows in self.rows.items()}
        return capture(self.ports, rows, not self.finished, self.cycle)

    def _goes(self) -> bool:
        return self.random.random() >= self.job.stall
