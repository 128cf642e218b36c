"""`board flash`: writing what `synth` built into a board's flash."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from snnhw.flows import progress
from snnhw.flows.hardware import BOOT_IMAGE, MANIFEST
from snnhw.fpga.boards import Board, find_board
from snnhw.fpga.synthesis import FAMILIES
from snnhw.ir.boot import BOOT_ADDRESS
from snnhw.spec.errors import InputError, ToolError

TIMEOUT_SECONDS = 600


@dataclass(frozen=True)
class Flashed:
    board: str
    commands: list[list[str]]


def flash(build: str | Path = "out", *, board: str | None = None, dry_run: bool = False) -> Flashed:
    """`build` is the folder that `synth` or `run` wrote, or the bitstream in it."""
    folder = Path(build).parent if Path(build).is_file() else Path(build)
    target, boots = _read_manifest(folder)
    if board is not None and find_board(board).name != target.name:
        raise InputError(f"{folder} was built for {target.name}, not for {board}")

    # The bitstream goes last, so that the chip starts only once its model is in place.
    files = {folder / BOOT_IMAGE: BOOT_ADDRESS} if boots else {}
    files[folder / FAMILIES[target.chip.family].bitstream] = 0
    if Path(build).is_file() and Path(build) not in files:
        raise InputError(f"{build} is not the bitstream of the build in {folder}")
    for path in files:
        if not path.is_file() or not path.stat().st_size:
            raise InputError(f"{path} is missing or empty; run `snnhw synth` again")
    if target.programmer is None:
        steps = " and ".join(f"{path} at {address:#x}" for path, address in files.items())
        raise InputError(f"snnhw knows no programmer for {target.name}: write {steps} with its own")

    commands = [target.flash_command(path, address) for path, address in files.items()]
    if not dry_run:
        target.programmer.find()
        for path, command in zip(files, commands, strict=True):
            with progress.status(f"writing {path}"):
                _run(command)
    return Flashed(target.name, commands)


def _read_manifest(folder: Path) -> tuple[Board, bool]:
    if not (path := folder / MANIFEST).is_file():
        raise InputError(f"there is no build in {folder}; `snnhw synth --out {folder}` makes one")
    try:
        manifest = json.loads(path.read_bytes())
        return find_board(str(manifest["board"])), bool(manifest["boots_from_flash"])
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged; run `snnhw synth` again") from None


def _run(command: list[str]) -> None:
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise ToolError(
            f"{command[0]} did not finish in {TIMEOUT_SECONDS:g} s; plug the board in again"
        ) from None
    if done.returncode:
        lines = done.stdout.decode(errors="replace").strip().splitlines()
        said = " ".join(line.strip() for line in lines[-3:]) or f"status {done.returncode}"
        raise ToolError(f"{command[0]} failed: {said}")
