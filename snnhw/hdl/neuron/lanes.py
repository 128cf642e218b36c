"""The neurons' arithmetic."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl import streams
from snnhw.hdl.lib.logic import exceeds
from snnhw.hdl.lib.pipeline import Term, delays, register, sum_cycles, weighted_sum
from snnhw.hdl.lib.ram import ram
from snnhw.ir.layer import LayerNode
from snnhw.ir.mapping import Datapath
from snnhw.ir.numbers import LEAK_BITS


def operation(words: int) -> data.StructLayout:
    """What to do to one word of neurons, besides adding a row of weights."""
    return data.StructLayout(
        {
            "word": streams.index(words),
            "clear": 1,  # Start from zero: the image's first event.
            "leak": 1,  # Leak before adding: a step's first event.
            "check": 1,  # Compare with the threshold: a step's last event.
            "last": 1,  # The layer's last word.
        }
    )


class Lanes(wiring.Component):
    """Leaky integrate-and-fire neurons, `lanes` of them per cycle, with their potentials in a RAM.

        v <- v - (v * leak >> 10) + weight;  crossed = v > threshold

    Members
    -------
    op : a word to update; the same word may follow no sooner than `turnaround` cycles later
    row : its weights, two cycles after `op`
    threshold : held for the whole image
    stepped : after a step's last word, whether any neuron is above the threshold
    peek_word, peeked : while no `op` comes, a word of potentials, one cycle later
    zero : while no `op` comes, lanes of a word to reset; only if neurons fire again
    written : each word as it stands at the end of a step
    """

    op: stream.Interface
    row: streams.Word
    threshold: Signal
    stepped: stream.Interface
    peek_word: Signal
    peeked: streams.Word
    zero: stream.Interface
    written: stream.Interface

    def __init__(self, layer: LayerNode, datapath: Datapath) -> None:
        self.layer, self.words = layer, datapath.words(layer.size)
        self.leak_cycles = sum_cycles([layer.neurons.leak])
        self.turnaround = self.leak_cycles + 4
        self.word = data.ArrayLayout(streams.potential(layer), datapath.lanes)
        super().__init__(
            {
                "op": In(streams.flow(operation(self.words))),
                "row": In(data.ArrayLayout(streams.weight(layer), datapath.lanes)),
                "threshold": In(streams.potential(layer).width - 1),
                "stepped": Out(streams.flow(1)),
                "peek_word": In(streams.index(self.words)),
                "peeked": Out(self.word),
                "zero": In(
                    streams.flow(
                        data.StructLayout(
                            {"word": streams.index(self.words), "lanes": datapath.lanes}
                        )
                    )
                ),
                "written": Out(streams.flow(self.word)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        resets = self.layer.neurons.refire
        read, write = ram(m, "potentials", self.word, self.words, granularity=1 if resets else None)

        # The cycles of an operation. The leak is worked out beside the sum, so it costs no pass.
        add, scale = 2, 2 + self.leak_cycles
        store, gather = scale + 2, scale + 3
        op = delays(m, self.op.payload, gather, "op")
        valid = delays(m, self.op.valid, gather, "valid", reset=True)
        m.d.comb += [
            read.addr.eq(Mux(valid[1], op[1].word, self.peek_word)),
            self.peeked.eq(read.data),
            write.addr.eq(op[store].word),
            write.en.eq(valid[store].replicate(len(write.en))),
            self.written.valid.eq(valid[store] & op[store].check),
            self.written.payload.eq(write.data),
        ]

        if resets:
            with m.If(self.zero.valid):
                m.d.comb += [write.addr.eq(self.zero.p.word), write.en.eq(self.zero.p.lanes)]

        limit = self.layer.potential_limit
        inverted_threshold = register(m, ~Cat(self.threshold, 0).as_signed(), "inverted_threshold")
        above = []
        for n, (old, weight) in enumerate(zip(read.data, self.row, strict=True)):
            product = weighted_sum(
                m, [self.layer.neurons.leak * Term(old, -limit, limit)], f"leak_{n}"
            )
            lost = Mux(op[scale].leak, product.value.shift_right(LEAK_BITS), 0)
            # A subtractor inverts one input. Inverting before the register makes that free.
            inverted_loss = register(m, ~lost, f"inverted_loss_{n}")
            total = Mux(op[add].clear, weight, old + weight)[: len(old)].as_signed()
            total = delays(m, total, self.leak_cycles + 1, f"total_{n}")[-1]
            new = register(m, (total - ~inverted_loss)[: len(old)].as_signed(), f"new_{n}")
            if resets:
                with m.If(~valid[store - 1]):
                    m.d.sync += new.eq(0)
            m.d.comb += write.data[n].eq(new)
            if self.layer.neurons.threshold:
                above.append(register(m, exceeds(new, inverted_threshold), f"above_{n}"))

        checking = valid[gather] & op[gather].check
        m.d.sync += self.stepped.valid.eq(checking & op[gather].last)
        with m.If(checking & Cat(above).any()):
            m.d.sync += self.stepped.payload.eq(1)
        with m.Elif(self.stepped.valid):
            m.d.sync += self.stepped.payload.eq(0)
        return m
