"""`board flash`, with a stand-in for the build and a programmer that writes into a file."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest

import snnhw
from snnhw.fpga import programmers, synthesis
from snnhw.fpga.tools import run_tool
from snnhw.ir.boot import BOOT_ADDRESS
from snnhw.sim.bridge import SimulatedBridge
from tests.boards import NETWORK, backend_on, icebreaker, taught
from tests.support import noisy_images, write_idx_folder

BITSTREAM = b"a bitstream"
WRITES_FLASH = """
*_, offset, file = sys.argv
with open("flash", "r+b") as flash:
    flash.seek(int(offset))
    if "--dump-flash" in sys.argv:
        open(file, "wb").write(flash.read(int(sys.argv[sys.argv.index("--file-size") + 1])))
    else:
        flash.write(open(file, "rb").read())
"""


@pytest.fixture
def build(monkeypatch):
    def place_and_route(top, folder, *_):
        family = synthesis.FAMILIES[top.board.chip.family]
        for name in (family.bitstream, family.constraints):
            (folder / name).write_bytes(BITSTREAM)
        return synthesis.Placement(1, 100, {"logic_cells": {"used": 1, "available": 2}})

    monkeypatch.setattr(synthesis, "build", place_and_route)
    return lambda board, out="out", net=None: snnhw.synth(net or taught(NETWORK), out, board=board)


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
    monkeypatch.setattr(programmers, "TIMEOUT_SECONDS", 0.1)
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


def test_a_stale_or_mixed_build_is_refused(cli, refused, build):
    taught(NETWORK, seed=1).save("out/model.npz")  # An earlier run's, which the build supersedes.
    source = taught(NETWORK).save("mine.npz")
    build("icebreaker", net=source)
    cli("board flash --dry-run")
    taught(NETWORK).save("out/model.npz")  # As `run` does.
    cli("board flash --dry-run")
    for path in (Path("out/model.npz"), source):
        taught(NETWORK, seed=2).save(path)
        assert f"{path} is newer than the build" in refused("board flash --dry-run")
        path.unlink()
    snnhw.export_board(taught(NETWORK, seed=2), "out")
    assert "out/boot.bin was replaced" in refused("board flash --dry-run")
    old = {"board": "icebreaker", "baud": 3_000_000, "boots_from_flash": True}
    Path("out/build.json").write_text(json.dumps(old))
    assert "from an older snnhw" in refused("board flash --dry-run")


@pytest.mark.parametrize(
    ("packing", "option", "address"),
    [
        ("--bootaddr 0x200000 --spimode qspi --freq 38.8", "", 0x200000),  # As the DFU bootloader.
        ("--bootaddr 0x200000", "--overwrite-bootloader", 0),
        ("", "", 0),
    ],
)
def test_a_ulx3s_keeps_its_bootloader(cli, build, programmer, packing, option, address):
    Path("empty.config").write_text(".device LFE5U-25F\n")
    run_tool("ecppack", ["--compress", *packing.split(), "empty.config", "flash"], Path())
    before = Path("flash").read_bytes()
    build("ulx3s-25f")
    programmer("openFPGALoader")
    cli(f"board flash {option}")
    after = Path("flash").read_bytes()
    assert after.find(BITSTREAM) == address
    assert after.startswith(before) == bool(address)


def test_a_flash_that_cannot_be_read_is_not_written_from_its_start(cli, build, programmer):
    build("ulx3s-25f")
    programmer("openFPGALoader", "")
    assert cli("board flash")["commands"][0][-2] == str(0x200000)


def test_a_load_into_sram(cli, refused, build, programmer):
    build("ecpix5")
    (command,) = cli("board flash --sram --board ecpix5-r03 --dry-run")["commands"]
    assert command[:-1] == ["openFPGALoader", "--cable", "ft4232", "--write-sram"]
    build("icesugar")
    assert "can only write flash" in refused("board flash --sram")
    build("icebreaker")
    programmer("iceprog", "print('cdone: low\\ncdone: high')")
    done = cli("board flash --sram")
    assert done["commands"] == [["iceprog", "-S", str(Path("out/snnhw.bin").absolute())]]
    assert "holds no model until a host loads one" in done["note"]
    programmer("iceprog", "print('cdone: high\\ncdone: low')")
    assert "jumpers" in refused("board flash --sram")


def test_icesprog_fails_with_status_0(refused, build, programmer):
    build("icesugar")
    programmer("icesprog", "print('iCELink CMD_FLASH_READ_SECTOR failed.\\ndone')")
    assert "CMD_FLASH_READ_SECTOR failed" in refused("board flash")


def test_run_replaces_its_own_output_and_leaves_a_build_that_flashes(cli, build):
    write_idx_folder(Path("data"), noisy_images(NETWORK, 30), noisy_images(NETWORK, 9))
    Path("net.toml").write_text(snnhw.describe(NETWORK))
    earlier = taught(NETWORK.with_training(seed=9))  # Written without a seal, as 0.2.0 did.
    earlier.save("out/model.npz")
    Path("out/network.toml").write_text(snnhw.describe(earlier.network))
    cli("run net.toml --data data --seed 1")
    assert snnhw.load_network("out/network.toml").training.seed == 1
    cli("board flash --dry-run")
