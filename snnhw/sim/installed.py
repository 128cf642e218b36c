"""Finding the Verilog simulators, and cocotb, which not every machine can install."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from snnhw.spec.errors import ToolError

OLDEST = "5.036"  # That cocotb 2 works with.
HOW_TO_GET = "conda-forge and Homebrew have a recent one, as the package verilator"


def find_cocotb() -> str:
    """Its name and version."""
    if not importlib.util.find_spec("cocotb"):
        raise ToolError(
            "cocotb is missing: pip install 'cocotb~=2.1', which needs Python 3.14 or older, and "
            "on Arm Linux a C++ compiler; --sim cxxrtl and --sim amaranth work without it"
        )
    return f"cocotb {metadata.version('cocotb')}"


def find_icarus() -> str:
    if not (path := shutil.which("iverilog")) or not shutil.which("vvp"):
        raise ToolError(
            "Icarus Verilog is missing: install the package iverilog (Homebrew: icarus-verilog)"
        )
    return path


def find_verilator() -> tuple[str, str]:
    """Its path and version. One in the virtual environment comes before the system's."""
    places = [str(Path(sys.executable).parent), *os.get_exec_path()]
    if not (path := shutil.which("verilator", path=os.pathsep.join(places))):
        raise ToolError(f"Verilator {OLDEST} or later is missing: {HOW_TO_GET}")
    done = subprocess.run([path, "--version"], capture_output=True, text=True)
    if not (found := re.match(r"Verilator (\d+\.\d+)", done.stdout)):
        raise ToolError(f"{path} doesn't give its version: {done.stderr.strip()[:200]}")
    if float(found[1]) < float(OLDEST):
        raise ToolError(
            f"{path} is Verilator {found[1]}, and cocotb needs {OLDEST} or later: {HOW_TO_GET}"
        )
    return path, found[1]
