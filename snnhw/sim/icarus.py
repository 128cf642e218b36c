"""The bench on Icarus Verilog: the exported Verilog under cocotb, with cocotb's default flags."""

from typing import Any

from cocotb_tools.runner import Icarus

from snnhw.fpga.netlist import TOP, Wired, to_verilog
from snnhw.sim.bench import CLOCK_NS
from snnhw.sim.cocotb_bench import RECORDING, CocotbBench
from snnhw.sim.installed import find_icarus

RECORDER = """\
`timescale 1ns / 1ps
module recorder;
  initial begin
    #{start} $dumpfile("{file}");
    $dumpvars({depth}, {top});
    #{length} $dumpoff;
  end
endmodule
"""


class Runner(Icarus):
    def _test_command(self) -> Any:
        # cocotb switches all dumping off, or records the whole run. Ours records a few images.
        return [[word for word in words if word != "-none"] for words in super()._test_command()]


class IcarusBench(CocotbBench):
    title = "Icarus"
    recorded_depth = 0  # Levels of the hierarchy; 0 is all.

    def make_runner(self) -> Any:
        find_icarus()
        return Runner()

    def verilog(self, design: Wired) -> dict[str, str]:
        return {f"{TOP}.v": to_verilog(design.rtlil())}

    def sources(self, design: Wired) -> dict[str, str]:
        sources = self.verilog(design)
        if waveform := self.waveform:
            start = waveform.first_cycle * CLOCK_NS
            length = (waveform.last_cycle + 4) * CLOCK_NS - start
            sources["recorder.v"] = RECORDER.format(
                file=RECORDING, top=TOP, depth=self.recorded_depth, start=start, length=length
            )
        return sources

    def build_options(self) -> dict[str, Any]:
        return {"build_args": ["-s", "recorder"] if self.waveform else []}
