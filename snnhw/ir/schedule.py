"""Training as the host sees it: registers to set, then samples to show, over and over."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from snnhw.ir.arrays import Integers, Labels, State
from snnhw.ir.graph import Graph
from snnhw.ir.state import learners, tables


@dataclass(frozen=True)
class Phase:
    registers: State
    order: Integers  # Which training samples to show.
    labels: Labels  # One for each of those.


def schedule(graph: Graph, labels: Labels) -> Iterator[Phase]:
    """All of training on samples with these labels."""
    yield from epochs(graph, labels)
    yield from labelling(graph, labels)


def images_shown(graph: Graph, samples: int) -> int:
    """How many samples `schedule` shows, from a training split of this size."""
    return sum(stage_lengths(graph, samples)) + samples * graph.readout.labels_neurons


def stage_lengths(graph: Graph, samples: int) -> list[int]:
    """How many samples each stage shows, from a training split of this size."""
    showings = graph.training.epochs * (graph.training.repeats or 1)
    return [stage.images or showings * samples for stage in graph.stages]


def shuffles(graph: Graph, samples: int) -> Iterator[Integers]:
    # NumPy promises that RandomState never changes its numbers. Of Generator it does not.
    shuffler = np.random.RandomState(graph.training.seed)
    while True:
        yield shuffler.permutation(samples)


def epochs(graph: Graph, labels: Labels) -> Iterator[Phase]:
    orders, repeats = shuffles(graph, len(labels)), graph.training.repeats or 1
    for stage, samples in zip(graph.stages, stage_lengths(graph, len(labels)), strict=True):
        # Layers that learn without labels are not even sent them.
        needs_labels = graph.supervised and len(graph.layers) - 1 in stage.layers
        shown = labels if needs_labels else np.zeros_like(labels)
        for showing, first in enumerate(range(0, samples, len(labels))):
            order = next(orders)[: samples - first]
            registers = tables(graph, 0 if stage.images else showing // repeats)
            yield Phase(registers | learners(graph, stage.layers), order, shown[order])


def labelling(graph: Graph, labels: Labels) -> Iterator[Phase]:
    """Give each output neuron the class of which it wins the most samples, if it has none.

    Shown one class at a time, the chip needs two counts per neuron and not one for every class.
    """
    if not graph.readout.labels_neurons:
        return
    zeros = np.zeros((1, graph.readout.neurons), np.int32)
    registers = dict.fromkeys(("labels", "votes", "tally"), zeros)
    registers |= learners(graph, [len(graph.layers)])
    for label in np.unique(labels):
        order = np.flatnonzero(labels == label)
        yield Phase(registers, order, labels[order])
        registers = {"tally": zeros}
    yield Phase(registers | learners(graph, graph.stages[-1].layers), np.arange(0), labels[:0])
