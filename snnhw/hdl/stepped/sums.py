"""Each neuron's sum of the weights of one step."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl import streams
from snnhw.hdl.lib.pipeline import delays, register
from snnhw.hdl.lib.ram import ram
from snnhw.hdl.stepped.streams import total
from snnhw.ir.layer import LayerNode
from snnhw.ir.mapping import Datapath
from snnhw.ir.train import Train

SETTLE_CYCLES = 4  # From an addition until its word is written, at most.


def value_digits(train: Train) -> int:
    """The places of a value's non-adjacent form, which may need one more than binary."""
    largest = max(train.high, -train.low, 2**train.fraction_bits)
    return (3 * largest).bit_length() - 1


def sum_words(layer: LayerNode, datapath: Datapath) -> int:
    return layer.stepping.connection.positions * datapath.words(layer.size)


def addition(layer: LayerNode, datapath: Datapath) -> data.StructLayout:
    """Add a row of weights to a word of sums. For graded spikes, times a signed power of two."""
    graded = {"shift": streams.index(value_digits(layer.input)), "negative": 1}
    word = {"word": streams.index(sum_words(layer, datapath))}
    return data.StructLayout(word | (graded if layer.input.graded else {}))


class Sums(wiring.Component):
    """Adds `lanes` weights in a cycle. The sums are wide enough for any step, so they are exact.

        sum <- sum +- (weight << shift)

    Members
    -------
    addition : the same word may follow no sooner than three cycles later
    row : its weights, two cycles after `addition`
    word, taken : while nothing is added, a word to read, and its sums a cycle later
    clear : set that word to zero once it has been read
    """

    addition: stream.Interface
    row: streams.Word
    word: Signal
    taken: streams.Word
    clear: Signal

    def __init__(self, layer: LayerNode, datapath: Datapath) -> None:
        self.layer, self.words = layer, sum_words(layer, datapath)
        super().__init__(
            {
                "addition": In(streams.flow(addition(layer, datapath))),
                "row": In(data.ArrayLayout(streams.weight(layer), datapath.lanes)),
                "word": In(streams.index(self.words)),
                "taken": Out(data.ArrayLayout(total(layer), datapath.lanes)),
                "clear": In(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, train = Module(), self.layer.input
        read, write = ram(m, "sums", self.taken.shape(), self.words)
        add = 2 + train.graded  # Shifting takes a cycle.
        op = delays(m, self.addition.payload, add, "op")
        valid = delays(m, self.addition.valid, add, "valid", reset=True)
        m.d.comb += [
            read.addr.eq(Mux(valid[add - 1], op[add - 1].word, self.word)),
            self.taken.eq(read.data),
            write.addr.eq(delays(m, read.addr, 2, "written")[-1]),
            write.en.eq(delays(m, valid[add - 1] | self.clear, 2, "writes", reset=True)[-1]),
        ]
        for lane, (old, weight) in enumerate(zip(read.data, self.row, strict=True)):
            if train.graded:
                shifted = (weight << op[2].shift)[: len(weight) + value_digits(train) - 1]
                inverted = shifted ^ op[2].negative.replicate(len(shifted))
                addend = register(m, inverted.as_signed(), f"addend_{lane}")
                # Two ones below the lowest bit carry in the 1 that completes a negation.
                new = Cat(1, old).as_signed() + Cat(op[add].negative, addend).as_signed() >> 1
            else:
                new = old + weight
            kept = Mux(valid[add], new, 0)[: len(old)]
            m.d.comb += write.data[lane].eq(register(m, kept, f"sum_{lane}"))
        return m
