"""Running the gateware beside the golden model, and stopping where they differ."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from statistics import fmean

import numpy as np

from snnhw.flows import progress
from snnhw.flows.coverage import (
    LearningPath,
    Part,
    PathCount,
    Segment,
    first_samples,
    path_counts,
    paths_taken,
)
from snnhw.flows.differences import Mismatch, first_mismatch
from snnhw.flows.tracing import batch_size, batches
from snnhw.fpga.netlist import Wired
from snnhw.hdl.build import AnyCore
from snnhw.hdl.core import Core
from snnhw.hdl.tasks import SAMPLES_IN_FLIGHT
from snnhw.ir.arrays import Labels, Samples, State
from snnhw.ir.mapping import Mapping
from snnhw.ir.schedule import labelling
from snnhw.ir.trace import Trace
from snnhw.model.file import Model
from snnhw.model.golden.backend import GoldenBackend
from snnhw.sim.backend import RtlBackend
from snnhw.sim.bench import Bench, Waveform
from snnhw.sim.runner import TimedTrace
from snnhw.sim.simulators import Simulator
from snnhw.spec.files import write_atomically

FEWEST_LABELLING_IMAGES = 12
LABELLING = -1

Window = tuple[int, int]  # First and last cycle.


@dataclass(frozen=True)
class Verification:
    images: int
    weights_changed: int
    cycles_per_image: float
    # The cycles per image that reading the weights takes alone: spikes used times words per spike.
    memory_floor: float | None  # None unless the first layer is dense.
    mismatch: Mismatch | None = None
    waveform: Path | None = None
    stage_cycles: tuple[float, ...] = ()  # Per image, in each stage of learning.
    labelling_images: int = 0  # Shown after the others, to a network whose neurons need labels.
    paths: tuple[PathCount, ...] = ()  # In learning, how often each path of each rule ran.
    head_start: int = 0  # The most images that the golden model learned from alone, to reach one.
    noun: str = "image"  # What one sample is called.

    @property
    def mismatches(self) -> int:
        """0 or 1: the comparison stops at the first, after which learning diverges anyway."""
        return int(self.mismatch is not None)


@dataclass
class _Tally:
    """What a comparison has seen so far."""

    shown: int = 0
    labelled: int = 0
    spikes_used: int = 0
    latency: int = 0  # Of the last image. It stands in where a lone image has no interval.
    # For each stage, the cycles from result to result, which leave out the pipeline's filling.
    intervals: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    paths: Counter[LearningPath] = field(default_factory=Counter)
    changed: State = field(default_factory=dict)  # For each layer's weights, a mask.
    window: Window = (0, 0)
    mismatch: Mismatch | None = None


@dataclass(frozen=True)
class Lockstep:
    model: Model
    mapping: Mapping
    simulator: Simulator
    images: Samples
    labels: Labels | None = None  # With labels, the network learns.
    stall: float = 0
    segments: Sequence[Segment] = ()  # By default there is one, with all images.

    def run(self, waveform: Path | None = None) -> Verification:
        """Compare. After a mismatch, run again to record the cycles around it in `waveform`."""
        result, window = self.compare(None)
        if result.mismatch is None or waveform is None:
            return result
        with tempfile.TemporaryDirectory() as folder:
            recording = Waveform(Path(folder) / "waveform.vcd", *window)
            self.compare(recording)
            return replace(result, waveform=write_atomically(waveform, recording.path.read_bytes()))

    @property
    def batch_size(self) -> int:
        return batch_size(self.model.graph) if self.simulator.fast else 8

    def simulate(self, core: AnyCore, recording: Waveform | None) -> Bench:
        with progress.status("verify") as announce:
            announce("building the simulation")
            return self.simulator.open(Wired(core), recording)

    def compare(self, recording: Waveform | None) -> tuple[Verification, Window]:
        """The result, and the cycles around the last sample that was compared."""
        graph, tally, segments = self.model.graph, _Tally(), self._segments()
        # A fast simulator compiles one core for every state. A slow one is spared the loading.
        core = Core(graph, self.mapping, None if self.simulator.fast else segments[0].state)
        golden, held = GoldenBackend(graph), self._built_in(core)
        total = sum(len(part.samples) for segment in segments for part in segment.parts)
        with self.simulate(core, recording) as bench, progress.bar("verify", total) as bar:
            rtl = RtlBackend(core, bench, self.stall)
            for segment in segments:
                golden.load(segment.state)
                _catch_up(rtl, held, before := golden.read_state())
                for part in segment.parts:
                    self._present(part, golden, rtl, tally, bar.update)
                held = golden.read_state()
                changed = {name: before[name] != values for name, values in held.items()}
                for name in (f"{layer.name}.weights" for layer in graph.layers):
                    tally.changed[name] = changed[name] | tally.changed.get(name, False)
                tally.mismatch = tally.mismatch or self._read_back(held, rtl, changed, tally.shown)
                if tally.mismatch:
                    break
        return self._result(tally), tally.window

    def _built_in(self, core: Core) -> State:
        """The weights that a slow simulator starts with, and that need not be written."""
        return {
            f"{layer.name}.weights": core.state[f"{layer.name}.weights"]
            for layer, datapath in zip(core.graph.layers, self.mapping.layers, strict=True)
            if not self.simulator.fast and (self.simulator.fills_spram or not datapath.spram)
        }

    def _segments(self) -> list[Segment]:
        """The last one ends with the labelling of the neurons, if they need it."""
        graph, learning = self.model.graph, self.labels is not None
        *earlier, last = segments = self.segments or [
            first_samples(graph, self.model.state, len(self.images), learning)
        ]
        shown = sum(len(part.samples) for segment in segments for part in segment.parts)
        count = min(max(shown // 10, FEWEST_LABELLING_IMAGES), shown)
        phases = () if self.labels is None else labelling(graph, self.labels[:count])
        parts = [Part(phase.registers, phase.order, LABELLING) for phase in phases]
        return [*earlier, replace(last, parts=last.parts + parts)]

    def _present(
        self,
        part: Part,
        golden: GoldenBackend,
        rtl: RtlBackend,
        tally: _Tally,
        advance: Callable[[int], object],
    ) -> None:
        """Show a part to both sides, unless they have already differed."""
        if tally.mismatch:
            return
        golden.load(part.registers)
        rtl.load(part.registers)
        for batch in batches(part.samples, self.batch_size):
            data = self.images[batch], None if self.labels is None else self.labels[batch]
            expected, timed, first = (
                golden.trace(*data),
                rtl.trace(*data),
                tally.shown + tally.labelled,
            )
            tally.mismatch = first_mismatch(expected, timed.trace, first)
            count = tally.mismatch.image - first + 1 if tally.mismatch else len(batch)
            tally.window = cycles_around(timed, count - 1)
            if part.stage == LABELLING:
                tally.labelled += count
            else:
                tally.shown += count
                tally.intervals[part.stage] += np.diff(timed.result_cycles).tolist()
                tally.latency = tally.window[1] - tally.window[0]
                tally.paths.update(
                    path for n, path in paths_taken(golden.graph, expected) if n < count
                )
                if not golden.graph.layers[0].convolution:
                    tally.spikes_used += _spikes_used(expected, count)
            advance(count)
            if tally.mismatch:
                return

    def _read_back(
        self, expected: State, rtl: RtlBackend, changed: State, shown: int
    ) -> Mismatch | None:
        for name, values in expected.items():
            # Of a register with many rows, a slow simulator reads one word and those that changed.
            mask = changed[name] | self.simulator.fast | (len(values) == 1)
            mask[0, 0] = True
            read = values.copy()
            read[mask] = rtl.read(name, mask)
            for row, index in np.argwhere(read != values)[:1].tolist():
                quantity = f"{name}[{index}], read back at the end,"
                sides = int(values[row, index]), int(read[row, index])
                return Mismatch(quantity, shown - 1, None, row if len(values) > 1 else None, *sides)
        return None

    def _result(self, tally: _Tally) -> Verification:
        graph, intervals = self.model.graph, tally.intervals.values()
        words = self.mapping.layers[0].words(graph.layers[0].size)
        floor = (
            None
            if graph.layers[0].convolution or graph.stepped
            else tally.spikes_used * words / tally.shown
        )
        return Verification(
            images=tally.shown,
            weights_changed=sum(int(mask.sum()) for mask in tally.changed.values()),
            cycles_per_image=fmean(list(chain(*intervals)) or [tally.latency]),
            memory_floor=floor,
            mismatch=tally.mismatch,
            stage_cycles=tuple(fmean(gaps) for gaps in intervals if gaps and len(intervals) > 1),
            labelling_images=tally.labelled,
            paths=() if self.labels is None else path_counts(graph, tally.paths),
            head_start=max((segment.head_start for segment in self.segments), default=0),
        )


def _catch_up(rtl: RtlBackend, held: State, state: State) -> None:
    """Load `state`, without the words that the gateware is known to hold already."""
    for name, values in state.items():
        if name not in held:
            rtl.load({name: values})
        elif (differs := values != held[name]).any():
            rtl.write(name, differs, values)


def cycles_around(timed: TimedTrace, image: int) -> Window:
    """From before an image can have entered the core until its result left."""
    ends = [timed.start_cycle] * SAMPLES_IN_FLIGHT + [
        *timed.result_cycles.tolist(),
        timed.end_cycle,
    ]
    return ends[min(image, len(ends) - 2)], ends[min(image + SAMPLES_IN_FLIGHT, len(ends) - 1)]


def _spikes_used(trace: Trace, images: int) -> int:
    """The input spikes of the first images that came before the first layer stopped."""
    image, step, _ = trace.input_spikes.T
    steps_run = np.bincount(trace.layers[0].potentials[:, 0], minlength=len(trace.decisions.step))
    return int(((step < steps_run[image]) & (image < images)).sum())
