"""Choosing what a lockstep run shows, so that every path of every learning rule runs.

The first samples seldom reach them all: the reward rule, for one, only imprints until a class has
no unused neuron left. So the golden model learns ahead on its own and notes which samples take
which paths. The gateware is then given the golden model's state from just before those samples.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from snnhw.flows.tracing import batch_size, batches, stage_shares
from snnhw.ir.arrays import Integers, Labels, Samples, State
from snnhw.ir.graph import Graph
from snnhw.ir.state import initial_state
from snnhw.ir.trace import Trace
from snnhw.model.golden.backend import GoldenBackend

# How many samples the golden model learns from, in one search after another.
SEARCH_LENGTHS = 40, 160, 640, 2560, 10_240
SAMPLES_PER_PATH = 3


class LearningPath(NamedTuple):
    """One of the ways in which a layer's rule changes weights."""

    layer: int
    rule: str
    path: str


@dataclass(frozen=True)
class PathCount:
    layer: int
    rule: str
    path: str
    count: int  # The samples, or a convolution's patches, that took the path and wrote a weight.


class Part(NamedTuple):
    """Registers to set, and the numbers of the samples to show then."""

    registers: State
    samples: Integers
    stage: int


@dataclass(frozen=True)
class Segment:
    """A stretch of lockstep that both sides begin in the same state."""

    state: State
    parts: list[Part]
    head_start: int = 0  # The samples that the golden model learned from to reach `state`.


def learning_paths(graph: Graph) -> list[LearningPath]:
    return [
        LearningPath(layer.number, layer.rule.name, path)
        for layer in graph.layers
        if layer.rule
        for path in layer.rule.paths.values()
    ]


def paths_taken(graph: Graph, trace: Trace) -> Iterator[tuple[int, LearningPath]]:
    """Each time that a rule wrote weights in the golden model's trace: the sample, and the path."""
    for layer, traced in zip(graph.layers, trace.layers, strict=True):
        if rule := layer.rule:
            for sample, outcome in traced.outcomes.tolist():
                yield sample, LearningPath(layer.number, rule.name, rule.paths[outcome])


def path_counts(graph: Graph, taken: Counter[LearningPath]) -> tuple[PathCount, ...]:
    return tuple(PathCount(*path, taken[path]) for path in learning_paths(graph))


def first_samples(graph: Graph, state: State, count: int, learning: bool) -> Segment:
    shares = enumerate(stage_shares(graph, count, learning))
    return Segment(state, [Part(registers, share, stage) for stage, (registers, share) in shares])


@dataclass(frozen=True)
class Search:
    """Looks in these training samples for ones that take each path."""

    graph: Graph
    samples: Samples
    labels: Labels

    def missed_by(self, segment: Segment) -> list[LearningPath]:
        missed = learning_paths(self.graph)
        for _, path in self._learn(segment):
            if path in missed:
                missed.remove(path)
            if not missed:
                break
        return missed

    def reaching(self, paths: list[LearningPath], state: State, fewest: int = 0) -> list[Segment]:
        """Short segments that take all of these paths that can be found, in `fewest` samples or so.

        Their layers learn from scratch, because a trained one may never take some path again.
        """
        layers = tuple(f"{self.graph.layers[path.layer].name}." for path in paths)
        scratch = initial_state(self.graph).items()
        state = state | {name: values for name, values in scratch if name.startswith(layers)}
        training, times = self._train_until(paths, state)
        if not times:
            return []
        # Samples that lie close together share a segment, and each segment costs a load.
        latest = max(found[0] for found in times.values())

        def nearest(candidates: Iterable[int], count: int) -> list[int]:
            return sorted(set(candidates), key=lambda time: (abs(time - latest), -time))[:count]

        chosen = {time for found in times.values() for time in nearest(found, SAMPLES_PER_PATH)}
        if fewest:  # A stage may have no path, if only its homeostasis learns.
            chosen.update(*(nearest(part.samples.tolist(), 1) for part in training.parts))
        others = set(range(training.parts[-1].samples[-1] + 1)) - chosen
        chosen.update(nearest(others, max(fewest - len(chosen), 0)))
        return list(self._cut(training, chosen))

    def _train_until(
        self, paths: list[LearningPath], state: State
    ) -> tuple[Segment, dict[LearningPath, list[int]]]:
        """The shortest training that takes the most of these paths, and when it takes each."""
        searches = []
        for length in SEARCH_LENGTHS:
            training, times = first_samples(self.graph, state, length, True), defaultdict(list)
            for time, path in self._learn(training):
                if path in paths:
                    times[path].append(time)
            searches.append((training, times))
            if len(times) == len(paths):
                break
        return max(searches, key=lambda search: len(search[1]))

    def _learn(self, segment: Segment) -> Iterator[tuple[int, LearningPath]]:
        golden = GoldenBackend(self.graph)
        golden.load(segment.state)
        for part in segment.parts:
            golden.load(part.registers)
            for times in batches(part.samples, batch_size(self.graph)):
                trace = golden.trace(*self._at(times))
                yield from ((int(times[n]), path) for n, path in paths_taken(self.graph, trace))

    def _cut(self, training: Segment, chosen: set[int]) -> Iterator[Segment]:
        """The chosen samples of a training, each run of them with the state that it begins in."""
        golden = GoldenBackend(self.graph)
        golden.load(training.state)
        for part in training.parts:
            golden.load(part.registers)
            for is_chosen, run in groupby(part.samples.tolist(), chosen.__contains__):
                times = np.array(list(run))
                if times[0] > max(chosen):
                    return
                if is_chosen:
                    shown = Part({}, times % len(self.labels), part.stage)
                    yield Segment(golden.read_state(), [shown], int(times[0]))
                golden.learn(*self._at(times))

    def _at(self, times: Integers) -> tuple[Samples, Labels]:
        """A long search goes through the samples again and again."""
        numbers = times % len(self.labels)
        return self.samples[numbers], self.labels[numbers]
