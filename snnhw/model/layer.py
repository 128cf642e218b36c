"""A layer of neurons, step by step. Each model brings its own arithmetic and learning rules."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from snnhw.ir.arrays import Integers
from snnhw.ir.neurons import FOREVER
from snnhw.ir.rules.rule import Outcome
from snnhw.model.counts import Spikes
from snnhw.model.firing import NONE, hold_at_zero, next_to_fire
from snnhw.model.integration import integrate, integrate_counts
from snnhw.model.jit import compiled_method, compiled_with, inlined
from snnhw.model.plasticity import NO_LABEL, Episode, Rule
from snnhw.model.record import Record


class Arithmetic(Protocol):
    """A named tuple with all that rounds in a neuron. Numba compiles its methods."""

    @property
    def leak(self) -> Any: ...

    @property
    def read_step(self) -> Any:
        """Weights are read as multiples of this, or as they are if it is 0."""

    @compiled_method
    def read(self, weight: Any) -> Any:
        """A weight without its unread bits."""

    @compiled_method
    def leaked(self, potential: Any) -> Any:
        """The potential after a step's leak."""

    @compiled_method
    def level(self, potential: Any, offset: Any) -> Any:
        """What is compared with the threshold: the potential less the neuron's offset."""

    @compiled_method
    def raised(self, offset: Any) -> Any:
        """The offset after a spike."""

    @compiled_method
    def lowered(self, offset: Any) -> Any:
        """The offset after the neuron's turn to fall."""


class Population(NamedTuple):
    """A layer's neurons. The arrays are its registers, which learning changes in place."""

    winners: int
    refractory: int
    adapts: bool  # Whether it has homeostasis. Without, the offsets stay zero.
    weights: np.ndarray  # (inputs, neurons)
    offsets: np.ndarray
    turn: Integers


@compiled_with(
    "competition.py", "firing.py", "integration.py", "lfsr.py", "plasticity.py",
    "*/neuron.py", "*/synapses.py", "*/rules/*.py",
)  # fmt: skip
def run_layer(
    neurons: Population,
    arithmetic: Arithmetic,
    rule: Rule,
    spikes: Spikes,
    times: Integers | None,
    thresholds: np.ndarray,
    labels: Integers,
    record: Record,
) -> tuple[int, np.ndarray]:
    """Fill in the record, and learn from the samples that have a label.

    `times` are those of `SpikeCounts`, so that Numba drops the branch that isn't needed.
    Gives the rows of potentials that were traced, and a row for each weight that was written.
    A convolution comes here with millions of tiny samples, so the loop takes no slices of arrays.
    """
    sources, starts, (fired, fired_starts) = spikes.sources, spikes.starts, record.spikes
    weights, offsets = neurons.weights, neurons.offsets
    if arithmetic.read_step:
        weights = weights.copy()
        _read_weights(arithmetic, neurons.weights, weights)
    size, steps = weights.shape[1], starts.shape[1] - 1
    potentials, levels = np.empty(size, record.levels.dtype), np.empty(size, record.levels.dtype)
    wake, refire = np.empty(size, np.int32), neurons.refractory != FOREVER
    tracing, traced, listed = len(record.potentials) > 0, 0, 0
    writes = [(0, 0, 0, 0) for _ in range(0)]
    for sample in range(len(labels)):
        label, threshold = labels[sample], thresholds[sample]
        adapts = neurons.adapts and label != NO_LABEL
        for neuron in range(size):
            potentials[neuron] = wake[neuron] = 0
        fired_starts[sample, 0] = listed
        winners_left, crossings, step = neurons.winners, 0, 0
        for step in range(steps):
            for neuron in range(size if arithmetic.leak else 0):
                potentials[neuron] = arithmetic.leaked(potentials[neuron])
            first, end = starts[sample, step], starts[sample, step + 1]
            if times is None:
                integrate(potentials, weights, sources, first, end)
            else:
                integrate_counts(potentials, weights, sources, times, first, end)
            if tracing:
                record.potentials[traced, 0], record.potentials[traced, 1] = sample, step
                for neuron in range(size):
                    record.potentials[traced, 2 + neuron] = potentials[neuron]
                traced += 1

            top = potentials[0]
            for neuron in range(size):
                top = max(top, potentials[neuron])
            crossed = top > threshold  # Offsets only raise the threshold.
            crossings += crossed
            if crossed or step == steps - 1:
                for neuron in range(size):
                    levels[neuron] = arithmetic.level(potentials[neuron], offsets[neuron])
                if len(record.levels) and listed == fired_starts[sample, 0]:
                    record.deciding_step[sample] = step
                    for neuron in range(size):
                        record.levels[sample, neuron] = levels[neuron]
            while crossed and (winners_left or refire):
                firing = next_to_fire(levels, threshold, wake, winners_left, step)
                if firing == NONE:
                    break
                winners_left -= int(wake[firing] == 0)
                wake[firing] = step + 1 + neurons.refractory
                fired[listed], listed = firing, listed + 1
                if adapts:
                    offsets[firing] = arithmetic.raised(offsets[firing])
            fired_starts[sample, step + 1] = listed
            if refire:
                hold_at_zero(potentials, wake, step)
            elif not winners_left:
                break
        for later in range(step + 1, steps):
            fired_starts[sample, later + 1] = listed
        record.steps[sample], record.crossings[sample] = step + 1, crossings

        if adapts:
            turn = neurons.turn[0]
            offsets[turn], neurons.turn[0] = arithmetic.lowered(offsets[turn]), (turn + 1) % size
        if label != NO_LABEL:
            episode = Episode(sample, label, step, spikes, record.spikes, levels, tracing, writes)
            record.outcome[sample] = rule.learn(episode).value
            if arithmetic.read_step and record.outcome[sample] != Outcome.UNCHANGED.value:
                _read_weights(arithmetic, neurons.weights, weights)
    return traced, np.array(writes) if writes else np.empty((0, 4), np.int64)


@inlined
def _read_weights(arithmetic: Arithmetic, weights: np.ndarray, read: np.ndarray) -> None:
    for source in range(weights.shape[0]):
        for neuron in range(weights.shape[1]):
            read[source, neuron] = arithmetic.read(weights[source, neuron])
