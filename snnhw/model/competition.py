"""Which two neurons a label rewards and punishes. Comparisons only, so both models use it."""

import numpy as np

from snnhw.ir.arrays import Integers
from snnhw.model.firing import NONE
from snnhw.model.jit import compiled_with
from snnhw.model.lfsr import draw

HANDICAP = np.array([0, np.inf])


@compiled_with("lfsr.py")
def target_and_competitor(
    levels: np.ndarray, label: int, classes: int, dropout: int, generator: Integers
) -> tuple[int, int]:
    """The best neuron of the label's class and the best of any other, of those not dropped out."""
    target = competitor = NONE
    target_level = competitor_level = -np.inf
    its_class = 0
    for neuron in range(len(levels)):
        dropped = dropout > 0 and draw(generator) >> 8 < dropout
        level = levels[neuron] - HANDICAP[int(dropped)]  # A branch would be mispredicted.
        if its_class == label:
            if level > target_level:
                target, target_level = neuron, level
        elif level > competitor_level:
            competitor, competitor_level = neuron, level
        its_class = its_class + 1 if its_class + 1 < classes else 0
    return target, competitor
