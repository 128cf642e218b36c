"""The random number generator."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl.lib.register_port import (
    REGISTER_PORT,
    RegisterPort,
)


class Lfsr(wiring.Component):
    """PRBS31 (x^31 + x^28 + 1), advanced sixteen bits per draw.

    Members
    -------
    word : the next sixteen bits
    draw : use them up
    host : the state: index 0 is the word last drawn, and index 1 the one before it
    """

    draw: Signal
    word: Signal
    host: RegisterPort

    def __init__(self, init: list[int]) -> None:
        self.init = init
        super().__init__({"draw": In(1), "word": Out(16), "host": In(REGISTER_PORT)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        newer, older = Signal(16, init=self.init[0]), Signal(16, init=self.init[1])
        state = Cat(newer, older)
        m.d.comb += self.word.eq(state[15:31] ^ state[12:28])
        with m.If(self.draw):
            m.d.sync += [newer.eq(self.word), older.eq(newer)]

        host = self.host
        m.d.comb += [host.done.eq(host.select), host.reply.eq(Mux(host.index[0], older, newer))]
        for position, half in enumerate((newer, older)):
            with m.If(host.select & host.write & (host.index[0] == position)):
                m.d.sync += half.eq(host.word)
        return m
