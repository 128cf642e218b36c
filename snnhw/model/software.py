"""What the float and golden back ends have in common: state, and the way through the graph."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from snnhw.ir.arrays import Integers, Labels, Samples, State
from snnhw.ir.backend import Decisions, join_decisions
from snnhw.ir.graph import Graph
from snnhw.ir.layer import LayerNode
from snnhw.ir.neurons import Measure
from snnhw.ir.readout import LEAD_MAX
from snnhw.ir.state import initial_state, of_layer
from snnhw.ir.trace import Trace
from snnhw.ir.workload import Workload
from snnhw.model.binary import BinaryRun, Kernels, run_binary
from snnhw.model.counts import SpikeCounts, Spikes
from snnhw.model.encoders.encoder import Encoder
from snnhw.model.jit import for_rule
from snnhw.model.layer import Arithmetic, Population, run_layer
from snnhw.model.patches import cut_patches, pool_spikes
from snnhw.model.plasticity import NO_LABEL, Frozen, RuleBuilder
from snnhw.model.readout import read_out
from snnhw.model.record import LayerRun, new_record
from snnhw.model.spikes import SpikeTrains
from snnhw.model.step_learning import learn_stepped
from snnhw.model.step_trains import StepTrains
from snnhw.model.stepped import StepArithmetic, run_stepped

BATCH_VALUES = 2**19  # Keeps a batch's intermediate arrays in the processor's cache.
UNREACHABLE = 2**62


class Batch(NamedTuple):
    """The input spikes, the layers' activity and the decisions of one batch of samples."""

    spikes: Spikes
    layers: list[LayerRun | BinaryRun]
    decisions: Decisions

    @property
    def last(self) -> LayerRun:
        """That of the layer that decides, which is never a convolution."""
        run = self.layers[-1]
        assert isinstance(run, LayerRun)
        return run


def _room(layer: LayerNode) -> int:
    """What a sample's spikes take. With dynamics, their list grows as it must."""
    return layer.population if layer.connection else layer.output_limit


