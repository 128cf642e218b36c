"""Quantities that grow with an image's number of spikes: the threshold and the margin."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl import streams
from snnhw.hdl.lib.register_port import (
    REGISTER_PORT,
    RegisterPort,
    serve_signal,
)
from snnhw.ir.numbers import GAIN_MAX, shift_right


class Scaler(wiring.Component):
    """Multiplies by a host register, one bit of `count` per cycle.

        product = count * factor >> shift

    Members
    -------
    start : take `count`
    busy : high from the cycle after `start` until `product` is right
    host : the factor
    """

    start: Signal
    count: Signal
    busy: Signal
    product: Signal
    host: RegisterPort

    def __init__(self, count_limit: int, shift: int, init: int) -> None:
        self.shift, self.init = shift, init
        super().__init__(
            {
                "start": In(1),
                "count": In(range(count_limit + 1)),
                "busy": Out(1),
                "product": Out(streams.index(shift_right(count_limit * GAIN_MAX, shift) + 1)),
                "host": In(REGISTER_PORT),
            }
        )

    @property
    def cycles(self) -> int:
        return len(self.count)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        factor = Signal(range(GAIN_MAX + 1), init=self.init)
        serve_signal(m, self.host, factor)

        # The count leaves `low` at the bottom as the product enters it from the top.
        low = Signal.like(self.count, reset_less=True)
        high = Signal(len(factor), reset_less=True)
        remaining = Signal(streams.index(len(low)))
        with m.If(self.start):
            m.d.sync += [
                low.eq(self.count),
                high.eq(0),
                remaining.eq(len(low) - 1),
                self.busy.eq(1),
            ]
        with m.Elif(self.busy):
            m.d.sync += [
                Cat(low, high).eq(Cat(low[1:], Mux(low[0], high + factor, high))),
                remaining.eq(remaining - 1),
                self.busy.eq(remaining != 0),
            ]
        m.d.comb += self.product.eq(Cat(low, high).shift_right(self.shift))
        return m
