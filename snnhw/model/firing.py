"""Which neuron fires next. Comparisons only, so both models use it.

`wake` holds the step in which each neuron's rest ends, and 0 until it has fired in this image.
"""

import numpy as np

from snnhw.ir.arrays import Integers
from snnhw.model.jit import inlined

NONE = -1


@inlined
def next_to_fire(
    levels: np.ndarray, threshold: float, wake: Integers, winners_left: int, step: int
) -> int:
    """The highest neuron above the threshold that may fire; of equals, the first.

    A neuron's level is its potential less its offset. `winners_left` more neurons may win.
    """
    best, lead = NONE, threshold
    for neuron in range(len(levels)):
        if levels[neuron] > lead and wake[neuron] <= step and (winners_left or wake[neuron]):
            best, lead = neuron, levels[neuron]
    return best


@inlined
def hold_at_zero(potentials: np.ndarray, wake: Integers, step: int) -> None:
    for neuron in range(len(potentials)):
        if wake[neuron] > step:
            potentials[neuron] = 0
