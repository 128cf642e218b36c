"""Running the gateware beside the golden model, and stopping where they differ."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from statistics import fmean

import numpy as np

from snnhw.flows import progress
from snnhw.flows.differences import Mismatch, first_mismatch
from snnhw.flows.tracing import batch_size, batches, stage_shares
from snnhw.fpga.netlist import Wired
from snnhw.hdl.build import AnyCore
from snnhw.hdl.core import Core
from snnhw.hdl.tasks import SAMPLES_IN_FLIGHT
from snnhw.ir.arrays import Images, Integers, Labels, State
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

    @property
    def mismatches(self) -> int:
        """0 or 1: the comparison stops at the first, after which learning diverges anyway."""
        return int(self.mismatch is not None)


@dataclass(frozen=True)
class Lockstep:
    model: Model
    mapping: Mapping
    simulator: Simulator
    images: Images
    labels: Labels | None = None  # With labels, the network learns.
    stall: float = 0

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
        golden = GoldenBackend(self.model.graph)
        golden.load(self.model.state)
        before = golden.read_state()
        core = Core(self.model.graph, self.mapping)
        with self.simulate(core, recording) as bench:
            rtl = RtlBackend(core, bench, self.stall)
            with progress.status("verify") as announce:
                announce("loading the weights")
                rtl.load(before)
            result, window = self._present(golden, rtl)
            after = golden.read_state()
            changed = {name: before[name] != values for name, values in after.items()}
            weights = sum(
                int(moved.sum()) for name, moved in changed.items() if name.endswith("weights")
            )
            mismatch = result.mismatch or self._read_back(after, rtl, changed)
            return replace(result, weights_changed=weights, mismatch=mismatch), window

    def _parts(self) -> Iterator[tuple[State, Integers, int]]:
        """Registers to set, the images to show then, and their stage or LABELLING."""
        graph = self.model.graph
        shares = stage_shares(graph, len(self.images), self.labels is not None)
        yield from ((registers, share, stage) for stage, (registers, share) in enumerate(shares))
        if self.labels is not None:
            count = max(len(self.labels) // 10, FEWEST_LABELLING_IMAGES)
            for phase in labelling(graph, self.labels[:count]):
                yield phase.registers, phase.order, LABELLING

    def _batches(self, golden: GoldenBackend, rtl: RtlBackend) -> Iterator[tuple[Integers, int]]:
        """Images to show, and their stage or LABELLING. Both sides have their registers set."""
        for registers, part, stage in self._parts():
            golden.load(registers)
            rtl.load(registers)
            yield from ((batch, stage) for batch in batches(part, self.batch_size))

    def _present(self, golden: GoldenBackend, rtl: RtlBackend) -> tuple[Verification, Window]:
        shown = labelled = spikes_used = latency = 0
        intervals: dict[int, list[int]] = defaultdict(list)  # For each stage.
        mismatch, window = None, (0, 0)
        first = golden.graph.layers[0]
        dense = not first.convolution
        with progress.bar("verify", len(self.images)) as bar:
            for batch, stage in self._batches(golden, rtl):
                data = self.images[batch], None if self.labels is None else self.labels[batch]
                expected, timed = golden.trace(*data), rtl.trace(*data)
                mismatch = first_mismatch(expected, timed.trace, shown + labelled)
                count = mismatch.image - shown - labelled + 1 if mismatch else len(batch)
                window = cycles_around(timed, count - 1)
                if stage == LABELLING:
                    labelled += count
                else:
                    # From result to result, which leaves out the pipeline's time to fill.
                    intervals[stage] += np.diff(timed.result_cycles).tolist()
                    spikes_used += _spikes_used(expected, count) if dense else 0
                    latency = window[1] - window[0]  # For a lone image, which has no interval.
                    shown += count
                    bar.update(count)
                if mismatch:
                    break
        mean = fmean(list(chain(*intervals.values())) or [latency])
        stages = tuple(fmean(gaps) for gaps in intervals.values() if gaps and len(intervals) > 1)
        floor = spikes_used * self.mapping.layers[0].words(first.size) / shown if dense else None
        return Verification(shown, 0, mean, floor, mismatch, None, stages, labelled), window

    def _read_back(self, expected: State, rtl: RtlBackend, changed: State) -> Mismatch | None:
        for name, values in expected.items():
            rows = list(range(len(values)))
            if not self.simulator.fast:
                rows = np.flatnonzero(changed[name].any(axis=1)).tolist() or [0]
            read = rtl.read(name, rows)
            for row, index in np.argwhere(read != values[rows])[:1].tolist():
                neuron = rows[row] if len(values) > 1 else None
                golden, found = int(values[rows[row], index]), int(read[row, index])
                quantity = f"{name}[{index}], read back at the end,"
                return Mismatch(quantity, len(self.images) - 1, None, neuron, golden, found)
        return None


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
