"""The simulators, by name."""

import pkgutil
from dataclasses import dataclass

from snnhw.fpga.boards import Board
from snnhw.fpga.netlist import Wired
from snnhw.sim.bench import Bench, Waveform
from snnhw.sim.installed import find_cocotb
from snnhw.spec.errors import InputError


@dataclass(frozen=True)
class Simulator:
    bench: str  # As module:class, so that only the one in use is imported.
    # The others run thousands of cycles a second, so they get few images, and only the weights
    # that learning touched are read back.
    fast: bool
    uses_cocotb: bool = False
    fills_spram: bool = False  # Unlike on the chip, SPRAM starts with the core's weights.
    family: str | None = None  # If it simulates only one family's cells.

    def check_board(self, board: Board) -> None:
        if self.family not in (None, board.chip.family):
            raise InputError(
                f"only an iCE40's netlist can be simulated, and {board.name} has an "
                f"{board.chip.name}, whose block RAM has no open simulation model"
            )

    def open(self, design: Wired, waveform: Waveform | None = None) -> Bench:
        return pkgutil.resolve_name(f"snnhw.sim.{self.bench}")(design, waveform)


SIMULATORS = {
    "cxxrtl": Simulator("cxxrtl:CxxrtlBench", fast=True),
    "amaranth": Simulator("pysim:AmaranthBench", fast=False, fills_spram=True),
    "icarus": Simulator("icarus:IcarusBench", fast=False, uses_cocotb=True),
    "verilator": Simulator("verilator:VerilatorBench", fast=False, uses_cocotb=True),
    "netlist": Simulator("netlist:NetlistBench", fast=False, uses_cocotb=True, family="ice40"),
}


def find_simulator(name: str) -> Simulator:
    if name.lower() not in SIMULATORS:
        raise InputError(f"there is no simulator {name}; there are {', '.join(SIMULATORS)}")
    if (simulator := SIMULATORS[name.lower()]).uses_cocotb:
        find_cocotb()
    return simulator
