"""`edge` on each board, over three placements."""

import tempfile
from pathlib import Path

import snnhw
from benchmarks.part import Figures
from benchmarks.subject import Subject
from snnhw.flows.hardware import board_design
from snnhw.fpga.boards import find_board
from snnhw.fpga.fit import fitting_mapping
from snnhw.fpga.synthesis import SEEDS, Build


def timing(subject: Subject, name: str) -> Figures:
    model, board = snnhw.train("edge", "sample", epochs=subject.epochs).model, find_board(name)
    mapping = fitting_mapping(model.network, board)
    top, _ = board_design(model, board, mapping)
    with tempfile.TemporaryDirectory() as folder:
        build = Build(top, Path(folder))
        build.synthesise()
        placements = {seed: build.place(seed) for seed in SEEDS}
    yield "lanes", mapping.lanes
    yield "clock, MHz", board.clock_mhz
    yield from (
        (f"Fmax with seed {seed}, MHz", placement.fmax_mhz)
        for seed, placement in placements.items()
    )
    slowest = min(placements.values(), key=lambda placement: placement.fmax_mhz)
    yield "margin, %", 100 * (slowest.fmax_mhz / board.clock_mhz - 1)
    yield from ((kind, usage["used"]) for kind, usage in slowest.resources.items())
