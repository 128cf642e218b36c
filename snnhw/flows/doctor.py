"""`doctor`: which tools are here, and what each is needed for."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import metadata

from snnhw.fpga.boards import BOARDS
from snnhw.fpga.programmers import PROGRAMMERS, Programmer
from snnhw.fpga.tools import YOWASP_TOOLS, find_tool
from snnhw.sim.compiler import find_compiler, try_compiler
from snnhw.sim.installed import find_cocotb, find_icarus, find_verilator
from snnhw.spec.errors import ToolError


@dataclass(frozen=True)
class Finding:
    tool: str
    needed_for: str
    required: bool  # By `snnhw run`.
    found: bool
    detail: str  # What was found, or how to get it.


def doctor() -> list[Finding]:
    after_yosys = [name for name in YOWASP_TOOLS if name != "yosys"]
    return [
        _check("yosys", "export, verify and synth", True, partial(_yowasp, "yosys")),
        *(_check(name, "synth", True, partial(_yowasp, name)) for name in after_yosys),
        _check("C++ compiler", "verify", True, _compiler),
        _check("cocotb", "verify --sim icarus, verilator and netlist", False, find_cocotb),
        _check("Icarus Verilog", "verify --sim icarus and --sim netlist", False, find_icarus),
        _check("Verilator", "verify --sim verilator", False, _verilator),
        *(_check(tool.name, _flashing(tool), False, tool.find) for tool in PROGRAMMERS),
    ]


def _check(tool: str, needed_for: str, required: bool, find: Callable[[], str]) -> Finding:
    try:
        return Finding(tool, needed_for, required, True, find())
    except ToolError as error:
        return Finding(tool, needed_for, required, False, str(error))


def _yowasp(name: str) -> str:
    find_tool(name)
    return f"{YOWASP_TOOLS[name]} {metadata.version(YOWASP_TOOLS[name])}"


def _compiler() -> str:
    try_compiler()
    return " ".join(find_compiler())


def _verilator() -> str:
    path, version = find_verilator()
    return f"{path} {version}"


def _flashing(programmer: Programmer) -> str:
    boards = [board.name for board in BOARDS.values() if board.programmer == programmer]
    return f"board flash on {', '.join(boards)}"
