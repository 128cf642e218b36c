"""From an event camera's events to spikes."""

from typing import Any

from amaranth import Cat, Module
from amaranth.lib.wiring import connect, flipped

from snnhw.hdl import streams
from snnhw.hdl.encode.encoder import Encoder
from snnhw.hdl.encode.events.locator import CellMap, Locator
from snnhw.hdl.encode.events.neighbours import Neighbours
from snnhw.hdl.encode.events.slicer import Slicer
from snnhw.ir.arrays import Reals, State
from snnhw.ir.encoders.events import EventEncoder
from snnhw.ir.graph import Graph
from snnhw.ir.mapping import Datapath
from snnhw.ir.workload import Workload

EVENT_CYCLES = 4  # Of the slicer with the locator, and of the neighbours. No layer is quicker.


class CameraEncoder(Encoder):
    """Slicer, locator and neighbours in a row. No event is stored, and each leaves as one spike."""

    def __init__(self, graph: Graph, datapath: Datapath, state: State) -> None:
        encoder = graph.encoder
        assert isinstance(encoder, EventEncoder)
        cells = CellMap(*encoder.cells, border=encoder.reach)
        self.encoder = encoder
        self.slicer, self.locator = Slicer(encoder, state), Locator(encoder, cells)
        self.neighbours = Neighbours(encoder, cells) if encoder.neighbours else None
        super().__init__(streams.raw(encoder.sensor), streams.event(encoder.output.sources))
        self.registers |= self.slicer.registers

    def elaborate(self, platform: Any) -> Module:
        m, located = Module(), self.locator.o
        m.submodules.slicer, m.submodules.locator = self.slicer, self.locator
        connect(m, flipped(self.i), self.slicer.i)
        connect(m, self.slicer.o, self.locator.i)
        m.d.comb += self.learn.ready.eq(1)
        if self.neighbours:
            m.submodules.neighbours = self.neighbours
            connect(m, located, self.neighbours.i)
            connect(m, self.neighbours.o, flipped(self.o))
            return m

        wanted = located.p.inside | located.p.last
        m.d.comb += [
            self.o.valid.eq(located.valid & wanted),
            self.o.p.source.eq(Cat(located.p.polarity, located.p.pool)),
            self.o.p.spike.eq(located.p.inside),
            self.o.p.ends_step.eq(located.p.last),
            located.ready.eq(self.o.ready | ~wanted),
        ]
        return m

    def cycles(self, workload: Workload) -> list[Reals]:
        wiping = self.neighbours.words if self.neighbours else 0
        stepping = Slicer.STEP_CYCLES * self.encoder.slices
        return [(workload.values * EVENT_CYCLES + stepping + wiping).astype(float)]
