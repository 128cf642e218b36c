"""How samples are divided when they are traced, by `verify` and by `estimate` alike."""

from collections.abc import Iterator

import numpy as np

from snnhw.ir.arrays import Integers, State
from snnhw.ir.graph import Graph
from snnhw.ir.state import learners

BATCH_VALUES = 2**21
USUAL_STEPS = 1000


def stage_shares(graph: Graph, samples: int, learning: bool) -> Iterator[tuple[State, Integers]]:
    """Registers to set, and the samples to show then. In learning, stages share them equally."""
    stages = graph.training.stages if learning else ()
    for number, share in enumerate(np.array_split(np.arange(samples), len(stages) or 1)):
        yield learners(graph, stages[number].layers) if stages else {}, share


def batch_size(graph: Graph) -> int:
    """So many samples that their trace holds about BATCH_VALUES numbers."""
    if graph.stepped:  # A sample that may have any number of steps is taken to have some hundreds.
        steps = min(graph.encoder.output.steps, USUAL_STEPS)
        return max(BATCH_VALUES // (steps * sum(layer.population for layer in graph.layers)), 2)
    values = graph.encoder.output.sources + sum(
        (layer.input.spike_limit + layer.steps * layer.size + layer.output_limit * layer.inputs)
        * (layer.positions // (16 if layer.binary else 2) + 1)  # That traces less of a patch.
        for layer in graph.layers
    )
    return max(BATCH_VALUES // values, 2)


def batches(samples: Integers, size: int) -> Iterator[Integers]:
    return (samples[first : first + size] for first in range(0, len(samples), size))
