"""The programs that write a board's flash, or load its FPGA directly."""

import re
import shutil
import subprocess
from dataclasses import dataclass

from snnhw.spec.errors import ToolError

TIMEOUT_SECONDS = 600


@dataclass(frozen=True)
class Programmer:
    name: str
    source: str  # Where to get it.
    flash_options: tuple[str, ...] = ()  # `-o OFFSET FILE` follows them.
    sram_options: tuple[str, ...] | None = None  # None if it can only write flash.
    silent_failure: str | None = None  # A pattern in its output that means failure at status 0.

    def find(self) -> str:
        if not (path := shutil.which(self.name)):
            raise ToolError(f"{self.name} is missing: install {self.source}")
        return path

    def run(self, command: list[str]) -> str:
        """Run a command of this programmer's, and give what it printed."""
        self.find()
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
                f"{self.name} did not finish in {TIMEOUT_SECONDS:g} s; plug the board in again"
            ) from None
        output = done.stdout.decode(errors="replace").strip()
        if done.returncode:
            said = " ".join(line.strip() for line in output.splitlines()[-3:])
            raise ToolError(f"{self.name} failed: {said or f'status {done.returncode}'}")
        if self.silent_failure and (found := re.search(self.silent_failure, output)):
            raise ToolError(f"{self.name} failed: {found[0]}")
        return output


ICEPROG = Programmer(
    "iceprog", "the package fpga-icestorm (elsewhere: icestorm)", sram_options=("-S",)
)
ICESPROG = Programmer(
    "icesprog",
    "it from tools/ in MuseLab's wuxx/icesugar repository",
    flash_options=("-w",),
    silent_failure=r"\w+ (0x\w+ )?failed\.",
)
OPENFPGALOADER = Programmer(
    "openFPGALoader",
    "the package openfpgaloader",
    flash_options=("--write-flash", "--verify"),
    sram_options=("--write-sram",),
)
PROGRAMMERS = (ICEPROG, ICESPROG, OPENFPGALOADER)
