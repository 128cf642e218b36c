"""The encoder for signals and tables, whose readings go straight into the level coder."""

from typing import Any

import numpy as np
from amaranth import Module
from amaranth.lib.wiring import connect, flipped

from snnhw.hdl import streams
from snnhw.hdl.encode.encoder import Encoder
from snnhw.hdl.encode.levels import LevelCoder
from snnhw.ir.arrays import Reals, State
from snnhw.ir.encoders.levels import LevelEncoder
from snnhw.ir.graph import Graph
from snnhw.ir.mapping import Datapath
from snnhw.ir.workload import Workload


class ReadingEncoder(Encoder):
    def __init__(self, graph: Graph, datapath: Datapath, state: State) -> None:
        assert isinstance(graph.encoder, LevelEncoder)
        self.coder = LevelCoder(graph.encoder, state)
        super().__init__(streams.raw(graph.input), self.coder.o.payload.shape())
        self.registers |= self.coder.registers

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.level_coder = self.coder
        connect(m, flipped(self.i), self.coder.i)
        connect(m, self.coder.o, flipped(self.o))
        m.d.comb += self.learn.ready.eq(1)
        return m

    def cycles(self, workload: Workload) -> list[Reals]:
        return [np.full(len(workload.spikes), float(self.coder.cycles()))]
