"""The bench on Amaranth's own simulator. It needs no other tool."""

from contextlib import ExitStack
from functools import partial
from typing import Any

from amaranth import Cat, Signal
from amaranth.sim import Simulator

from snnhw.fpga.netlist import Wired
from snnhw.sim.bench import CLOCK_NS, Bench, Capture, Driver, Job, Waveform


class AmaranthBench(Bench):
    def __init__(self, design: Wired, waveform: Waveform | None = None) -> None:
        self.design, self.cycle = design, 0
        self.driver: Driver | None = None
        # Reading a wire is slow, so the handshakes of a cycle are read as one word.
        names = [port.ready if port.into_design else port.valid for port in design.ports]
        self.places = {name: place for place, name in enumerate(names)}
        self.handshakes = Signal(len(names))
        design.module.d.comb += self.handshakes.eq(Cat(design.wires[name] for name in names))
        self.simulator = Simulator(design.module)
        self.simulator.add_clock(CLOCK_NS * 1e-9)
        self.simulator.add_testbench(self._testbench)
        self.files = ExitStack()
        if waveform:  # This simulator can only record from the first cycle on.
            self.files.enter_context(self.simulator.write_vcd(str(waveform.path)))

    def run(self, job: Job) -> Capture:
        self.driver = driver = Driver(self.design.ports, job, self.cycle)
        while self.driver:
            self.simulator.advance()
        self.cycle = driver.cycle
        return driver.capture()

    def close(self) -> None:
        self.files.close()

    async def _testbench(self, ctx: Any) -> None:
        wires = self.design.wires
        while True:
            if driver := self.driver:
                for name, value in driver.drive().items():
                    ctx.set(wires[name], value)
                if driver.running:
                    driver.sample(partial(self._read, ctx, ctx.get(self.handshakes)))
                else:
                    self.driver = None
            await ctx.tick()

    def _read(self, ctx: Any, handshakes: int, name: str) -> int:
        if name in self.places:
            return handshakes >> self.places[name] & 1
        wire = self.design.wires[name]
        return ctx.get(wire) % 2 ** len(wire)
