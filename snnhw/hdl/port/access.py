"""The host's way into the registers."""

from functools import reduce
from operator import or_
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl import streams
from snnhw.hdl.lib import pipeline
from snnhw.hdl.lib.logic import below
from snnhw.hdl.lib.register_port import RegisterPort
from snnhw.ir.memory_map import Register


class RegisterAccess(wiring.Component):
    """Decodes the register map, one access at a time. Outside the map, reads give 0.

    Members
    -------
    access : reads and writes; each is taken once it has been carried out
    reply : one word for each read
    allowed : an access may begin
    """

    access: stream.Interface
    reply: stream.Interface
    allowed: Signal

    def __init__(self, ports: list[tuple[Register, RegisterPort]]) -> None:
        self.ports = ports
        super().__init__(
            {
                "access": In(stream.Signature(streams.ACCESS)),
                "reply": Out(stream.Signature(streams.REPLY)),
                "allowed": In(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        request = self.access.p
        busy = Signal()
        begin = self.access.valid & self.allowed & ~busy & ~self.access.ready & ~self.reply.valid

        words = []
        for register, port in self.ports:
            m.d.comb += [port.write.eq(request.write), port.word.eq(request.word)]
            m.d.comb += [port.row.eq(request.row), port.index.eq(request.index)]
            inside = below(request.row, register.rows) & below(request.index, register.count)
            with m.If(port.select):
                m.d.sync += port.select.eq(~port.done)
            with m.Else():
                m.d.sync += port.select.eq(begin & (request.number == register.number) & inside)
            words.append(Mux(port.select, port.reply, 0))

        waiting = Cat(port.select & ~port.done for _, port in self.ports).any()
        m.d.sync += [self.access.ready.eq(busy & ~waiting), busy.eq(begin | waiting)]
        # The ports lie all over the chip, so their words are gathered in two steps.
        groups = [reduce(or_, words[first : first + 4]) for first in range(0, len(words), 4)]
        word = reduce(or_, [pipeline.register(m, group, "gathered") for group in groups], Const(0))
        with m.If(~self.reply.valid):
            m.d.sync += self.reply.p.word.eq(word)
            m.d.sync += self.reply.valid.eq(self.access.ready & ~request.write)
        with m.Elif(self.reply.ready):
            m.d.sync += self.reply.valid.eq(0)
        return m
