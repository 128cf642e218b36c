"""Putting spikes in the order of time."""

from typing import Any

import numpy as np
from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl import streams
from snnhw.hdl.spikes.buckets import Buckets
from snnhw.hdl.streams import moves
from snnhw.ir.arrays import Integers


class Sorter(wiring.Component):
    """A bucket sort, with a bucket per step: a pixel in per cycle, then a spike out.

    Within a step the highest source comes out first.

    Members
    -------
    i : timed pixels in raster order
    o : the image's spike train
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self, pixels: int, steps: int) -> None:
        self.pixels, self.steps = pixels, steps
        super().__init__(
            {
                "i": In(stream.Signature(streams.timed(pixels, steps))),
                "o": Out(stream.Signature(streams.event(pixels))),
            }
        )

    def cycles(self, values: int, spikes: Integers | int) -> Integers:
        """To take so many values, and to give so many spikes with FIND and OPEN for each step."""
        return values + np.maximum(spikes, self.steps) + 2 * self.steps

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.buckets = buckets = Buckets(self.pixels, self.steps)
        step = Signal(streams.index(self.steps))
        last_step = step == self.steps - 1
        m.d.comb += [
            buckets.bucket.eq(step),
            buckets.push.valid.eq(moves(self.i) & self.i.p.fires),
            buckets.push.payload.eq(self.i.p.source),
            self.o.p.source.eq(buckets.node.source),
            self.o.p.spike.eq(buckets.node.valid),
            self.o.p.ends_step.eq(buckets.last),
        ]

        with m.FSM():
            with m.State("CLEAR"):  # A reset may have come in the middle of an image.
                m.d.comb += buckets.empty.eq(1)
                m.d.sync += step.eq(Mux(last_step, 0, step + 1))
                with m.If(last_step):
                    m.next = "FILL"
            with m.State("FILL"):
                m.d.comb += [self.i.ready.eq(1), buckets.bucket.eq(self.i.p.step)]
                with m.If(self.i.valid & self.i.p.last):
                    m.next = "FIND"
            with m.State("FIND"):
                m.next = "OPEN"
            with m.State("OPEN"):
                m.d.comb += [buckets.open.eq(1), buckets.empty.eq(1)]
                m.next = "FOLLOW"
            with m.State("FOLLOW"):
                m.d.comb += [self.o.valid.eq(1), buckets.follow.eq(self.o.ready)]
                with m.If(self.o.ready & self.o.p.ends_step):
                    m.d.sync += step.eq(Mux(last_step, 0, step + 1))
                    with m.If(last_step):
                        m.next = "FILL"
                    with m.Else():
                        m.next = "FIND"
        return m
