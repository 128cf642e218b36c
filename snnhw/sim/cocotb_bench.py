"""What the Verilog simulators share: a bench whose jobs cocotb carries out."""

import json
import secrets
import shutil
import socket
import tempfile
import threading
from abc import abstractmethod
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Listener
from pathlib import Path
from typing import Any

from snnhw.fpga.netlist import TOP, Wired
from snnhw.sim.bench import Bench, Capture, Job, Waveform
from snnhw.spec.errors import CheckError, ToolError

ADDRESS_VARIABLE = "SNNHW_BENCH"  # The host, the port and the key, as JSON.
RECORDING = "waveform.vcd"


class CocotbBench(Bench):
    """cocotb runs in the simulator's process, so jobs reach it through a socket.

    That is a loopback socket, which every system has, and a random key keeps others out of it.
    """

    title: str
    connection: Any = None

    def __init__(self, design: Wired, waveform: Waveform | None = None) -> None:
        self.waveform, runner = waveform, self.make_runner()
        self.scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self.scratch.name)
        self._build(runner, self.sources(design))

        key, self.stopped = secrets.token_hex(), threading.Event()
        with Listener(("127.0.0.1", 0), authkey=key.encode()) as listener:
            arguments = runner, listener.address, key
            self.thread = threading.Thread(target=self._simulate, args=arguments, daemon=True)
            self.thread.start()
            self.connection = self._accept(listener)
        self.connection.send(design.ports)

    @abstractmethod
    def make_runner(self) -> Any:
        """cocotb's runner, or a refusal if the simulator is missing."""

    @abstractmethod
    def sources(self, design: Wired) -> dict[str, str]:
        """Verilog by file name. For a waveform, it includes what writes `RECORDING`."""

    @abstractmethod
    def build_options(self) -> dict[str, Any]:
        """For the runner's `build`."""

    def run(self, job: Job) -> Capture:
        try:
            self.connection.send(job)
            answer = self.connection.recv()
        except (EOFError, OSError):
            raise self._failure() from None
        if isinstance(answer, CheckError):
            raise answer
        return answer

    def close(self) -> None:
        self.connection.close()
        self.thread.join(timeout=30)
        if self.waveform and (recorded := self.folder / RECORDING).exists():
            shutil.move(recorded, self.waveform.path)
        self.scratch.cleanup()

    def _build(self, runner: Any, sources: dict[str, str]) -> None:
        for name, text in sources.items():
            (self.folder / name).write_bytes(text.encode())
        try:
            runner.build(
                sources=[self.folder / name for name in sources],
                hdl_toplevel=TOP,
                build_dir=self.folder,
                log_file=self.folder / "log",
                **self.build_options(),
            )
        except (SystemExit, RuntimeError):
            raise self._failure() from None

    def _simulate(self, runner: Any, address: tuple[str, int], key: str) -> None:
        try:
            runner.test(
                test_module="snnhw.sim.cocotb_server",
                hdl_toplevel=TOP,
                extra_env={ADDRESS_VARIABLE: json.dumps([*address, key])},
                results_xml=str(self.folder / "results.xml"),
                log_file=self.folder / "log",
            )
        except (SystemExit, RuntimeError):
            pass  # A failure shows as a closed connection, and is reported from the log.
        finally:
            self.stopped.set()
            if self.connection is None:  # Wake `_accept`, which has no time-out.
                with suppress(OSError):
                    socket.create_connection(address).close()

    def _accept(self, listener: Listener) -> Any:
        while not self.stopped.is_set():
            with suppress(AuthenticationError, EOFError, ConnectionError):
                return listener.accept()
        raise self._failure()

    def _failure(self) -> ToolError:
        log = self.folder / "log"
        lines = log.read_text(errors="replace").strip().splitlines() if log.exists() else []
        errors = [line.strip() for line in lines if "error" in line.lower()]
        return ToolError(f"{self.title} stopped: {' '.join(errors[:2] or lines[-2:])}")
