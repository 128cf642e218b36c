"""From samples of sound to spikes."""

from itertools import pairwise
from typing import Any

import numpy as np
from amaranth import Module
from amaranth.lib.wiring import connect, flipped

from snnhw.hdl import streams
from snnhw.hdl.encode.audio.spectrogram import Spectrogram
from snnhw.hdl.encode.audio.stretcher import Stretcher
from snnhw.hdl.encode.encoder import Encoder
from snnhw.hdl.encode.levels import LevelCoder
from snnhw.ir.arrays import Reals, State
from snnhw.ir.encoders.audio import AudioEncoder
from snnhw.ir.graph import Graph
from snnhw.ir.mapping import Datapath
from snnhw.ir.workload import Workload


class ClipEncoder(Encoder):
    """Spectrogram, stretcher and level coder in a row.

    A clip's first frame is filtered while the clip before it is coded.
    """

    def __init__(self, graph: Graph, datapath: Datapath, state: State) -> None:
        encoder = graph.encoder
        assert isinstance(encoder, AudioEncoder)
        self.frame = encoder.frame
        self.spectrogram = Spectrogram(encoder)
        self.stretcher = Stretcher(encoder, graph.input.limit)
        self.coder = LevelCoder(encoder.coder, state)
        super().__init__(streams.raw(graph.input), self.coder.o.payload.shape())
        self.registers |= self.coder.registers

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.spectrogram = self.spectrogram
        m.submodules.stretcher = self.stretcher
        m.submodules.level_coder = self.coder
        connect(m, flipped(self.i), self.spectrogram.i)
        for before, after in pairwise([self.spectrogram, self.stretcher, self.coder]):
            connect(m, before.o, after.i)
        connect(m, self.coder.o, flipped(self.o))
        m.d.comb += self.learn.ready.eq(1)
        return m

    def cycles(self, workload: Workload) -> list[Reals]:
        lengths = workload.values.astype(np.int64)
        coding = max(self.stretcher.cycles(), self.coder.cycles())
        head_start = np.minimum(lengths, self.frame) * self.spectrogram.bank.cycles()
        waiting = np.maximum(coding - head_start, 0)
        return [(self.spectrogram.cycles(lengths) + waiting).astype(float)]
