"""A serial port: 8 data bits, no parity, one stop bit."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from snnhw.hdl.streams import flow


class UartReceiver(wiring.Component):
    """Samples each bit in its middle. A byte without its stop bit is dropped.

    Members
    -------
    line : the pin, in any clock domain
    o : the bytes
    """

    line: Signal
    o: stream.Interface

    def __init__(self, cycles_per_bit: int) -> None:
        self.cycles_per_bit = cycles_per_bit
        super().__init__({"line": In(1, init=1), "o": Out(flow(8))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        line = Signal(init=1)
        m.submodules.synchroniser = FFSynchronizer(self.line, line, init=1)

        timer, bit = Signal(range(self.cycles_per_bit)), Signal(3)
        # It is only ever cleared: on an iCE40, loading another constant breaks its carry chain.
        sample = timer == self.cycles_per_bit - 1
        m.d.sync += [timer.eq(Mux(sample, 0, timer + 1)), self.o.valid.eq(0)]
        with m.FSM():
            with m.State("IDLE"):
                m.d.sync += timer.eq(0)
                with m.If(~line):
                    m.next = "START"
            with m.State("START"), m.If(timer == self.cycles_per_bit // 2 - 1):
                m.d.sync += timer.eq(0)
                with m.If(line):  # Only a glitch.
                    m.next = "IDLE"
                with m.Else():
                    m.next = "DATA"
            with m.State("DATA"), m.If(sample):
                m.d.sync += [self.o.payload.eq(Cat(self.o.payload[1:], line)), bit.eq(bit + 1)]
                with m.If(bit == 7):
                    m.next = "STOP"
            with m.State("STOP"), m.If(sample):
                m.d.sync += self.o.valid.eq(line)
                m.next = "IDLE"
        return m


class UartTransmitter(wiring.Component):
    """Sends bytes back to back.

    Members
    -------
    i : the bytes
    line : the pin
    """

    i: stream.Interface
    line: Signal

    def __init__(self, cycles_per_bit: int) -> None:
        self.cycles_per_bit = cycles_per_bit
        super().__init__({"i": In(stream.Signature(8)), "line": Out(1, init=1)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        timer = Signal(range(self.cycles_per_bit))
        tick = Signal()
        m.d.sync += [timer.eq(Mux(tick, 0, timer + 1)), tick.eq(timer == self.cycles_per_bit - 2)]

        unsent = Signal(9)  # Data bits under the stop bit, which also marks how many are left.
        idle = Signal(init=1)
        m.d.comb += self.i.ready.eq(tick & idle)
        with m.If(tick & ~idle):
            m.d.sync += [self.line.eq(unsent[0]), unsent.eq(unsent[1:]), idle.eq(unsent[1:] == 0)]
        with m.Elif(tick & self.i.valid):
            m.d.sync += [self.line.eq(0), unsent.eq(Cat(self.i.payload, 1)), idle.eq(0)]
        return m
