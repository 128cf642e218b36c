import zlib

from amaranth.sim import Simulator

from snnhw.hdl.port.framing import Deframer
from snnhw.ir.framing import CRC_POLYNOMIAL, ESCAPE, ESCAPE_MASK, FLAG

MESSAGE = b"spike"


def error_that_leaves(remainder):
    """What to XOR into a CRC for the check to be off by `remainder`: a CRC run backwards."""
    for _ in range(32):
        remainder = (remainder ^ CRC_POLYNOMIAL) << 1 | 1 if remainder >> 31 else remainder << 1
    return remainder


def test_every_bit_of_the_check_counts():
    """Random damage would get past a check of 16 bits only once in 65,536 times."""
    deframer, verdicts = Deframer(), []
    line = []
    for remainder in [0, *(1 << bit for bit in range(32))]:
        crc = zlib.crc32(MESSAGE) ^ error_that_leaves(remainder)
        for octet in MESSAGE + crc.to_bytes(4, "little"):
            line += [ESCAPE, octet ^ ESCAPE_MASK] if octet in (FLAG, ESCAPE) else [octet]
        line.append(FLAG)

    async def testbench(ctx):
        for octet in line:
            ctx.set(deframer.i.payload, octet)
            for cycle in range(12):
                ctx.set(deframer.i.valid, cycle == 0)
                await ctx.tick()
                if ctx.get(deframer.o.valid & deframer.o.p.end):
                    verdicts.append(ctx.get(deframer.o.p.intact))

    simulator = Simulator(deframer)
    simulator.add_clock(1e-6)
    simulator.add_testbench(testbench)
    simulator.run()
    assert verdicts == [1] + [0] * 32
