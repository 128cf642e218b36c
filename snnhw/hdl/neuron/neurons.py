"""A layer's neurons, one step at a time."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl import streams
from snnhw.hdl.lib.logic import choose
from snnhw.hdl.lib.pipeline import delays, register
from snnhw.hdl.neuron.lanes import Lanes
from snnhw.hdl.synapse.synapses import fetch
from snnhw.ir.layer import LayerNode
from snnhw.ir.mapping import Datapath, WeightLayout


class Control(wiring.PureInterface):
    """How the neurons are told to work, seen from the side that tells them."""

    advance: Signal  # Take the next step's events.
    stepped: Signal  # That is done,
    crossed: Signal  # and some potential is above the threshold.
    scan: Signal  # Begin a scan.
    upcoming: Signal  # The neuron that the scan will show two cycles later.
    resting: Signal  # Reset the neuron that it shows now.


def control_signature(layer: LayerNode) -> wiring.Signature:
    return wiring.Signature(
        {
            "advance": Out(1),
            "stepped": In(1),
            "crossed": In(1),
            "scan": Out(1),
            "upcoming": In(streams.index(layer.size)),
            "resting": Out(1),
        }
    )


class Scan(wiring.PureInterface):
    """A pass over all neurons, in order. Firing, the learning rule and the readout all watch it."""

    begins: Signal
    next_class: stream.Interface  # That of the candidate which comes a cycle later.
    candidates: stream.Interface
    ended: Signal  # The last candidate came a cycle ago.


def scan_signature(layer: LayerNode) -> wiring.Signature:
    return wiring.Signature(
        {
            "begins": Out(1),
            "next_class": Out(streams.flow(streams.index(layer.classes))),
            "candidates": Out(streams.flow(streams.candidate(layer))),
            "ended": Out(1),
        }
    )


class Neurons(wiring.Component):
    """Sweeps each event of a step over all neurons, and reads them out on demand.

    Members
    -------
    start : the next step is a sample's first
    control, scan : the steps and scans to make, and what a scan shows
    i : the spike train
    fetch, row : to the synapses
    threshold : held for the whole image
    offset : under homeostasis, that of the `upcoming` neuron of a cycle ago
    """

    start: Signal
    control: Control
    scan: Scan
    i: stream.Interface
    fetch: stream.Interface
    row: streams.Word
    threshold: Signal
    offset: Signal

    def __init__(self, layer: LayerNode, datapath: Datapath) -> None:
        self.layer, self.datapath = layer, datapath
        self.words = datapath.words(layer.size)
        self.lanes = Lanes(layer, datapath)
        # An event takes a cycle for each word of neurons, and a step's last drains the pipeline.
        self.event_cycles = max(self.words, self.lanes.turnaround)
        self.drain_cycles = self.words + self.lanes.turnaround + 3 - self.event_cycles
        self.scan_cycles = layer.size + 5
        super().__init__(
            {
                "start": In(1),
                "control": In(control_signature(layer)),
                "scan": Out(scan_signature(layer)),
                "i": In(stream.Signature(streams.event(layer.inputs))),
                "fetch": Out(streams.flow(fetch(layer, datapath))),
                "row": In(self.lanes.row.shape()),
                "threshold": In(self.lanes.threshold.shape()),
                "offset": In(range(layer.neurons.offset_limit + 1)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.lanes = lanes = self.lanes
        m.d.comb += [
            lanes.row.eq(self.row),
            lanes.threshold.eq(self.threshold),
            self.control.stepped.eq(lanes.stepped.valid),
            self.control.crossed.eq(lanes.stepped.payload),
        ]
        self._sweep(m)
        self._scan(m)
        return m

    def _sweep(self, m: Module) -> None:
        """Turn each event into an operation and a fetch per word. Stop after a step's last."""
        op = self.lanes.op
        slots = self.event_cycles
        slot = Signal(range(slots))
        stepping = Signal()
        free = Signal(init=1)  # The next cycle can begin an event.
        first_of_sample, first_of_step, spike = Signal(), Signal(), Signal()
        address = Signal.like(self.fetch.p.address, reset_less=True)

        m.d.comb += [self.i.ready.eq(stepping & free), op.p.word.eq(slot)]
        with m.If(self.i.ready & self.i.valid):
            m.d.sync += [
                slot.eq(0),
                free.eq(0),
                address.eq(self.i.p.source),
                spike.eq(self.i.p.spike),
                op.valid.eq(1),
                op.p.clear.eq(first_of_sample),
                op.p.leak.eq(first_of_step),
                op.p.check.eq(self.i.p.ends_step),
                op.p.last.eq(self.words == 1),
                first_of_sample.eq(0),
                first_of_step.eq(self.i.p.ends_step),
                stepping.eq(~self.i.p.ends_step),
            ]
        with m.Else():
            m.d.sync += [
                slot.eq(slot + 1),
                free.eq(free | (slot == slots - 2)),
                address.eq(address + self.layer.inputs),
                op.valid.eq(op.valid & ~op.p.last),
                op.p.last.eq(slot == self.words - 2),
            ]
        with m.If(self.control.advance):
            m.d.sync += stepping.eq(1)
        with m.If(self.start):
            m.d.sync += [first_of_sample.eq(1), first_of_step.eq(0)]

        layout = WeightLayout.of(self.layer, self.datapath)
        if layout.fold > 1:
            with m.If(self.i.ready):
                source = register(m, self.i.p.source, "source")
            with m.If(op.valid & (slot == self.words - 2)):
                m.d.sync += address.eq(layout.tail + (source >> layout.fold_bits))
            m.d.comb += [self.fetch.p.packed.eq(op.p.last), self.fetch.p.part.eq(source)]

        # Lanes past the last neuron get no weights, so they stay at zero and never fire.
        m.d.comb += [self.fetch.valid.eq(op.valid), self.fetch.p.address.eq(address)]
        with m.If(spike):
            m.d.comb += self.fetch.p.wanted.eq(Mux(op.p.last, 2**layout.left_over - 1, -1))

    def _scan(self, m: Module) -> None:
        layer, lanes, control = self.layer, self.lanes, self.control
        candidate = self.scan.candidates.p
        place = {
            "valid": 1,
            "word": len(lanes.peek_word),
            "lane": streams.index(self.datapath.lanes),
            "neuron": len(candidate.neuron),
            "label": len(candidate.label),
        }
        cursor = Signal(data.StructLayout(place))
        with m.If(control.scan):
            m.d.sync += [cursor.eq(0), cursor.valid.eq(1)]
        with m.Elif(cursor.valid):
            m.d.sync += [
                cursor.valid.eq(cursor.neuron != layer.size - 1),
                cursor.neuron.eq(cursor.neuron + 1),
                cursor.label.eq(Mux(cursor.label == layer.classes - 1, 0, cursor.label + 1)),
                cursor.lane.eq(cursor.lane + 1),
            ]
            with m.If(cursor.lane == self.datapath.lanes - 1):
                m.d.sync += [cursor.lane.eq(0), cursor.word.eq(cursor.word + 1)]

        cursors = delays(m, cursor, 3 if layer.neurons.homeostasis else 2, "cursor", reset=True)
        *_, upcoming, following, shown = cursors
        level = register(m, choose(list(lanes.peeked), cursors[1].lane), "potential")
        if layer.neurons.homeostasis:
            level = register(m, level - self.offset, "level")
        last = shown.valid & ~following.valid
        m.d.comb += [
            lanes.peek_word.eq(cursor.word),
            self.scan.begins.eq(control.scan),
            control.upcoming.eq(upcoming.neuron),
            self.scan.next_class.valid.eq(following.valid),
            self.scan.next_class.payload.eq(following.label),
            self.scan.candidates.valid.eq(shown.valid),
            candidate.level.eq(level),
            candidate.neuron.eq(shown.neuron),
            candidate.label.eq(shown.label),
        ]
        m.d.sync += self.scan.ended.eq(last)

        if layer.neurons.refire:  # A whole word at a time, when the scan no longer reads it.
            zero = lanes.zero
            m.d.sync += [
                zero.valid.eq(last | shown.valid & (shown.lane == self.datapath.lanes - 1)),
                zero.p.word.eq(shown.word),
                zero.p.lanes.bit_select(shown.lane, 1).eq(control.resting),
            ]
