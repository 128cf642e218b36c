"""From responses to the keys by which they are sorted."""

from typing import Any

from amaranth import Cat, Module, Mux
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl import streams
from snnhw.hdl.lib.pipeline import delays, register
from snnhw.hdl.retina.blur import response
from snnhw.ir.encoders.retina import MANTISSA_BITS, RetinaEncoder


def keyed(retina: RetinaEncoder) -> data.StructLayout:
    """A position's key, and whether its OFF cell is the one to fire. `last` ends the image."""
    return data.StructLayout({"key": streams.index(retina.keys), "off": 1, "last": 1})


class Keys(wiring.Component):
    """A response's magnitude as a small float. Most are tiny, so even buckets would mix them up.

        exponent = max(bits of the magnitude - (MANTISSA_BITS + 1), 0)
        key = (exponent << MANTISSA_BITS) + (magnitude >> exponent)

    Members
    -------
    i : responses
    o : their keys
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self, retina: RetinaEncoder) -> None:
        super().__init__(
            {"i": In(streams.flow(response(retina))), "o": Out(streams.flow(keyed(retina)))}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        value = self.i.p.value
        mantissa, exponent = register(m, abs(value)[:-1], "magnitude"), Cat()

        # A binary search for the exponent, one bit per cycle.
        stages = (len(mantissa) - MANTISSA_BITS - 1).bit_length()
        for shift in (1 << stage for stage in reversed(range(stages))):
            kept = MANTISSA_BITS + shift
            too_long = mantissa[kept:].any()
            shorter = Mux(too_long, mantissa[shift:], mantissa)[:kept]
            mantissa = register(m, shorter, f"mantissa_{shift}")
            exponent = register(m, Cat(too_long, exponent), f"exponent_{shift}")

        m.d.sync += self.o.p.key.eq(Cat(mantissa[:-1], exponent + mantissa[-1]))
        cycles = stages + 2
        m.d.comb += [
            self.o.valid.eq(delays(m, self.i.valid, cycles, "valid", reset=True)[-1]),
            self.o.p.off.eq(delays(m, value[-1], cycles, "off")[-1]),
            self.o.p.last.eq(delays(m, self.i.p.last, cycles, "last")[-1]),
        ]
        return m
