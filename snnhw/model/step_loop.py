"""The compiled loop of a layer with dynamics. Each model brings its own arithmetic.

Every stage is a loop of its own over all neurons, so that the compiler can use vector instructions.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np

from snnhw.ir.arrays import Integers
from snnhw.model.jit import compiled_method, compiled_with, inlined
from snnhw.model.step_trains import StepTrains

NO_SCORE, SPIKES, POTENTIAL, PEAK, SUM = range(5)


class StateArithmetic(Protocol):
    """A named tuple with all that rounds or saturates in a neuron. Numba compiles its methods."""

    @compiled_method
    def weighed(self, total: Any) -> Any:
        """A sum of weights times inputs, in the potential's unit."""

    @compiled_method
    def decayed(self, state: Any, decay: Any) -> Any:
        """What a potential or a current keeps of itself in a step."""

    @compiled_method
    def saturated(self, state: Any) -> Any:
        """The nearest value that a potential or a current can hold."""


class Synapses(NamedTuple):
    weights: np.ndarray  # (inputs, features)
    # Source s reaches the neurons from `targets[k, 0]` on through row `targets[k, 1]` of the
    # weights, for each k from `first_targets[s]` up to `first_targets[s + 1]`.
    first_targets: Integers
    targets: Integers
    recurrent: bool
    unit: int  # The input that stands for 1, and so for a spike of the layer's own.
    held: bool  # The first step's sums count in every step.


class Cells(NamedTuple):
    """Each array has an entry for every neuron, or none if the neurons don't have that."""

    size: int
    bias: np.ndarray
    drift: np.ndarray
    decay: np.ndarray
    current_decay: np.ndarray
    threshold: np.ndarray
    reset: np.ndarray  # Without it, a spike takes the threshold off.
    delays_reset: bool
    score: int


@compiled_with("*/dynamics.py")
def run_steps(
    synapses: Synapses,
    cells: Cells,
    arithmetic: StateArithmetic,
    trains: StepTrains,
    values: Integers | None,
    scores: np.ndarray,
    traced: np.ndarray,
) -> tuple[Integers, Integers, int]:
    """Fill in each sample's scores, and each step's potentials if `traced` has rows.

    `values` are those of the trains, so that Numba drops the branch that isn't needed.
    Gives the neurons that fired, where each step's begin, and the number of saturations.
    """
    count, kind = cells.size, cells.bias.dtype
    sums, drives = np.empty(count, kind), np.empty(count, kind)
    currents, potentials = np.empty(count, kind), np.empty(count, kind)
    clipped, fired = np.zeros(count, np.bool_), np.zeros(-(-count // 8) * 8, np.bool_)
    spikes, starts = np.empty(2 * len(fired), np.uint16), np.zeros(len(trains.starts), np.int64)
    listed = saturations = 0
    for sample in range(len(trains.first_steps) - 1):
        first, end = trains.first_steps[sample], trains.first_steps[sample + 1]
        currents[:], potentials[:], fired[:] = 0, 0, False
        for step in range(first, end):
            if step == first or not synapses.held:
                sums[:] = 0
            for spike in range(trains.starts[step], trains.starts[step + 1]):
                _spread(
                    synapses, trains.sources[spike], 1 if values is None else values[spike], sums
                )
            if synapses.recurrent and step > first:
                own = len(synapses.weights) - count
                for spike in range(starts[step - 1], listed):
                    _add(sums, 0, synapses.weights, own + spikes[spike], synapses.unit)

            saturations += _update(
                cells, arithmetic, sums, drives, currents, potentials, clipped, fired
            )
            for n in range(len(cells.threshold)):
                fired[n] = potentials[n] > cells.threshold[n]
            if len(traced):
                traced[step, 2:] = potentials
            if cells.score != NO_SCORE:
                _score(cells.score, scores, sample, potentials, fired, step == first)

            if listed + len(fired) > len(spikes):
                spikes = np.concatenate((spikes, spikes))
            starts[step + 1] = listed = _list(fired, spikes, listed)
            if not cells.delays_reset:
                for spike in range(starts[step], listed):
                    n = spikes[spike]
                    potentials[n] = _reset(cells, n, potentials[n])
    return spikes[:listed], starts, saturations


@inlined
def _spread(synapses: Synapses, source: int, value: int, sums: np.ndarray) -> None:
    targets = synapses.targets
    for target in range(synapses.first_targets[source], synapses.first_targets[source + 1]):
        _add(sums, targets[target, 0], synapses.weights, targets[target, 1], value)


@inlined
def _add(sums: np.ndarray, neuron: int, weights: np.ndarray, row: int, value: int) -> None:
    # Unsigned indices spare the check for negative ones, which would keep the loop scalar.
    for feature in range(weights.shape[1]):
        sums[np.uint64(neuron + feature)] += value * weights[np.uint64(row), feature]


@inlined
def _update(
    cells: Cells,
    arithmetic: StateArithmetic,
    sums: np.ndarray,
    drives: np.ndarray,
    currents: np.ndarray,
    potentials: np.ndarray,
    clipped: np.ndarray,
    fired: np.ndarray,
) -> int:
    """Bring the currents and potentials a step on. Gives the number of neurons that saturated."""
    for n in range(len(sums)):
        drives[n] = arithmetic.weighed(sums[n]) + cells.bias[n]
    for n in range(len(cells.current_decay)):
        total = arithmetic.decayed(currents[n], cells.current_decay[n]) + drives[n]
        currents[n] = drives[n] = arithmetic.saturated(total)
        clipped[n] = currents[n] != total
    for n in range(len(cells.drift)):
        drives[n] += cells.drift[n]
    for n in range(len(cells.decay)):
        potentials[n] = arithmetic.decayed(potentials[n], cells.decay[n])
    for n in range(len(sums)):
        drives[n] += potentials[n]
    for n in range(len(sums) if cells.delays_reset else 0):
        drives[n] = _reset(cells, n, drives[n]) if fired[n] else drives[n]
    saturations = np.int32(0)
    for n in range(len(sums)):
        potentials[n] = arithmetic.saturated(drives[n])
        saturations = np.int32(saturations + (clipped[n] | (potentials[n] != drives[n])))
    return int(saturations)


@inlined
def _reset(cells: Cells, neuron: int, potential: Any) -> Any:
    return cells.reset[neuron] if len(cells.reset) else potential - cells.threshold[neuron]


@inlined
def _score(
    kind: int,
    scores: np.ndarray,
    sample: int,
    potentials: np.ndarray,
    fired: np.ndarray,
    first: bool,
) -> None:
    for n in range(len(potentials)):
        if kind == SPIKES:
            scores[sample, n] += fired[n]
        elif kind == SUM:
            scores[sample, n] += potentials[n]
        elif kind == POTENTIAL or first or potentials[n] > scores[sample, n]:
            scores[sample, n] = potentials[n]


@inlined
def _list(fired: np.ndarray, spikes: Integers, listed: int) -> int:
    """Append the neurons that fired. Most are silent, so eight are looked at together."""
    for group, any_fired in enumerate(fired.view(np.uint64)):
        for n in range(8 * group, 8 * group + 8 if any_fired else 0):
            spikes[np.uint64(listed)] = n
            listed += fired[np.uint64(n)]
    return listed
