"""What a learning rule is to the float model and to the golden model."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from snnhw.ir.arrays import State
from snnhw.ir.layer import LayerNode
from snnhw.ir.rules.rule import Outcome
from snnhw.model.jit import compiled_method
from snnhw.model.spikes import SpikeTrains

NO_LABEL = -1  # The label of a sample that nothing learns from.


class Episode(NamedTuple):
    """A learning sample, once the layer's neurons have stopped."""

    sample: int  # Its row in `inputs` and `outputs`.
    label: int
    last_step: int
    inputs: Any  # `SpikeTrains`, or `SpikeCounts` if the layer's input is counted.
    outputs: SpikeTrains
    levels: np.ndarray  # Each neuron's potential less its offset, in the last step.
    # In a trace, the golden model's rules append (sample, neuron, input, weight) for each write.
    tracing: bool
    writes: list[tuple[int, int, int, int]]


class Rule(Protocol):
    """A named tuple of a rule's constants and registers, whose method Numba can compile."""

    @compiled_method
    def learn(self, episode: Episode) -> Outcome:
        """Change the registers in place."""
        ...


# Makes a rule from its layer and from that layer's registers, by their short names.
RuleBuilder = Callable[[LayerNode, State], Rule]


class Frozen(NamedTuple):
    """Stands in where the weights don't learn."""

    outcome: Outcome = Outcome.UNCHANGED

    def learn(self, episode: Episode) -> Outcome:
        return self.outcome
