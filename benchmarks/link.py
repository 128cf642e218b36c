"""The serial link, with `edge` on the iCEBreaker and the embedded digits."""

import tempfile
import time
from pathlib import Path

import numpy as np

import snnhw
from benchmarks.part import Figures
from benchmarks.subject import Subject
from snnhw.flows.hardware import board_design
from snnhw.fpga.boards import find_board
from snnhw.fpga.fit import fitting_mapping
from snnhw.host.backend import BoardBackend
from snnhw.host.connection import Connection
from snnhw.ir.framing import BITS_PER_BYTE
from snnhw.ir.graph import lower
from snnhw.ir.numbers import WORD_BITS
from snnhw.ir.retina_window import retina_window
from snnhw.sim.board import SimulatedBoard
from snnhw.sim.bridge import SimulatedBridge
from snnhw.sim.noise import Noise

NOISE = 1 / 5000
STREAM_IMAGES, CORE_IMAGES, EXACT_IMAGES = 200, 1000, 2000
# For each stream: the USB bridge's latency timer in seconds, and the noise.
STREAMS = {"1 ms latency": (0.001, 0), "16 ms latency": (0.016, 0), "noisy": (0.001, NOISE)}


def rate(subject: Subject) -> Figures:
    """The real driver and the real baud rate, timed in the board's simulated cycles."""
    data = snnhw.load_data("sample")
    board, model = find_board("icebreaker"), snnhw.train("edge", data, epochs=1).model
    top, flash = board_design(model, board, fitting_mapping(model.network, board))
    split = data.train[: subject.images(STREAM_IMAGES, len(data.train))]
    with SimulatedBoard(top.serial, flash) as simulated:
        milliseconds = 0
        while simulated.run(round(board.clock_mhz * 1000)):
            milliseconds += 1
        yield "boot, ms", milliseconds
        for name, (latency, noise) in STREAMS.items():
            line = SimulatedBridge(simulated, latency, Noise(noise, 1), Noise(noise, 2))
            connection = Connection(line, timeout=10)
            backend = BoardBackend(connection, connection.greet(), model.graph)
            started = line.now()
            backend.learn(split.images, split.labels)
            seconds = line.now() - started
            share = split.images.size * BITS_PER_BYTE / line.baud / seconds
            yield f"{name}, pixels in % of the line", 100 * share
            yield f"{name}, images/s", len(split) / seconds
    images = subject.images(CORE_IMAGES, len(data.train))
    core = snnhw.verify(model, data, board=board.name, learn=True, images=images)
    yield "core alone, learning, images/s", board.clock_mhz * 1e6 / core.cycles_per_image


def exact(subject: Subject) -> Figures:
    """Train through a virtual board's pseudo-terminal, and compare every register."""
    data = snnhw.load_data("sample")
    data = snnhw.Dataset(
        data.train[: subject.images(EXACT_IMAGES, len(data.train))], data.test[:20]
    )
    golden = snnhw.train("edge", data, epochs=1).model.state
    for name, noise in (("clean", 0), ("noisy", NOISE)):
        started = time.perf_counter()
        with (
            tempfile.TemporaryDirectory() as folder,
            snnhw.virtual_board("edge", Path(folder, "board"), data=data, noise=noise) as board,
        ):
            yield f"{name}, to build and boot, s", time.perf_counter() - started
            done = snnhw.train("edge", data, epochs=1, backend="board", port=board.link)
        wrong = sum(int(np.sum(array != golden[key])) for key, array in done.model.state.items())
        yield f"{name}, images learned", len(data.train)
        yield f"{name}, bytes hit on the way to the board", board.to_board.hits
        yield f"{name}, bytes hit on the way back", board.to_host.hits
        yield f"{name}, words unlike the golden model's", wrong
        yield f"{name}, images/s on this computer", done.images_per_second


def limits(_: Subject) -> Figures:
    """What the payload's bytes alone allow."""
    fast, slow = (find_board(board).baud / BITS_PER_BYTE for board in ("icebreaker", "icesugar"))
    yield "digits on the iCESugar, images/s", slow / 28**2
    for preset in ("retina-64", "retina-256"):
        retina = lower(snnhw.load_network(preset)).lone_retina
        words = retina.height * retina.width + retina.spikes * retina_window(retina).words_per_spike
        yield f"{preset} at 3 Mbaud, frames/s", fast / (words * WORD_BITS / 8)
