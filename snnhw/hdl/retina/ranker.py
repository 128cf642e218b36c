"""Putting the retina's cells in rank order."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl import streams
from snnhw.hdl.lib.pipeline import register
from snnhw.hdl.lib.ram import ram
from snnhw.hdl.lib.scratch import Scratch
from snnhw.hdl.retina.keys import keyed
from snnhw.ir.arrays import Integers
from snnhw.ir.encoders.retina import RetinaEncoder


class Ranker(wiring.Component):
    """A bucket sort with a linked list for each key.

    The highest key comes out first, and within a key the highest cell. Key 0 doesn't fire.

    Members
    -------
    wanted : the lists are empty, and wait for an image
    i : its positions' keys in order, three or more cycles apart
    spike : the cells that fire
    done : after an image's spikes, their number
    rewind : while `spike` or `done` is on offer: take it back, and begin again with the first spike
    """

    wanted: Signal
    i: stream.Interface
    spike: stream.Interface
    done: stream.Interface
    rewind: Signal

    def __init__(self, retina: RetinaEncoder, spram: bool) -> None:
        self.retina, self.cell = retina, streams.index(retina.cells + 1)
        self.nothing = 2**self.cell.width - 1  # Ends a list.
        self.links = Scratch(self.cell.width, retina.positions, spram)
        super().__init__(
            {
                "wanted": Out(1),
                "i": In(streams.flow(keyed(retina))),
                "spike": Out(stream.Signature(self.cell)),
                "done": Out(stream.Signature(range(retina.spikes + 1))),
                "rewind": In(1),
            }
        )

    def cycles(self, spikes: Integers) -> Integers:
        """For images with so many spikes: to open each key's list, follow it, and clear it."""
        return 4 * self.retina.keys + spikes * (self.links.latency + 1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.links = links = self.links
        head, set_head = ram(m, "heads", self.cell, self.retina.keys)
        top = self.retina.keys - 1
        key = Signal(streams.index(self.retina.keys), init=top)
        cell, count = self.spike.payload, self.done.payload
        position = cell[1:]
        m.d.comb += [
            head.addr.eq(key),
            set_head.addr.eq(key),
            set_head.data.eq(cell),
            links.address.eq(position),
            links.to_write.eq(head.data),
        ]
        lowest = register(m, key == 1, "lowest")
        enough = register(m, count == self.retina.spikes - 1, "enough")

        with m.FSM():
            with m.State("CLEAR"):
                m.d.comb += [set_head.data.eq(self.nothing), set_head.en.eq(1)]
                m.d.sync += [key.eq(key - 1), cell.eq(0)]
                with m.If(key == 0):
                    m.next = "FILL"

            last = Signal()
            with m.State("FILL"):
                m.d.comb += self.wanted.eq(1)
                m.d.sync += [key.eq(self.i.p.key), cell[0].eq(self.i.p.off), last.eq(self.i.p.last)]
                with m.If(self.i.valid):
                    m.next = "FIND"
            with m.State("FIND"):
                m.next = "PUSH"
            with m.State("PUSH"):
                m.d.comb += [set_head.en.eq(1), links.write.eq(1)]
                m.d.sync += position.eq(position + 1)
                m.next = "FILL"
                with m.If(last):
                    m.next = "BEGIN"

            with m.State("BEGIN"):
                m.d.sync += [key.eq(top), count.eq(0)]
                m.next = "SEEK"
            with m.State("SEEK"):
                m.next = "OPEN"
            with m.State("OPEN"):
                m.d.sync += cell.eq(head.data)
                m.next = "CHECK"
            with m.State("CHECK"):
                with m.If(cell != self.nothing):
                    m.next = "OFFER"
                with m.Elif(lowest):
                    m.next = "DONE"
                with m.Else():
                    m.d.sync += key.eq(key - 1)
                    m.next = "SEEK"

            # The cell's link has been on its way since CHECK.
            waits = [f"WAIT_{cycle}" for cycle in range(2, links.latency)]
            with m.State("OFFER"):
                m.d.comb += self.spike.valid.eq(1)
                with m.If(self.rewind):
                    m.next = "BEGIN"
                with m.Elif(self.spike.ready):
                    m.d.sync += count.eq(count + 1)
                    m.next = waits[0]
                    with m.If(enough):
                        m.next = "DONE"
            for wait, then in zip(waits, [*waits[1:], "FOLLOW"], strict=True):
                with m.State(wait):
                    m.next = then
            with m.State("FOLLOW"):
                m.d.sync += cell.eq(links.was_read)
                m.next = "CHECK"

            with m.State("DONE"):
                m.d.comb += self.done.valid.eq(1)
                m.d.sync += key.eq(top)
                with m.If(self.rewind):
                    m.next = "BEGIN"
                with m.Elif(self.done.ready):
                    m.next = "CLEAR"
        return m
