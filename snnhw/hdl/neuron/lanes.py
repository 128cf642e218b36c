"""The neurons' arithmetic."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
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


class Peek(wiring.PureInterface):
    """The potentials, seen from the side that scans them."""

    word: Signal  # The word to read,
    busy: Signal  # unless the lanes read one in this cycle.
    potentials: streams.Word  # That word, a cycle later.
    finished: Signal  # A step's last operation on a word is being written.
    zero: stream.Interface  # While no operation comes, lanes to reset. Only if neurons fire again.


def peek_signature(layer: LayerNode, datapath: Datapath) -> wiring.Signature:
    word = streams.index(datapath.words(layer.size))
    return wiring.Signature(
        {
            "word": Out(word),
            "busy": In(1),
            "potentials": In(data.ArrayLayout(streams.potential(layer), datapath.lanes)),
            "finished": In(1),
            "zero": Out(streams.flow(data.StructLayout({"word": word, "lanes": datapath.lanes}))),
        }
    )


class Lanes(wiring.Component):
    """Leaky integrate-and-fire neurons, `lanes` of them per cycle, with their potentials in a RAM.

        v <- v - (v * leak >> 10) + weight;  crossed = v > threshold

    Members
    -------
    op : a word to update; the same word may follow no sooner than `turnaround` cycles later
    row : its weights or their sums, two cycles after `op`
    threshold : held for the whole image
    stepped : after a step's last word, whether any neuron is above the threshold
    peek : for scans
    written : each word as it stands at the end of a step
    """

    op: stream.Interface
    row: streams.Word
    threshold: Signal
    stepped: stream.Interface
    peek: Peek
    written: stream.Interface

    def __init__(self, layer: LayerNode, datapath: Datapath) -> None:
        self.layer, self.words = layer, datapath.words(layer.size)
        self.leak_cycles = sum_cycles([layer.neurons.leak])
        self.subtracts = bool(layer.neurons.leak or layer.neurons.refire)  # In a cycle of its own.
        self.turnaround = self.leak_cycles + self.subtracts + 3
        addend = streams.potential(layer) if datapath.overlap else streams.weight(layer)
        self.word = data.ArrayLayout(streams.potential(layer), datapath.lanes)
        super().__init__(
            {
                "op": In(streams.flow(operation(self.words))),
                "row": In(data.ArrayLayout(addend, datapath.lanes)),
                "threshold": In(streams.potential(layer).width - 1),
                "stepped": Out(streams.flow(1)),
                "peek": In(peek_signature(layer, datapath)),
                "written": Out(streams.flow(self.word)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, peek, resets = Module(), self.peek, self.layer.neurons.refire
        read, write = ram(m, "potentials", self.word, self.words, granularity=1 if resets else None)

        # The cycles of an operation. The leak is worked out beside the sum, so it costs no pass.
        add, scale = 2, 2 + self.leak_cycles
        store = scale + self.subtracts + 1
        gather = store + 1
        op = delays(m, self.op.payload, gather, "op")
        valid = delays(m, self.op.valid, gather, "valid", reset=True)
        m.d.comb += [
            read.addr.eq(Mux(valid[1], op[1].word, peek.word)),
            peek.busy.eq(valid[1]),
            peek.potentials.eq(read.data),
            peek.finished.eq(self.written.valid),
            write.addr.eq(op[store].word),
            write.en.eq(valid[store].replicate(len(write.en))),
            self.written.valid.eq(valid[store] & op[store].check),
            self.written.payload.eq(write.data),
        ]

        if resets:
            with m.If(peek.zero.valid):
                m.d.comb += [write.addr.eq(peek.zero.p.word), write.en.eq(peek.zero.p.lanes)]

        inverted_threshold = register(m, ~Cat(self.threshold, 0).as_signed(), "inverted_threshold")
        above = []
        for n, (old, weight) in enumerate(zip(read.data, self.row, strict=True)):
            total = Mux(op[add].clear, weight, old + weight)[: len(old)].as_signed()
            new = delays(m, total, self.leak_cycles + 1, f"total_{n}")[-1]
            if self.subtracts:
                new = self._less_leak(m, new, old, op[scale].leak, n)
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

    def _less_leak(self, m: Module, total: Value, old: Value, leaks: Value, lane: int) -> Signal:
        limit, leak = self.layer.potential_limit, self.layer.neurons.leak
        product = weighted_sum(m, [leak * Term(old, -limit, limit)], f"leak_{lane}")
        lost = Mux(leaks, product.value.shift_right(LEAK_BITS), 0)
        # A subtractor inverts one input. Inverting before the register makes that free.
        inverted_loss = register(m, ~lost, f"inverted_loss_{lane}")
        return register(m, (total - ~inverted_loss)[: len(old)].as_signed(), f"new_{lane}")
