"""The receiver on a line that is less clean than the virtual board's."""

from amaranth.sim import Simulator

from snnhw.hdl.port.uart import UartReceiver

CYCLES_PER_BIT = 14
IDLE = [1] * 12 * CYCLES_PER_BIT


def on_the_line(octet, stop=1):
    bits = [0, *(octet >> n & 1 for n in range(8)), stop]
    return [bit for bit in bits for _ in range(CYCLES_PER_BIT)]


def received(levels):
    receiver, octets = UartReceiver(CYCLES_PER_BIT), []

    async def testbench(ctx):
        for level in [*levels, *IDLE]:
            ctx.set(receiver.line, level)
            await ctx.tick()
            if ctx.get(receiver.o.valid):
                octets.append(ctx.get(receiver.o.payload))

    simulator = Simulator(receiver)
    simulator.add_clock(1e-6)
    simulator.add_testbench(testbench)
    simulator.run()
    return octets


def test_a_byte_without_its_stop_bit_is_dropped():
    assert received(on_the_line(0x35, stop=0)[:-3] + IDLE + on_the_line(0x6A)) == [0x6A]


def test_a_glitch_starts_no_byte():
    assert received([0] * 4 + IDLE + on_the_line(0x6A)) == [0x6A]
