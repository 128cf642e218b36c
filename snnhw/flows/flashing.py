"""`board flash`: writing what `synth` built into a board's flash, or straight into its FPGA."""

import re
from dataclasses import dataclass
from pathlib import Path

from snnhw.flows import progress
from snnhw.flows.manifest import BOOT_IMAGE, read_manifest
from snnhw.fpga.boards import Board, find_board
from snnhw.fpga.bootloader import has_bootloader
from snnhw.fpga.synthesis import FAMILIES
from snnhw.ir.boot import BOOT_ADDRESS
from snnhw.spec.errors import InputError, ToolError

WITHOUT_BOOT_IMAGE = (
    "Unless the flash has this build's boot.bin, the chip holds no model until a host loads one, "
    "as eval, predict and train do with --backend board."
)


@dataclass(frozen=True)
class Flashed:
    board: str
    commands: list[list[str]]
    note: str = ""


def flash(
    build: str | Path = "out",
    *,
    board: str | None = None,
    dry_run: bool = False,
    sram: bool = False,
    overwrite_bootloader: bool = False,
) -> Flashed:
    """`build` is the folder that `synth` or `run` wrote, or the bitstream in it.

    With `sram`, the FPGA runs it until power-off, and the flash stays as it is.
    """
    if sram and overwrite_bootloader:
        raise InputError("--sram writes no flash, so leave out --overwrite-bootloader")
    target, bitstream, boot_image = _checked_build(Path(build), board)
    # The bitstream goes last, so that the chip starts only once its model is in place.
    files = ({boot_image: BOOT_ADDRESS} if boot_image else {}) | {bitstream: 0}
    if (programmer := target.programmer) is None:
        steps = " and ".join(f"{path} at {address:#x}" for path, address in files.items())
        raise InputError(f"snnhw knows no programmer for {target.name}: write {steps} with its own")

    note = ""
    if sram:
        commands, note = [target.sram_command(bitstream)], WITHOUT_BOOT_IMAGE if boot_image else ""
    else:
        if target.after_bootloader and not overwrite_bootloader:
            files[bitstream], note = _place_for_bitstream(target, dry_run)
        commands = [target.flash_command(path, address) for path, address in files.items()]
    for command in [] if dry_run else commands:
        with progress.status(f"writing {Path(command[-1]).name}"):
            output = programmer.run(command)
        # iceprog's last word on the FPGA's "done" pin is its only sign of a failed load.
        if sram and re.findall(r"cdone: (\w+)", output)[-1:] == ["low"]:
            raise ToolError(
                "the FPGA did not take the bitstream: the board's jumpers must be set for SRAM "
                "programming, which they are not as it is sold; without --sram they needn't be"
            )
    return Flashed(target.name, commands, note)


def _checked_build(build: Path, board: str | None) -> tuple[Board, Path, Path | None]:
    """The board, the bitstream and the boot image of a build that is whole and current."""
    folder = build.parent if build.is_file() else build
    manifest = read_manifest(folder)
    built_for = find_board(manifest.board)
    target = built_for if board is None else find_board(board)
    if target.platform != built_for.platform:
        raise InputError(f"{folder} was built for {built_for.name}, not for {board}")
    bitstream = folder / FAMILIES[target.chip.family].bitstream
    boot_image = folder / BOOT_IMAGE if manifest.boots_from_flash else None
    if build.is_file() and build not in (bitstream, boot_image):
        raise InputError(f"{build} is not the bitstream of the build in {folder}")
    for path in filter(None, (bitstream, boot_image)):
        manifest.check_file(path)
    manifest.check_models(folder)
    return target, bitstream, boot_image


def _place_for_bitstream(board: Board, dry_run: bool) -> tuple[int, str]:
    """The address, and a note. It is 0 only if the flash is seen to have no bootloader."""
    address = board.after_bootloader
    if dry_run:
        return address, "The flash is read first. If it has no bootloader, the offset is 0."
    with progress.status("looking for a bootloader"):
        found = has_bootloader(board)
    if found is None:
        return address, (
            f"The flash could not be read, so the bitstream is at {address:#x}, where only a "
            "bootloader starts it. If the board has none, add --overwrite-bootloader."
        )
    return (address, f"The bootloader is kept, and starts {address:#x}.") if found else (0, "")
