"""What Windows, Arm Linux and newer Pythons lack, as far as it can be imitated here."""

import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import snnhw
from snnhw.sim import compiler
from snnhw.sim.icarus import Runner
from tests.support import ROOT, fresh_model, lockstep, noisy_images, small_network

NETWORK = small_network(2, 2, neurons=3)


def in_icarus():
    return lockstep(fresh_model(NETWORK), *noisy_images(NETWORK, 4), sim="icarus")


@pytest.mark.parametrize(
    ("python", "system", "machine", "has_cocotb", "has_new_numba"),
    [
        ("3.14", "linux", "x86_64", True, True),
        ("3.15", "linux", "x86_64", False, True),
        ("3.12", "linux", "aarch64", False, True),
        ("3.12", "darwin", "arm64", True, True),
        ("3.12", "darwin", "x86_64", True, False),
        ("3.12", "win32", "AMD64", True, True),
    ],
)
def test_only_what_has_wheels_is_required(python, system, machine, has_cocotb, has_new_numba):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    there = {"python_version": python, "sys_platform": system, "platform_machine": machine}
    declared = map(Requirement, project["dependencies"])
    needs = [need for need in declared if not need.marker or need.marker.evaluate(there)]
    assert any(need.name == "cocotb" for need in needs) == has_cocotb
    assert any(need.name in ("nir", "h5py") for need in needs) == (python != "3.15")
    assert all("0.63" in need.specifier for need in needs if need.name == "numba") == has_new_numba


def test_without_cocotb_everything_imports_and_verify_says_what_to_do():
    program = f"""
import sys
sys.path.insert(0, {str(ROOT)!r})
sys.modules["cocotb"] = sys.modules["cocotb_tools"] = sys.modules["nir"] = None
import snnhw
from snnhw.cli.main import main
[getattr(snnhw, name) for name in snnhw.__all__]
sys.exit(main(["verify", "edge", "--sim", "icarus"]))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("snnhw: cocotb is missing: pip install")


def test_the_cocotb_bench_needs_neither_unix_sockets_nor_unix_line_ends(monkeypatch):
    write_text = Path.write_text

    def as_on_windows(path, text, encoding=None, errors=None, newline=None):
        return write_text(path, text, encoding, errors, newline or "\r\n")

    monkeypatch.setattr(Path, "write_text", as_on_windows)
    monkeypatch.delattr(socket, "AF_UNIX")
    assert in_icarus().mismatch is None


def test_a_simulator_that_stops_before_it_connects_is_reported(monkeypatch):
    monkeypatch.setattr(Runner, "test", lambda *_, **__: sys.exit(1))
    with pytest.raises(snnhw.ToolError, match="Icarus stopped"):
        in_icarus()


def test_a_compiler_whose_path_has_spaces_and_backslashes(monkeypatch):
    (path := Path("Program Files\\g++").absolute()).touch(0o755)
    monkeypatch.setenv("CXX", str(path))
    assert compiler.find_compiler() == [str(path)]
