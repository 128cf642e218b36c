"""A layer's neurons, one step at a time."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from snnhw.hdl import streams
from snnhw.hdl.neuron.lanes import Lanes
from snnhw.hdl.neuron.scanner import Scan, Scanner, scan_signature
from snnhw.hdl.neuron.sweep import SpikeBySpike, WordByWord
from snnhw.hdl.synapse.synapses import fetch
from snnhw.ir.layer import LayerNode
from snnhw.ir.mapping import Datapath


class Control(wiring.PureInterface):
    """How the neurons are told to work, seen from the side that tells them."""

    advance: Signal  # Take the next step's events.
    stepped: Signal  # That is done,
    crossed: Signal  # and some potential is above the threshold.
    scan: Signal  # Make a scan.
    upcoming: Signal  # The neuron that the scan will show two cycles later.
    may_fire: Signal  # The neuron that it shows now may fire.
    resting: Signal  # Reset that neuron.


def control_signature(layer: LayerNode) -> wiring.Signature:
    return wiring.Signature(
        {
            "advance": Out(1),
            "stepped": In(1),
            "crossed": In(1),
            "scan": Out(1),
            "upcoming": In(streams.index(layer.size)),
            "may_fire": Out(1),
            "resting": Out(1),
        }
    )


class Neurons(wiring.Component):
    """Adds each step's spikes to all neurons, and reads them out on demand.

        events -> sweep -> lanes -> scanner -> scan

    Members
    -------
    start : the next step is a sample's first
    control, scan : the steps and scans to make, and what a scan shows
    i, again : the spike train, and that its present step is to be played once more
    fetch, row : to the synapses
    threshold : held from the first `advance` for the whole sample
    offset : under homeostasis, that of the `upcoming` neuron of a cycle ago
    """

    start: Signal
    control: Control
    scan: Scan
    i: stream.Interface
    again: Signal
    fetch: stream.Interface
    row: streams.Word
    threshold: Signal
    offset: Signal

    def __init__(self, layer: LayerNode, datapath: Datapath) -> None:
        self.lanes, self.scanner = Lanes(layer, datapath), Scanner(layer, datapath)
        self.sweep = (WordByWord if datapath.overlap else SpikeBySpike)(layer, datapath, self.lanes)
        super().__init__(
            {
                "start": In(1),
                "control": In(control_signature(layer)),
                "scan": Out(scan_signature(layer)),
                "i": In(stream.Signature(streams.event(layer.inputs))),
                "again": Out(1),
                "fetch": Out(streams.flow(fetch(layer, datapath))),
                "row": In(self.sweep.row.shape()),
                "threshold": In(self.lanes.threshold.shape()),
                "offset": In(self.scanner.offset.shape()),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, control = Module(), self.control
        m.submodules.sweep = sweep = self.sweep
        m.submodules.lanes = lanes = self.lanes
        m.submodules.scanner = scanner = self.scanner
        connect(m, flipped(self.i), sweep.i)
        connect(m, sweep.fetch, flipped(self.fetch))
        connect(m, sweep.op, lanes.op)
        connect(m, scanner.peek, lanes.peek)
        connect(m, scanner.scan, flipped(self.scan))
        m.d.comb += [
            sweep.start.eq(self.start),
            sweep.advance.eq(control.advance),
            sweep.pause.eq(control.scan),
            sweep.row.eq(self.row),
            self.again.eq(sweep.again),
            lanes.row.eq(sweep.addends),
            lanes.threshold.eq(self.threshold),
            control.stepped.eq(lanes.stepped.valid),
            control.crossed.eq(lanes.stepped.payload),
            scanner.request.eq(control.scan),
            scanner.advance.eq(control.advance),
            scanner.offset.eq(self.offset),
            scanner.may_fire.eq(control.may_fire),
            scanner.resting.eq(control.resting),
            control.upcoming.eq(scanner.upcoming),
        ]
        return m
