"""What the models and the gateware each report about a run, for comparison.

Tables have one row per event, in the order of time. Images count from 0.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from snnhw.ir.arrays import Integers
from snnhw.ir.backend import Decisions


@dataclass(frozen=True)
class LayerTrace:
    potentials: NDArray[Any]  # image, step, then every neuron's potential before any reset
    spikes: Integers  # image, step, neuron
    writes: NDArray[Any]  # image, the last step that the layer ran, neuron, input, new weight
    # In a convolution the steps run on from patch to patch, with this many for each.
    patch_steps: int = 0
    # Only the models give these: image, outcome, for each image or patch that wrote a weight.
    outcomes: Integers = field(default_factory=lambda: np.empty((0, 2), int))

    def of_patches(self, origins: Integers, steps: int) -> "LayerTrace":
        """If this trace's images are patches: the same by their rows of (image, position)."""
        tables = self.potentials.copy(), self.spikes.copy(), self.writes.copy()
        for table in tables:
            image, position = origins[table[:, 0].astype(int)].T
            table[:, 0], table[:, 1] = image, position * steps + table[:, 1]
        image, outcome = self.outcomes.T
        return LayerTrace(*tables, steps, np.column_stack([origins[image, 0], outcome]))


@dataclass(frozen=True)
class Trace:
    input_spikes: Integers  # image, step, input; without layers, the step is the rank
    layers: list[LayerTrace]
    decisions: Decisions
    # A retina's: image, position, value
    responses: NDArray[Any] = field(default_factory=lambda: np.empty((0, 3), int))


def numbered_rows(rows: Iterable[np.ndarray]) -> np.ndarray:
    """Rows of (row, column, value), from rows of any lengths."""
    tables = (np.broadcast_arrays(n, np.arange(len(row)), row) for n, row in enumerate(rows))
    return np.concatenate([np.column_stack(table) for table in tables])
