"""The bench on Verilator: the exported Verilog under cocotb, with no warning switched off here."""

import shlex
import shutil
from typing import Any

from cocotb_tools.runner import Verilator

from snnhw.fpga.netlist import TOP, Wired, to_verilog
from snnhw.sim.cocotb_bench import RECORDING, CocotbBench
from snnhw.sim.compiler import find_compiler
from snnhw.sim.installed import find_verilator
from snnhw.spec.errors import ToolError

# Verilator can't stop recording, but the run ends a few images after a mismatch.
RECORDER = """\
`timescale 1ns / 1ps
module recorder(input clk);
  longint cycle = 0;
  always @(posedge clk) begin
    cycle <= cycle + 1;
    if (cycle == {start}) begin
      $dumpfile("{file}");
      $dumpvars;
    end
  end
endmodule
bind {top} recorder recorder(.clk(clk));
"""


class Runner(Verilator):
    def __init__(self) -> None:
        super().__init__()
        self.executable, _ = find_verilator()
        self.compiler = shlex.join(find_compiler())
        if not shutil.which("make"):
            raise ToolError("Verilator needs make: install the package make")

    def _simulator_in_path_build_only(self) -> None:
        """It need not be on PATH."""

    def _build_command(self) -> Any:
        verilate, make = super()._build_command()
        # conda's Verilator names tools that are there only while its environment is active.
        tools = [f"CXX={self.compiler}", f"LINK={self.compiler}", "AR=ar"]
        # Python sets the pace of this bench, so optimising would only lengthen the build.
        quickly = ["OPT_FAST=-O0", "OPT_GLOBAL=-O0", "VM_PARALLEL_BUILDS=0"]
        return [verilate, [*make, *tools, *quickly]]

    def _test_command(self) -> Any:
        # With --trace, cocotb records the whole run.
        return [[word for word in words if word != "--trace"] for words in super()._test_command()]


class VerilatorBench(CocotbBench):
    title = "Verilator"

    def make_runner(self) -> Any:
        return Runner()

    def sources(self, design: Wired) -> dict[str, str]:
        sources = {f"{TOP}.v": to_verilog(design.rtlil())}
        if self.waveform:
            start = self.waveform.first_cycle
            sources["recorder.sv"] = RECORDER.format(file=RECORDING, top=TOP, start=start)
        return sources

    def build_options(self) -> dict[str, Any]:
        return {"waves": self.waveform is not None}
