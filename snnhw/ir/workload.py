"""Counts of activity. The golden model makes them, and the gateware's blocks price them."""

from typing import NamedTuple

import numpy as np

from snnhw.ir.arrays import Integers, Reals
from snnhw.ir.graph import Graph
from snnhw.ir.layer import LayerNode
from snnhw.ir.rules.rule import Outcome

BUSIEST_STEPS = 1024


class Activity(NamedTuple):
    """A row for each run of a layer's neurons, which is a sample or a patch.

    With dynamics there is one column for all steps, an input spike counts once for each digit of
    its value, and `active` counts the positions that those reach.
    """

    sample: Integers  # The one that the run belongs to.
    inputs: Integers  # Spikes, with a column for each step.
    outputs: Integers  # The same.
    active: Integers  # The inputs that fired. In a train that is not counted, its spikes.
    steps: Integers  # How many of the steps were run.
    crossings: Integers  # How many of those ended with a potential above the threshold.
    learning: np.ndarray
    outcome: Integers
    position: Integers | None = None  # In a binary convolution, that of the patch.

    @property
    def reached(self) -> np.ndarray:
        """For each run and step, whether the step was run."""
        return np.arange(self.inputs.shape[1]) < self.steps[:, None]

    def per_sample(self, per_run: np.ndarray, samples: int) -> Reals:
        return np.bincount(self.sample, per_run, samples).astype(float)


class Workload(NamedTuple):
    values: Integers  # For each sample, the raw values that go in.
    spikes: Integers  # For each sample, the spikes that the encoder makes.
    layers: list[Activity]


def heaviest(graph: Graph) -> Workload:
    """One sample with as much work as the graph's bounds allow."""
    spikes = np.array([graph.encoder.output.spike_limit])
    return Workload(np.array([graph.input.limit]), spikes, list(map(_busiest, graph.layers)))


def typical(graph: Graph) -> Workload:
    """One sample to classify, in which two thirds of the patches and a quarter of the inputs fire.

    That is about what a digit does in a binary convolution. It only guides the choice of lanes.
    """

    def lighter(activity: Activity) -> Activity:
        runs = -(-2 * len(activity.sample) // 3)
        activity = Activity(*(np.asarray(column)[:runs] for column in activity))
        return activity._replace(inputs=activity.inputs // 4, learning=~activity.learning)

    workload = heaviest(graph)
    return workload._replace(layers=list(map(lighter, workload.layers)))


def _busiest_steps(layer: LayerNode) -> Activity:
    """Input that is not taken holds nothing up for longer than some steps."""
    steps, nothing = np.array([min(layer.steps, BUSIEST_STEPS)]), np.zeros(1, int)
    sweeps = steps * layer.input.sources * layer.input.high.bit_length()
    positions = sweeps * layer.stepping.connection.positions
    outputs = steps[:, None] * layer.population
    return Activity(nothing, sweeps[:, None], outputs, positions, steps, nothing, nothing, nothing)


def _busiest(layer: LayerNode) -> Activity:
    if layer.connection:
        return _busiest_steps(layer)
    runs = layer.positions
    inputs, outputs = (
        np.full((runs, layer.steps), -(-spikes // layer.steps))
        for spikes in (layer.input.spike_limit, layer.output_limit)
    )
    steps, outcome = np.full(runs, layer.steps), np.full(runs, Outcome.IMPRINTED)
    sample, active, learning = np.zeros(runs, int), np.full(runs, layer.inputs), np.ones(runs, bool)
    position = np.arange(runs)
    return Activity(sample, inputs, outputs, active, steps, steps, learning, outcome, position)
