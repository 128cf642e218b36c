"""What a learning rule is to its layer."""

from collections.abc import Callable
from typing import Any

import numpy as np
from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl import streams
from snnhw.hdl.lib.register_port import RegisterPort
from snnhw.hdl.neuron.scanner import Scan, scan_signature
from snnhw.ir.arrays import Integers
from snnhw.ir.layer import LayerNode
from snnhw.ir.workload import Activity

# From the spikes in each run and step, and the cycles that the reader takes for a spike, to the
# cycles that the layer's store takes to play each step.
Replay = Callable[[Integers, Any], np.ndarray]


class Rule(wiring.Component):
    """Watches the neurons at work on a learning sample, and then edits their weights.

    A rule uses the members that it needs. This base class learns nothing.

    Members
    -------
    start : a learning sample begins
    label, count : its label and its number of input spikes, held until `done`
    preparing : the neurons must wait before they start
    input : each event of any sample as the neurons take it
    scan, step : each scan of the neurons, and their present step
    spike : each spike that they fire in a learning sample
    stopped : they have stopped, in a learning sample
    rewind, replay : ask for the sample's input again, and that input from its start
    skip : the replay's present step may come without its spikes
    edit, settled : to the synapses, and that no edit is under way there
    done, outcome : the last edit has been handed over, and what was learned

    Attributes
    ----------
    registers : host ports by register name
    """

    start: Signal
    label: Signal
    count: Signal
    preparing: Signal
    input: stream.Interface
    scan: Scan
    step: Signal
    spike: stream.Interface
    stopped: Signal
    rewind: Signal
    replay: stream.Interface
    skip: Signal
    edit: stream.Interface
    settled: Signal
    done: Signal
    outcome: Signal

    def __init__(self, layer: LayerNode) -> None:
        self.layer = layer
        self.registers: dict[str, RegisterPort] = {}
        super().__init__(
            {
                "start": In(1),
                "label": In(streams.index(layer.classes)),
                "count": In(range(layer.input.spike_limit + 1)),
                "preparing": Out(1),
                "input": In(streams.flow(streams.event(layer.inputs))),
                "scan": In(scan_signature(layer)),
                "step": In(streams.index(layer.steps)),
                "spike": In(streams.flow(streams.spike(layer))),
                "stopped": In(1),
                "rewind": Out(1),
                "replay": In(stream.Signature(streams.event(layer.inputs))),
                "skip": Out(1),
                "edit": Out(stream.Signature(streams.edit(layer))),
                "settled": In(1),
                "done": Out(1),
                "outcome": Out(streams.OUTCOME),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.d.comb += self.done.eq(self.stopped)
        return m

    @property
    def sample_cycles(self) -> int:
        """What it adds to every sample, learned from or not."""
        return 0

    def cycles(self, activity: Activity, replay: Replay) -> np.ndarray:
        """For each run, from `stopped` until the last edit is written, if it is a learning one."""
        return np.zeros(len(activity.steps))
