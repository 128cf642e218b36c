"""`board flash`, with a stand-in for the build and a programmer that writes into a file."""

import sys
from pathlib import Path

import numpy as np
import pytest

import snnhw
from snnhw.flows import flashing
from snnhw.fpga import synthesis
from snnhw.ir.boot import BOOT_ADDRESS
from snnhw.sim.bridge import SimulatedBridge
from tests.boards import NETWORK, backend_on, icebreaker, taught

BITSTREAM = b"a bitstream"
WRITES_FLASH = """
*_, offset, file = sys.argv
with open("flash", "r+b") as flash:
    flash.seek(int(offset))
    flash.write(open(file, "rb").read())
"""


@pytest.fixture
def build(monkeypatch):
    def place_and_route(top, folder, *_):
        family = synthesis.FAMILIES[top.board.chip.family]
        for name in (family.bitstream, family.constraints):
            (folder / name).write_bytes(BITSTREAM)
        return synthesis.Placement(1, 100, {})

    monkeypatch.setattr(synthesis, "build", place_and_route)
    return lambda board, out="out": snnhw.synth(taught(NETWORK), out, board=board)


@pytest.fixture
def programmer(monkeypatch, tmp_path):
    """The only program on the PATH, so that no real one can be run."""
    (folder := tmp_path / "bin").mkdir()
    Path("flash").write_bytes(b"\xff" * 2 * BOOT_ADDRESS)

    def install(name, script=WRITES_FLASH):
        monkeypatch.setenv("PATH", str(folder))
        (folder / name).write_text(f"#!{sys.executable}\nimport sys, time\n{script}")
        (folder / name).chmod(0o755)

    return install


def test_what_is_flashed_boots(cli, build, programmer):
    icebreaker()  # Compiled while the compiler is still on the PATH.
    build("icebreaker", "my;build")
    programmer("iceprog")
    cli("board flash my;build")
    flash = Path("flash").read_bytes()
    assert flash.startswith(BITSTREAM)
    board = icebreaker(lambda _: flash[BOOT_ADDRESS:])
    np.testing.assert_equal(backend_on(SimulatedBridge(board)).read_state(), taught(NETWORK).state)


def test_an_ecp5_gets_its_bitstream_and_no_boot_image_of_an_earlier_build(cli, build, programmer):
    build("icebreaker")
    assert build("ulx3s-25f").boot_image is None
    programmer("openFPGALoader")
    assert len(cli("board flash --dry-run")["commands"]) == 1
    assert set(Path("flash").read_bytes()) == {0xFF}
    cli("board flash out/snnhw.bit --board ULX3S-25F")
    assert Path("flash").read_bytes().rstrip(b"\xff") == BITSTREAM
    assert "is not the bitstream" in cli("board flash out/snnhw.bin", 2)["error"]


@pytest.mark.parametrize(
    ("name", "script", "cause"),
    [
        ("other", "", "iceprog is missing: install the package"),
        ("iceprog", "sys.exit('init..\\nNo FTDI device')", "iceprog failed: init.. No FTDI device"),
        ("iceprog", "sys.exit(3)", "iceprog failed: status 3"),
    ],
)
def test_a_programmer_that_fails(refused, build, programmer, name, script, cause):
    build("icebreaker")
    programmer(name, script)
    assert cause in refused("board flash")


def test_a_programmer_that_hangs(refused, build, programmer, monkeypatch):
    build("icebreaker")
    programmer("iceprog", "time.sleep(100)")
    monkeypatch.setattr(flashing, "TIMEOUT_SECONDS", 0.1)
    assert "iceprog did not finish in 0.1 s" in refused("board flash")


def test_nothing_is_written_from_a_wrong_or_broken_build(refused, build, programmer):
    programmer("iceprog")
    assert "there is no build in out" in refused("board flash")
    build("ice40-hx8k-b-evn")
    assert "no programmer for ice40-hx8k-b-evn: write out/snnhw.bin at" in refused("board flash")
    build("icebreaker")
    assert "built for icebreaker, not for icesugar" in refused("board flash --board icesugar")
    Path("out/snnhw.bin").unlink()
    assert "out/snnhw.bin is missing" in refused("board flash")
    Path("out/build.json").write_text("[]")
    assert "out/build.json is damaged" in refused("board flash")
