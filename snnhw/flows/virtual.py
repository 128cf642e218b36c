"""`board virtual`: a simulated board on a serial port."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from snnhw.data.sources import Data
from snnhw.flows import board_records, progress
from snnhw.flows.hardware import board_design, configured_board
from snnhw.flows.inputs import Net, model_for_hardware
from snnhw.fpga.baud import MIN_CYCLES_PER_BIT
from snnhw.fpga.boards import find_board
from snnhw.fpga.fit import choose_mapping
from snnhw.ir.mapping import Lanes
from snnhw.sim import terminal
from snnhw.sim.board import SimulatedBoard
from snnhw.sim.noise import Noise
from snnhw.spec.errors import InputError


@dataclass(frozen=True)
class VirtualBoard:
    link: Path
    to_board: Noise
    to_host: Noise
    serving: Future[None]

    def wait(self) -> None:
        """Until Ctrl-C."""
        self.serving.result()


@contextmanager
def virtual_board(
    net: Net,
    link: str | Path,
    *,
    data: Data = "sample",
    board: str = "icebreaker",
    lanes: Lanes | None = None,
    baud: int | None = None,
    boot_image: str | Path | None = None,
    noise: float = 0,
) -> Iterator[VirtualBoard]:
    """Runs in the background, behind a pseudo-terminal that `link` leads to once it has booted.

    Its flash holds the file `boot_image`, or by default what `board flash` would write. `noise` is
    the chance that a byte is damaged or dropped, in each direction.
    """
    terminal.check_link(link := Path(link))
    if not 0 <= noise <= 1:
        raise InputError(f"noise must be from 0 to 1, not {noise:g}")
    if baud is None:  # A terminal has no baud rate, and most cycles go to waiting for the wire.
        baud = int(find_board(board).clock_mhz * 1e6 / MIN_CYCLES_PER_BIT)
    target, model = configured_board(board, baud=baud), model_for_hardware(net, data)
    top, flash = board_design(model, target, choose_mapping(model.graph, target, lanes))
    if boot_image is not None:
        if not top.serial.boots:
            raise InputError(f"{target.name} reads no boot image")
        flash = Path(boot_image).read_bytes()

    with progress.status("building the simulation"):
        simulated = SimulatedBoard(top.serial, flash)
    board_records.note_built(model)
    with simulated:
        with progress.status("booting"):
            while simulated.run(terminal.SLICE_CYCLES):
                pass
        stop, cables = Event(), (Noise(noise, seed=1), Noise(noise, seed=2))
        with terminal.linked_terminal(link) as end, ThreadPoolExecutor(1) as pool:
            try:
                serving = pool.submit(terminal.serve, simulated, end, stop, *cables)
                yield VirtualBoard(link, *cables, serving)
            finally:
                stop.set()
            serving.result()
