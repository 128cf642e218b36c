"""Reading the SPI flash from which the FPGA was configured."""

from typing import Any

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl.lib.pipeline import register

WAKE, READ = 0xAB, 0x03
# The iCE40 puts the flash to sleep once it is configured. The W25Q128JV wakes in 3 us, and this
# leaves ample time for slower parts.
WAKE_MICROSECONDS = 50
CYCLES_PER_BIT = 4

# Seen from the FPGA. SPI mode 0.
PINS = wiring.Signature({"select": Out(1), "clock": Out(1), "copi": Out(1), "cipo": In(1)})


class Pins(wiring.PureInterface):
    """The members of `PINS`."""

    select: Signal
    clock: Signal
    copi: Signal
    cipo: Signal


class FlashReader(wiring.Component):
    """Wakes the flash and reads from `address` on. The SPI clock rests while a byte waits.

    Members
    -------
    wanted : high from reset; once it falls, the flash is left alone
    pins : to the flash, all through registers
    o : the bytes
    """

    wanted: Signal
    pins: Pins
    o: stream.Interface

    def __init__(self, address: int, clock_mhz: float) -> None:
        self.address = address
        self.wait_bits = max(int(WAKE_MICROSECONDS * clock_mhz).bit_length(), 8)
        super().__init__({"wanted": In(1), "pins": Out(PINS), "o": Out(stream.Signature(8))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pins, timer = self.pins, Signal(self.wait_bits + 1)
        phase, bit = timer[:2], timer[2:]
        cipo = register(m, pins.cipo, "cipo")  # Taken as the clock rises, and there in phase 3.
        m.d.sync += [timer.eq(timer + 1), pins.select.eq(0), pins.clock.eq(0)]

        def until(done: Value, then: str) -> None:
            with m.If(done):
                m.d.sync += timer.eq(0)
                m.next = then

        def transfer(bits: int, then: str) -> None:
            m.d.sync += [pins.select.eq(self.wanted), pins.clock.eq(phase[1] & self.wanted)]
            until(timer[: (bits * CYCLES_PER_BIT - 1).bit_length()].all(), then)

        def command(value: int, bits: int, then: str) -> None:
            highest_first = Const(value, bits)[::-1]
            m.d.sync += pins.copi.eq(highest_first.bit_select(bit[: (bits - 1).bit_length()], 1))
            transfer(bits, then)

        with m.FSM():
            with m.State("ASLEEP"):
                until(timer[-1], "WAKE")
            with m.State("WAKE"):
                command(WAKE, 8, "WAKING")
            with m.State("WAKING"):
                until(timer[-1], "ADDRESS")
            with m.State("ADDRESS"):
                command(READ << 24 | self.address, 32, "BYTE")
            with m.State("BYTE"):
                with m.If(phase == 3):
                    m.d.sync += self.o.payload.eq(Cat(cipo, self.o.payload))
                transfer(8, "OFFER")
            with m.State("OFFER"):
                m.d.comb += self.o.valid.eq(1)
                m.d.sync += pins.select.eq(self.wanted)
                until(self.o.ready, "BYTE")
        return m
