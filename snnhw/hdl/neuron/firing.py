"""Who fires when: the steps of an image, inhibition and the refractory period."""

from typing import Any

import numpy as np
from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl import streams
from snnhw.hdl.lib.pipeline import register
from snnhw.hdl.lib.ram import ram
from snnhw.hdl.neuron.neurons import Control, control_signature
from snnhw.hdl.neuron.scanner import Scan, scan_signature
from snnhw.hdl.streams import moves
from snnhw.ir.arrays import Integers
from snnhw.ir.layer import LayerNode
from snnhw.ir.workload import Activity


class Firing(wiring.Component):
    """Steps the neurons through an image, until no more spikes are possible or no steps are left.

    Most steps end with no potential above the threshold. The others are followed by scans: each
    finds the highest neuron that may fire, and it fires if it is above the threshold. A neuron may
    fire unless it is resting, or `winners` others have fired before it.

    Members
    -------
    start : begin an image
    threshold : held for the whole image
    neurons, scan : their control, and what their scans show
    spike : each spike; that of a layer with only one per image stays until the next `start`
    step, done : the present step, and the image has ended in it
    """

    start: Signal
    threshold: Signal
    neurons: Control
    scan: Scan
    spike: stream.Interface
    step: Signal
    done: Signal

    def __init__(self, layer: LayerNode) -> None:
        self.layer = layer
        super().__init__(
            {
                "start": In(1),
                "threshold": In(streams.potential(layer).width - 1),
                "neurons": Out(control_signature(layer)),
                "scan": In(scan_signature(layer)),
                "spike": Out(stream.Signature(streams.spike(layer))),
                "step": Out(streams.index(layer.steps)),
                "done": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        layer, neurons = self.layer, self.neurons
        winner, last_step = self.scan.best, self.step == layer.steps - 1
        crossing_is_spike = layer.neurons.fire_once and not layer.neurons.homeostasis

        may_fire, last_spike, some_rest = Const(1), Const(1), Const(0)
        if not layer.neurons.fire_once:
            may_fire, last_spike, some_rest = self._race(m)
        m.d.comb += [
            neurons.may_fire.eq(may_fire),
            self.spike.p.step.eq(self.step),
            self.spike.p.neuron.eq(winner.neuron),
        ]

        def finish() -> None:
            m.d.comb += self.done.eq(1)
            m.next = "IDLE"

        def next_step() -> None:
            m.d.comb += neurons.advance.eq(1)
            m.d.sync += self.step.eq(self.step + 1)
            m.next = "INTEGRATE"

        def scan() -> None:
            m.d.comb += neurons.scan.eq(1)
            m.next = "SCAN"

        with m.FSM():
            with m.State("IDLE"), m.If(self.start):
                m.d.comb += neurons.advance.eq(1)
                m.d.sync += self.step.eq(0)
                m.next = "INTEGRATE"

            with m.State("INTEGRATE"), m.If(neurons.stepped):
                crossed = register(m, neurons.crossed, "crossed")
                with m.If(neurons.crossed | last_step | some_rest):
                    scan()
                with m.Else():
                    next_step()

            if crossing_is_spike:
                with m.State("SCAN"), m.If(self.scan.ended):
                    with m.If(crossed):
                        m.next = "FIRE"
                    with m.Else():
                        finish()
            else:
                with m.State("SCAN"), m.If(self.scan.ended):
                    above = register(m, self.scan.found & (winner.level > self.threshold), "above")
                    m.next = "ELECT"
                with m.State("ELECT"):
                    with m.If(above):
                        m.next = "FIRE"
                    with m.Elif(last_step):
                        finish()
                    with m.Else():
                        next_step()

            with m.State("FIRE"):
                m.d.comb += self.spike.valid.eq(1)
                with m.If(self.spike.ready & last_spike):
                    finish()
                with m.Elif(self.spike.ready):
                    scan()

        return m

    def scans(self, activity: Activity) -> Integers:
        """For each run: a scan for each spike, and one in each step that may hold another."""
        neurons, spikes = self.layer.neurons, activity.outputs.sum(axis=1)
        if neurons.refire:  # A scan is also what holds resting neurons at zero.
            return spikes + np.clip(spikes * (1 + neurons.refractory), 1, activity.steps)
        ends_on_spike = spikes == neurons.winners
        return spikes + np.maximum(activity.crossings, 1) - ends_on_spike

    def _race(self, m: Module) -> tuple[Value, Value, Value]:
        """Whether the candidate may fire, whether a spike now is the last, and whether any rest."""
        layer, neurons, fires = self.layer, self.neurons, moves(self.spike)
        # For each neuron, the step in which its rest ends: 0 until it fires, 1 if that is for good.
        latest = Signal(
            range(layer.steps + layer.neurons.refractory + 1) if layer.neurons.refire else 1
        )
        wake = self.step + (1 + layer.neurons.refractory) if layer.neurons.refire else Const(1)
        read, write = ram(m, "wakes", latest.shape(), layer.size)

        fresh = Signal()  # An image's first scan clears what the last image left.
        won = register(m, ~fresh & (read.data != 0), "won")
        resting = won
        if layer.neurons.refire:
            resting = register(m, ~fresh & (read.data > self.step), "resting")
        m.d.comb += [
            read.addr.eq(neurons.upcoming),
            write.addr.eq(Mux(fresh, self.scan.candidates.p.neuron, self.spike.p.neuron)),
            write.data.eq(Mux(fresh, 0, wake)),
            write.en.eq(fresh & self.scan.candidates.valid | fires),
            neurons.resting.eq(resting),
        ]

        winners_left = Signal(range(layer.neurons.winners + 1))
        with m.If(self.scan.leads):
            newcomer = register(m, ~won, "newcomer") if layer.neurons.refire else Const(1)
        with m.If(self.start):
            m.d.sync += [fresh.eq(1), winners_left.eq(layer.neurons.winners), latest.eq(0)]
        with m.If(self.scan.ended):
            m.d.sync += fresh.eq(0)
        with m.If(fires):
            m.d.sync += [winners_left.eq(winners_left - newcomer), latest.eq(wake)]

        if not layer.neurons.refire:
            return ~won, winners_left == 1, Const(0)
        seated = won | register(m, winners_left != 0, "may_win")
        return ~resting & seated, Const(0), register(m, latest > self.step, "some_rest")
