"""A layer with dynamics."""

from typing import Any

import numpy as np
from amaranth import Module, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from snnhw.hdl import streams
from snnhw.hdl.learn import RULES
from snnhw.hdl.learn.rule import Rule
from snnhw.hdl.lib.pipeline import delays
from snnhw.hdl.neuron.inhibition import WinnerTakesAll
from snnhw.hdl.neuron.scanner import Scan, scan_signature
from snnhw.hdl.stepped.fan_out import ADDRESS_CYCLES, GAP_CYCLES, FanOut
from snnhw.hdl.stepped.spike_queue import SpikeQueue
from snnhw.hdl.stepped.streams import spike, state
from snnhw.hdl.stepped.sums import SETTLE_CYCLES, Sums
from snnhw.hdl.stepped.update import Update
from snnhw.hdl.streams import moves
from snnhw.hdl.synapse.synapses import Synapses
from snnhw.ir.arrays import Reals, State
from snnhw.ir.layer import LayerNode
from snnhw.ir.mapping import Datapath
from snnhw.ir.readout import STEP_MAX
from snnhw.ir.workload import Activity

CONTROL_CYCLES = 3  # In each step: its end goes through the fan-out, and the states change.


class SteppedLayer(wiring.Component):
    """Takes a step's spikes as they arrive, then updates its neurons. It stores no train.

        i -> fan-out -> synapses -> sums -> update -> queue -> o
                ^                                       |
                +-------------- if recurrent -----------+

    Members
    -------
    task : taken when a sample has ended
    i, o : the spikes that it takes, and those that it fires; the last layer gives none out
    scan, finished : the last layer's scores after a sample's last step, and that they are all out
    fires, count, step : with that, whether any neuron fired, its input spikes, and its last step
    taken : a trace of its input
    potentials, spike : traces of each group of neurons as it is updated, and of which of them fire
    weight, done : traces of each weight as it is written, and of each sample's end

    Attributes
    ----------
    registers : host ports by register name
    """

    task: stream.Interface
    i: stream.Interface
    o: stream.Interface
    scan: Scan
    finished: stream.Interface
    fires: Signal
    count: Signal
    step: Signal
    taken: stream.Interface
    potentials: stream.Interface
    spike: stream.Interface
    weight: stream.Interface
    done: stream.Interface

    def __init__(self, layer: LayerNode, datapath: Datapath, registers: State) -> None:
        self.node, self.datapath = layer, datapath
        self.recurrent = layer.stepping.connection.recurrent
        self.decides = layer.stepping.dynamics.score is not None
        self.synapses = Synapses(layer, datapath, registers["weights"])
        self.update = Update(layer, datapath, registers)
        self.registers = {"weights": self.synapses.host} | self.update.registers
        self.rule = layer.rule and RULES[layer.rule.name](layer, datapath, registers)
        self.registers |= self.rule.registers if self.rule else {}
        units = {f"unit{n}": state(layer) for n in range(datapath.units)}
        step = streams.index(min(layer.steps, STEP_MAX + 1))
        super().__init__(
            {
                "task": In(stream.Signature(streams.task(layer.classes))),
                "i": In(stream.Signature(spike(layer.input))),
                "o": Out(stream.Signature(spike(layer.output))),
                "scan": Out(scan_signature(layer)),
                "finished": Out(stream.Signature(streams.OUTCOME)),
                "fires": Out(1),
                "count": Out(range(layer.input.spike_limit + 1)),
                "step": Out(step),
                "taken": Out(streams.flow(spike(layer.input))),
                "potentials": Out(streams.flow(data.StructLayout(units))),
                "spike": Out(streams.flow(data.StructLayout({"fired": datapath.units}))),
                "weight": Out(streams.flow(streams.edited(layer))),
                "done": Out(streams.flow(data.StructLayout({"step": step}))),
            }
        )

    def cycles(self, activity: Activity, samples: int) -> Reals:
        """If nothing holds it up."""
        sweeps, positions, steps = activity.inputs.sum(axis=1), activity.active, activity.steps
        per_step = CONTROL_CYCLES + ADDRESS_CYCLES + SETTLE_CYCLES
        per_step += self.update.slots + self.update.latency
        if self.recurrent:
            own = activity.outputs.sum(axis=1) * (1 - 1 / steps)
            sweeps, positions, per_step = sweeps + own, positions + own, per_step + 3
        words = self.datapath.words(self.node.size)
        cycles = np.asarray(positions * words + sweeps * GAP_CYCLES + steps * per_step, float)
        if self.rule:  # At most, every input has fired.
            fired = activity._replace(active=np.minimum(sweeps, self.node.inputs))
            cycles += self.rule.sample_cycles + self.rule.cycles(fired, np.multiply)
        return cycles

    def elaborate(self, platform: Any) -> Module:
        m, layer, datapath = Module(), self.node, self.datapath
        m.submodules.fan_out = fan_out = FanOut(layer, datapath)
        m.submodules.synapses = synapses = self.synapses
        m.submodules.sums = sums = Sums(layer, datapath)
        m.submodules.update = update = self.update
        connect(m, fan_out.fetch, synapses.fetch)
        connect(m, fan_out.addition, sums.addition)
        last_step = Signal()
        m.d.comb += [
            sums.row.eq(synapses.row),
            sums.word.eq(update.word),
            sums.clear.eq(update.clear),
            update.taken.eq(sums.taken),
            update.keep_sums.eq(~last_step & layer.input.held),
        ]
        fired = self._queue(m, last_step)
        summed = delays(m, fan_out.ended, SETTLE_CYCLES, "summed", reset=True)[-1]
        m.d.comb += [fan_out.i.p[name].eq(self.i.p[name]) for name, _ in self.i.p.shape()]

        with m.FSM() as control:
            with m.State("CLEAR"), m.If(update.done):
                m.next = "BEGIN"
            with m.State("BEGIN"), m.If(~self.rule.preparing if self.rule else 1):
                m.d.sync += update.first.eq(1)
                m.next = "SUM"
            with m.State("SUM"):
                m.d.comb += [fan_out.i.valid.eq(self.i.valid), self.i.ready.eq(fan_out.i.ready)]
                m.d.sync += last_step.eq(self.i.p.ends_sample)
                with m.If(moves(self.i) & self.i.p.ends_step):
                    m.next = "SETTLE"
            with m.State("SETTLE"), m.If(summed):
                with m.If(last_step if self.rule else 0):
                    m.next = "LABEL" if self.rule else "UPDATE"
                with m.Else():
                    m.d.comb += update.start.eq(1)
                    m.next = "UPDATE"
            with m.State("UPDATE"), m.If(update.done):
                m.d.sync += update.first.eq(0)
                m.next = "RECUR"
            with m.State("RECUR"), m.If(self._recur(m, fired, fan_out.i, last_step)):
                with m.If(last_step):
                    m.next = "LEARN" if self.rule else "REPORT"
                with m.Else():
                    m.next = "SUM"
            if self.rule:
                self._learning_states(m, self.rule)
            with m.State("REPORT"), m.If(self.task.valid):
                m.d.comb += self.finished.valid.eq(1)
                with m.If(self.finished.ready if self.decides else 1):
                    m.next = "RELEASE"
            with m.State("RELEASE"):
                m.d.comb += self.task.ready.eq(1)
                m.next = "BEGIN"

        if self.decides:
            self._report(m, last_step, control.ongoing("BEGIN"), control.ongoing("RECUR"))
        if self.rule:
            self._show(m, self.rule)
        connect(m, synapses.edited, flipped(self.weight))
        m.d.comb += [
            self.taken.valid.eq(moves(self.i)),
            self.taken.payload.eq(self.i.payload),
            self.potentials.valid.eq(update.o.valid),
            self.potentials.payload.eq(update.potentials),
            self.spike.valid.eq(update.o.valid),
            self.spike.payload.eq(update.o.p.fired),
            self.done.valid.eq(self.task.ready),
            self.done.p.step.eq(self.step),
        ]
        return m

    def _learning_states(self, m: Module, rule: Rule) -> None:
        """The rule needs the label before the last step's scores come, and edits after them."""
        with m.State("LABEL"), m.If(self.task.valid):
            m.d.comb += rule.start.eq(self.task.p.learn)
            m.next = "MARGIN"
        with m.State("MARGIN"), m.If(~rule.preparing):
            m.d.comb += self.update.start.eq(1)
            m.next = "UPDATE"
        with m.State("LEARN"), m.If(rule.done):
            m.next = "WRITE"
        with m.State("WRITE"), m.If(self.synapses.idle):
            m.next = "REPORT"

    def _show(self, m: Module, rule: Rule) -> None:
        """It sees the scores a cycle late, because it must know each one's class a cycle ahead."""
        m.submodules.rule, scores = rule, self.scan.candidates
        connect(m, rule.edit, self.synapses.edit)
        ended = delays(m, scores.valid & self.update.done, 2, "scored", reset=True)[-1]
        m.d.sync += [
            rule.scan.candidates.valid.eq(scores.valid),
            rule.scan.candidates.payload.eq(scores.payload),
        ]
        m.d.comb += [
            rule.scan.begins.eq(self.scan.begins),
            rule.scan.following.valid.eq(scores.valid),
            rule.scan.following.p.label.eq(scores.p.label),
            rule.scan.ended.eq(ended),
            rule.input.valid.eq(moves(self.i)),
            rule.input.p.spike.eq(self.i.p.value),
            rule.input.p.source.eq(self.i.p.channel),
            rule.label.eq(self.task.p.label),
            rule.count.eq(self.count),
            rule.settled.eq(self.synapses.idle),
            self.finished.payload.eq(rule.outcome),
        ]

    def _queue(self, m: Module, last_step: Value) -> stream.Interface | None:
        """The layer's spikes, if anything takes them."""
        if self.decides and not self.recurrent:
            m.d.comb += self.update.room.eq(1)
            return None
        m.submodules.queue = queue = SpikeQueue(self.update)
        connect(m, self.update.o, queue.i)
        m.d.comb += [queue.last_step.eq(last_step), self.update.room.eq(queue.room)]
        m.d.comb += self.o.payload.eq(queue.o.payload)
        if not self.recurrent:
            m.d.comb += [self.o.valid.eq(queue.o.valid), queue.o.ready.eq(self.o.ready)]
        return queue.o

    def _recur(self, m: Module, fired: Any, own: stream.Interface, last_step: Value) -> Value | int:
        """Give each spike to the next layer and to this one's next step. Gives that all went."""
        if not self.recurrent:
            return 1
        passed_on = self.o.ready | self.decides
        m.d.comb += [
            self.o.valid.eq(fired.valid & own.ready),
            own.valid.eq(fired.valid & passed_on & fired.p.value & ~last_step),
            fired.ready.eq(own.ready & passed_on),
            own.payload.eq(0),
            own.p.channel.eq(fired.p.channel + self.node.stepping.connection.taps),
            own.p.value.eq(2**self.node.input.fraction_bits),
        ]
        return moves(fired) & fired.p.ends_step

    def _report(self, m: Module, last_step: Value, begins: Value, updated: Value) -> None:
        """Show the readout what it needs."""
        update, scan, any_fired = self.update, self.scan, Signal()
        with m.If(moves(self.i) & self.i.p.value.any()):
            m.d.sync += self.count.eq(self.count + 1)
        with m.If(update.done & ~last_step & ~self.step.all()):
            m.d.sync += self.step.eq(self.step + 1)
        with m.If(update.o.valid & update.o.p.fired):
            m.d.sync += any_fired.eq(1)
        with m.If(begins):
            m.d.sync += [self.count.eq(0), self.step.eq(0), any_fired.eq(0)]
        m.d.comb += [
            self.fires.eq(any_fired & last_step & updated),
            scan.begins.eq(update.start & last_step),
            scan.candidates.valid.eq(update.o.valid & last_step),
            scan.candidates.p.level.eq(update.score),
            scan.candidates.p.neuron.eq(update.o.p.group),
            scan.candidates.p.label.eq(update.o.p.group),
        ]
        m.submodules.highest = highest = WinnerTakesAll(self.node)
        m.d.comb += [
            highest.clear.eq(scan.begins),
            highest.i.valid.eq(scan.candidates.valid),
            highest.i.payload.eq(scan.candidates.payload),
            scan.leads.eq(highest.leads),
            scan.found.eq(highest.found),
            scan.best.eq(highest.winner),
        ]
