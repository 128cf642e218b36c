"""A layer's spikes on their way out."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl import streams
from snnhw.hdl.lib.logic import below
from snnhw.hdl.lib.queue import Queue
from snnhw.hdl.lib.set_bits import SetBits
from snnhw.hdl.stepped.streams import spike
from snnhw.hdl.stepped.update import Update
from snnhw.hdl.streams import moves

BACKLOG = 40  # Groups that may wait, which lets two layers work side by side.


class SpikeQueue(wiring.Component):
    """Keeps the groups in which a neuron fired, and gives their spikes one at a time.

    A recurrent layer can't take its own spikes during its pass, so its queue holds a whole step.

    Members
    -------
    i : the groups of each pass
    last_step : the pass is its sample's last
    room : the pass may go on
    o : the spikes
    """

    i: stream.Interface
    last_step: Signal
    room: Signal
    o: stream.Interface

    def __init__(self, update: Update) -> None:
        self.units, self.slack = update.datapath.units, update.latency + 2
        recurrent = update.layer.stepping.connection.recurrent
        self.backlog = update.slots + 1 if recurrent else BACKLOG
        super().__init__(
            {
                "i": In(streams.flow(update.o.payload.shape())),
                "last_step": In(1),
                "room": Out(1, init=1),
                "o": Out(stream.Signature(spike(update.layer.output))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, group = Module(), self.i.payload
        entry = data.StructLayout({"group": group.shape(), "last_step": 1})
        m.submodules.queue = queue = Queue(entry, self.backlog + self.slack + 2)
        m.submodules.spikes = spikes = SetBits(self.units, entry)
        waiting = Signal(range(queue.depth))
        m.d.sync += [
            waiting.eq(waiting + queue.i.valid - moves(queue.o)),
            self.room.eq(below(waiting, self.backlog)),
        ]
        found, place = spikes.o.p, spikes.o.p.tag.group
        m.d.comb += [
            queue.i.valid.eq(self.i.valid & (group.fired.any() | group.last)),
            queue.i.payload.eq(Cat(group, self.last_step)),
            spikes.i.valid.eq(queue.o.valid),
            spikes.i.p.mask.eq(queue.o.p.group.fired),
            spikes.i.p.tag.eq(queue.o.payload),
            queue.o.ready.eq(spikes.i.ready),
            self.o.valid.eq(spikes.o.valid),
            self.o.p.row.eq(place.row),
            self.o.p.column.eq(place.column),
            self.o.p.channel.eq(Cat(found.bit[: self.units.bit_length() - 1], place.group)),
            self.o.p.value.eq(found.found),
            self.o.p.ends_step.eq(found.last & place.last),
            self.o.p.ends_sample.eq(found.last & place.last & found.tag.last_step),
            spikes.o.ready.eq(self.o.ready),
        ]
        return m
