from pathlib import Path

import pytest

import snnhw


@pytest.fixture
def install(monkeypatch):
    """Hides the machine's programs, and gives a way to put a script in the place of one."""
    folder = Path("bin").absolute()
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setattr("sys.executable", str(Path("elsewhere/python").absolute()))
    monkeypatch.setattr("snnhw.flows.doctor.try_compiler", lambda: None)

    def install(name, script=""):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    return install


def finding(tool):
    return next(found for found in snnhw.doctor() if found.tool == tool)


@pytest.mark.parametrize(
    ("script", "found", "detail"),
    [
        (None, False, "Verilator 5.036 or later is missing: conda-forge"),
        ("echo Verilator 5.006 2023-01-22", False, "is Verilator 5.006, and cocotb needs 5.036"),
        ("echo no perl >&2; exit 1", False, "doesn't give its version: no perl"),
        ("echo Verilator 5.036 2025-04-27", True, "bin/verilator 5.036"),
    ],
)
def test_verilator_must_be_recent(install, script, found, detail):
    if script:
        install("verilator", script)
    assert finding("Verilator").found == found
    assert detail in finding("Verilator").detail


def test_verify_says_that_verilator_is_too_old(install):
    install("verilator", "echo Verilator 4.228")
    with pytest.raises(snnhw.ToolError, match=r"is Verilator 4\.228"):
        snnhw.verify("edge", sim="verilator", learn=True)


def test_programmers_are_optional_and_say_which_boards_need_them(install):
    install("iceprog")
    assert finding("iceprog").found
    missing = finding("openFPGALoader")
    assert not (missing.found or missing.required)
    assert "install the package openfpgaloader" in missing.detail
    assert "ulx3s-25f" in missing.needed_for
