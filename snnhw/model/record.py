"""What a layer gives for a batch of samples."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from snnhw.ir.arrays import Integers
from snnhw.ir.layer import LayerNode
from snnhw.ir.readout import STEP_MAX
from snnhw.ir.trace import LayerTrace
from snnhw.ir.workload import Activity
from snnhw.model.counts import Spikes
from snnhw.model.plasticity import NO_LABEL
from snnhw.model.spikes import SpikeTrains


class Record(NamedTuple):
    """The arrays that a layer fills in, with a row for each run: a sample, or a patch."""

    spikes: SpikeTrains
    steps: Integers  # How many were run,
    crossings: Integers  # and how many of those ended with a potential above the threshold.
    outcome: Integers
    # For the readout: the step of the first spike, or else the last, and all levels in that step.
    deciding_step: Integers
    levels: np.ndarray  # It has no rows in a hidden layer. Its type is that of the potentials.
    potentials: np.ndarray  # In a trace, room for a row of (run, step, potentials...) per step.


def new_record(layer: LayerNode, runs: int, dtype: type, decides: bool, tracing: bool) -> Record:
    fired = SpikeTrains(
        np.empty(runs * layer.output_limit, np.int16), np.zeros((runs, layer.steps + 1), np.int64)
    )
    steps, crossings, outcome, deciding_step = np.zeros((4, runs), np.int32)
    levels = np.empty((runs * decides, layer.size), dtype)
    potentials = np.empty(
        (runs * layer.steps * tracing, 2 + layer.size), np.promote_types(dtype, np.int64)
    )
    return Record(fired, steps, crossings, outcome, deciding_step, levels, potentials)


@dataclass(frozen=True)
class LayerRun:
    """What went into a layer's neurons, and what they did."""

    inputs: Spikes
    labels: Integers
    thresholds: np.ndarray
    record: Record
    traced: int  # Rows of `record.potentials`.
    writes: Integers  # Rows of (run, neuron, input, weight).
    origins: Integers | None  # In a convolution, each patch's sample and position.

    def trace(self) -> LayerTrace:
        record, run = self.record, self.writes[:, 0]
        writes = np.column_stack(
            [run, np.minimum(record.steps[run] - 1, STEP_MAX), self.writes[:, 1:]]
        )
        wrote = np.flatnonzero(np.bincount(run))
        outcomes = np.column_stack([wrote, record.outcome[wrote]])
        potentials = record.potentials[: self.traced]
        trace = LayerTrace(potentials, record.spikes.rows(), writes, outcomes=outcomes)
        if self.origins is None:
            return trace
        return trace.of_patches(self.origins, record.spikes.starts.shape[1] - 1)

    def activity(self) -> Activity:
        record = self.record
        return Activity(
            sample=np.arange(len(self.labels)) if self.origins is None else self.origins[:, 0],
            inputs=self.inputs.per_step(),
            outputs=record.spikes.per_step(),
            active=self.inputs.starts[:, -1] - self.inputs.starts[:, 0],
            steps=record.steps,
            crossings=record.crossings,
            learning=self.labels != NO_LABEL,
            outcome=record.outcome,
        )
