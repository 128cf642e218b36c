"""Adding up the weights of a step's spikes. Sums only, so both models use it."""

import numpy as np

from snnhw.ir.arrays import Integers
from snnhw.model.jit import inlined


@inlined
def integrate(
    potentials: np.ndarray, weights: np.ndarray, sources: Integers, first: int, end: int
) -> None:
    """Add the weights of `sources[first:end]` to every potential, in that order."""
    # Four at a time, which loads and stores the potentials a quarter as often.
    while first + 4 <= end:
        a, b = np.uint16(sources[first]), np.uint16(sources[first + 1])
        c, d = np.uint16(sources[first + 2]), np.uint16(sources[first + 3])
        for n in range(len(potentials)):
            potentials[n] = (
                potentials[n] + weights[a, n] + weights[b, n] + weights[c, n] + weights[d, n]
            )
        first += 4
    for spike in range(first, end):
        a = np.uint16(sources[spike])
        for n in range(len(potentials)):
            potentials[n] += weights[a, n]


@inlined
def integrate_counts(
    potentials: np.ndarray,
    weights: np.ndarray,
    sources: Integers,
    times: Integers,
    first: int,
    end: int,
) -> None:
    """The same, where each of those sources fires so many `times`."""
    while first + 2 <= end:
        a, b = np.uint16(sources[first]), np.uint16(sources[first + 1])
        x, y = times[first], times[first + 1]
        for n in range(len(potentials)):
            potentials[n] += x * weights[a, n] + y * weights[b, n]
        first += 2
    for n in range(len(potentials) if first < end else 0):
        potentials[n] += times[first] * weights[np.uint16(sources[first]), n]