class SoftwareBackend(ABC):
    # A model's own implementation of each node, by the node's name.
    encoders: ClassVar[Mapping[str, Callable[[Any], Encoder]]]
    rules: ClassVar[Mapping[str, RuleBuilder]]

    def __init__(self, graph: Graph) -> None:
        self.graph, self.encoder = graph, self.encoders[graph.encoder.name](graph.encoder)
        self.state: State = {}
        self.load(initial_state(graph))

    @abstractmethod
    def convert(self, state: State) -> State:
        """A copy of `state` in this model's number system."""

    @abstractmethod
    def arithmetic(self, layer: LayerNode) -> Arithmetic: ...

    @abstractmethod
    def dynamics(self, layer: LayerNode) -> StepArithmetic: ...

    @abstractmethod
    def potential_type(self, layer: LayerNode) -> type: ...

    @abstractmethod
    def times(self, register: str, counts: Integers, shift: int) -> np.ndarray:
        """A register times each of the counts. In integers, the product is shifted right."""

    @abstractmethod
    def in_steps(self, layer: LayerNode, potentials: np.ndarray) -> Integers:
        """Potentials as whole steps of the layer's weights."""

    def thresholds(self, layer: LayerNode, spikes: Spikes) -> np.ndarray:
        """The layer's threshold for each sample."""
        threshold, ones = layer.neurons.threshold, np.ones(len(spikes.starts), np.int64)
        if threshold is None:
            return ones * UNREACHABLE
        measures = {
            Measure.ONE: lambda: ones,
            Measure.COUNT: spikes.counts,
            Measure.PEAK: lambda: spikes.per_step().max(axis=1),
        }
        return self.times(f"{layer.name}.gain", measures[threshold.measure](), threshold.shift)

    def load(self, state: State) -> None:
        # Column-major, so that the weights which one spike reaches lie side by side.
        for name, values in self.convert(state).items():
            self.state[name] = np.asfortranarray(values)

    def read_state(self) -> State:
        return {name: self.state[name].copy("C") for name in self.graph.registers}

    def learn(self, images: Samples, labels: Labels) -> Decisions:
        return self._decide(self.batches(images, labels))

    def classify(self, images: Samples) -> Decisions:
        return self._decide(self.batches(images, None))

    def trace(self, samples: Samples, labels: Labels | None) -> Trace:
        """Learn, or without labels classify, and record all that happens."""
        spikes, layers, decisions = self.run(samples, labels, tracing=True)
        responses = self.encoder.responses(samples, self.state)
        return Trace(spikes.rows(), [layer.trace() for layer in layers], decisions, responses)

    def workloads(self, samples: Samples, labels: Labels | None) -> Iterator[Workload]:
        """Learn, or without labels classify, and count what happens in each batch."""
        lengths = self.graph.input.lengths(samples)
        for spikes, layers, _ in self.batches(samples, labels):
            values, lengths = np.split(lengths, [len(spikes.counts())])
            yield Workload(values, spikes.counts(), [layer.activity() for layer in layers])

    def encode(self, samples: Samples) -> Spikes:
        """The samples' spike trains, without augmentation."""
        coded, numbers = self.encoder.code(samples, self.state), np.arange(len(samples))
        return self.encoder.play(coded, numbers, np.zeros(len(samples), bool), self.state)

    def pre_encode(self, samples: Samples) -> Callable[[Integers, Labels], Decisions]:
        """Code these samples once, and give a `learn` that takes them by their numbers."""
        self.graph.check_samples(samples)
        kind = SpikeCounts if self.graph.encoder.output.counted else SpikeTrains
        kind = StepTrains if self.graph.stepped else kind
        parts: Any = (
            self.encoder.code(samples[part], self.state) for part in self._slices(samples)
        )
        coded = kind.join(parts)
        return lambda numbers, labels: self._decide(
            self._run_coded(coded, numbers[part], labels[part])
            for part in self._slices(numbers, coded=True)
        )

    def run(self, samples: Samples, labels: Labels | None, tracing: bool = False) -> Batch:
        """Take these samples as one batch."""
        coded = self.encoder.code(samples, self.state)
        return self._run_coded(coded, np.arange(len(samples)), labels, tracing)

    def batches(self, samples: Samples, labels: Labels | None) -> Iterator[Batch]:
        """Learn, or without labels classify, a batch at a time."""
        self.graph.check_samples(samples, labels)
        for part in self._slices(samples):
            yield self.run(samples[part], None if labels is None else labels[part])

    def _slices(self, samples: Samples, coded: bool = False) -> Iterator[slice]:
        graph, layers = self.graph, self.graph.layers
        raw = 0 if coded else int(graph.input.lengths(samples).sum()) // max(len(samples), 1)
        values = max(raw, graph.encoder.output.sources, *map(_room, layers))
        for layer in layers:
            if (patches := layer.convolution) and not layer.binary:
                values = max(values, patches.positions * (layer.steps + patches.kernel))
        size = max(BATCH_VALUES // values, 1)
        return (slice(first, first + size) for first in range(0, len(samples), size))

    def _decide(self, batches: Iterable[Batch]) -> Decisions:
        return join_decisions(batch.decisions for batch in batches)

    def _run_coded(
        self, coded: Spikes, numbers: Integers, labels: Labels | None, tracing: bool = False
    ) -> Batch:
        """No layer hears from a later one, so each can take the whole batch in its turn."""
        graph, hidden = self.graph, np.full(len(numbers), NO_LABEL, np.int32)
        shown = hidden
        if labels is not None and graph.learns:
            shown = np.where(labels.astype(np.int32) < graph.readout.classes, labels, hidden)
        learners = self.state["learners"].item() if "learners" in self.state else -1

        def shown_to(learner: int) -> Integers:
            return shown if learners >> learner & 1 else hidden

        spikes = encoded = self.encoder.play(coded, numbers, shown != NO_LABEL, self.state)
        runs: list[LayerRun | BinaryRun] = []
        *hidden_layers, last = graph.layers
        for layer in hidden_layers:
            if layer.binary:
                matched, spikes = self._run_binary(layer, spikes, shown_to(layer.number), tracing)
                runs.append(matched)
                continue
            runs.append(run := self.run_layer(layer, spikes, shown_to(layer.number), tracing))
            spikes = run.record.spikes
            if layer.convolution and run.origins is not None:
                spikes = pool_spikes(layer.convolution, layer.size, spikes, run.origins, len(shown))
        run = self.run_layer(last, spikes, shown_to(last.number), tracing)
        return Batch(encoded, [*runs, run], self._read_out(run, shown_to(len(graph.layers))))

    def _run_binary(
        self, layer: LayerNode, spikes: Any, labels: Integers, tracing: bool
    ) -> tuple[BinaryRun, SpikeTrains]:
        registers, half = of_layer(self.state, layer.number), self.arithmetic(layer).read_step
        rule = self.rules[layer.rule.name](layer, registers) if layer.rule else Frozen()
        kernels = Kernels(registers["weights"].T, half, self.thresholds(layer, spikes)[0])
        run, pooled = run_binary(layer, kernels, rule, spikes, labels, tracing)
        if self.graph.layers[layer.number + 1].convolution:  # Its patches go highest input first.
            sample, _, source = pooled.rows().T
            pooled = pooled._replace(sources=pooled.sources[np.lexsort((-source, sample))])
        return run, pooled

    def _read_out(self, run: LayerRun, voters: Integers) -> Decisions:
        record, layer = run.record, self.graph.layers[-1]
        classes, winners, leads = read_out(self.graph.readout, record.levels, voters, self.state)
        least = self.times("min_lead", run.inputs.counts(), layer.weights.fraction_bits)
        return Decisions(
            label=classes,
            neuron=winners,
            step=record.deciding_step,
            fired=(record.spikes.counts() > 0).astype(np.int32),
            learned=record.outcome,
            lead=np.minimum(self.in_steps(layer, leads), LEAD_MAX),
            unsure=(leads <= least).astype(np.int32),
        )

    def run_layer(
        self, layer: LayerNode, spikes: Spikes, labels: Integers, tracing: bool = False
    ) -> LayerRun:
        """The layer learns from the samples whose label is not NO_LABEL."""
        if isinstance(spikes, StepTrains):
            registers = of_layer(self.state, layer.number)
            run = partial(run_stepped, layer, self.dynamics(layer), registers, tracing=tracing)
            if layer.rule is None or (labels == NO_LABEL).all():
                return run(spikes)
            rule = self.rules[layer.rule.name](layer, registers)
            return learn_stepped(run, rule, spikes, labels, tracing)
        origins = None
        if layer.convolution and isinstance(spikes, SpikeTrains):
            spikes, origins = cut_patches(layer.convolution, spikes)
            labels = labels[origins[:, 0]]
        neurons, registers = layer.neurons, of_layer(self.state, layer.number)
        no_offsets = np.zeros((1, layer.size), self.state["min_lead"].dtype)
        population = Population(
            winners=neurons.winners,
            refractory=neurons.refractory,
            adapts=neurons.homeostasis is not None,
            weights=registers["weights"].T,
            offsets=registers.get("offsets", no_offsets)[0],
            turn=registers.get("turn", np.zeros((1, 1), np.int32))[0],
        )
        rule = self.rules[layer.rule.name](layer, registers) if layer.rule else Frozen()
        thresholds = self.thresholds(layer, spikes)
        decides = layer is self.graph.layers[-1]
        record = new_record(layer, len(labels), self.potential_type(layer), decides, tracing)
        times = spikes.times if isinstance(spikes, SpikeCounts) else None
        arithmetic: Any = self.arithmetic(layer)
        if "rates" in registers:
            rise, fall = registers["rates"][0].tolist()
            arithmetic = arithmetic._replace(rise=rise, fall=fall)
        traced, writes = for_rule(run_layer, rule)(
            population, arithmetic, rule, spikes, times, thresholds, labels, record
        )
        return LayerRun(spikes, labels, thresholds, record, traced, writes, origins)
