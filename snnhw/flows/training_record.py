"""Training a model while watching it, for the pieces of a report."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from snnhw.data.dataset import Dataset, Split
from snnhw.flows.backends import SOFTWARE, open_backend
from snnhw.flows.fitting import BATCH, Progress, Watcher
from snnhw.flows.training import Trained, train
from snnhw.flows.validation import fitted_state
from snnhw.ir.arrays import State
from snnhw.ir.backend import Backend
from snnhw.ir.graph import Graph, lower
from snnhw.ir.schedule import epochs, labelling, stage_lengths
from snnhw.ir.state import as_fixed, initial_state
from snnhw.report.curves import History
from snnhw.spec.network import Network

POINTS = 14
FIRST_PART = 4  # With few training images, the first point comes after a quarter of them.
TEST_IMAGES = 2000
CANDIDATE_EXAMPLES = 100
LABELLING_IMAGES_PER_NEURON, FEWEST_LABELLING_IMAGES = 20, 2000


@dataclass(frozen=True)
class TrainingRecord:
    trained: Trained
    dataset: Dataset
    history: History
    split: str = "test"  # What a report calls the images in `dataset.test`.

    @property
    def rights(self) -> np.ndarray:
        """For each test image, whether its answer is right."""
        return self.trained.test.predictions == self.dataset.test.labels

    @property
    def example(self) -> int:
        """An early test image to show: if it can be, one that it gets right by a spike."""
        test = self.dataset.test[:CANDIDATE_EXAMPLES]
        with open_backend("golden", self.trained.model) as golden:
            decided = golden.classify(test.images)
        return int(np.argmax(2 * (decided.label == test.labels) + decided.fired))


def record_training(
    network: Network, dataset: Dataset, backend: str = "golden", watch: Watcher | None = None
) -> TrainingRecord:
    """Train exactly as `train` does, and score a copy of the learner at some points on the way."""
    network = network.for_data(dataset.shape)
    recorder = _Recorder(graph := lower(network), dataset, backend)
    learner = SOFTWARE[backend](graph)
    learner.load(fitted_state(graph, dataset.train))
    recorder.rehearse(learner, dataset.train)

    def watch_both(progress: Progress) -> None:
        recorder.watch(progress.learner, progress.shown)
        if watch:
            watch(progress)

    trained = train(network, dataset, backend=backend, watch=watch_both)
    return TrainingRecord(trained, dataset, recorder.history())


def spread(split: Split, count: int) -> Split:
    """At most this many images, from all over a split, which may be sorted by class."""
    return split[np.sort(np.random.RandomState(0).permutation(len(split))[:count])]


class _Recorder:
    def __init__(self, graph: Graph, dataset: Dataset, backend: str) -> None:
        self.graph, self.copy = graph, SOFTWARE[backend](graph)
        self.start = as_fixed(graph, initial_state(graph))
        self.test = spread(dataset.test, TEST_IMAGES)
        naming = LABELLING_IMAGES_PER_NEURON * graph.readout.neurons
        self.naming = spread(dataset.train, max(naming, FEWEST_LABELLING_IMAGES))

        self.ends = tuple(accumulate(stage_lengths(graph, len(dataset.train))))
        last = len(graph.layers) - 1
        starts = zip((0, *self.ends), graph.stages, strict=False)
        self.decides_after = next((start for start, stage in starts if last in stage.layers), 0)
        first = min(BATCH, -(-len(dataset.train) // FIRST_PART), self.ends[0])
        self.due = {*np.geomspace(first, self.ends[-1], POINTS).round(), *self.ends}
        self.points: list[tuple[int, float, list[float], list[float]]] = []

    def rehearse(self, learner: Backend, split: Split) -> None:
        """The points within the first batch, which may hold all that there is to learn."""
        phase = next(epochs(self.graph, split.labels))
        learner.load(phase.registers)
        early = sorted(int(due) for due in self.due if due < min(BATCH, len(phase.order)))
        for start, end in pairwise([0, *early]):
            learner.learn(split.images[phase.order[start:end]], phase.labels[start:end])
            self.watch(learner, end)

    def watch(self, learner: Backend, shown: int) -> None:
        if not (passed := {due for due in self.due if due <= shown}):
            return
        self.due -= passed
        state = learner.read_state()
        accuracy = self._accuracy(state) if shown > self.decides_after else np.nan
        moved, clamped, rounded = [], [], as_fixed(self.graph, state)
        for layer in self.graph.layers:
            name, bounds = f"{layer.name}.weights", (layer.weights.low, layer.weights.high)
            moved.append(np.abs(rounded[name] - self.start[name]).mean() / np.ptp(bounds))
            clamped.append(np.isin(rounded[name], bounds).mean())
        self.points.append((shown, accuracy, moved, clamped))

    def history(self) -> History:
        shown, accuracy, moved, clamped = map(np.array, zip(*self.points, strict=True))
        naming = len(self.naming) * self.graph.readout.labels_neurons
        return History(shown, accuracy, moved, clamped, self.ends, len(self.test), naming)

    def _accuracy(self, state: State) -> float:
        self.copy.load(state)
        for phase in labelling(self.graph, self.naming.labels):
            self.copy.load(phase.registers)
            self.copy.learn(self.naming.images[phase.order], phase.labels)
        return float(np.mean(self.copy.classify(self.test.images).label == self.test.labels))
