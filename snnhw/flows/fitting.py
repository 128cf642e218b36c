"""Taking a back end through all of training."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from snnhw.data.dataset import Split
from snnhw.flows import progress
from snnhw.ir.arrays import Images, Integers, Labels
from snnhw.ir.backend import Backend, Decisions
from snnhw.ir.graph import Graph
from snnhw.ir.schedule import images_shown, schedule
from snnhw.model.software import SoftwareBackend

BATCH = 1000


@dataclass(frozen=True)
class Progress:
    """After a batch of training."""

    learner: Backend
    shown: int  # Images so far.


Watcher = Callable[[Progress], None]


def fit(
    learner: Backend, graph: Graph, split: Split, title: str | None, watch: Watcher | None = None
) -> float:
    """Returns the images per second, without the time that `watch` takes.

    Without a title it shows no progress bar.
    """
    total, shown, watching = images_shown(graph, len(split)), 0, 0.0
    with progress.bar(title, total) as bar:
        learner.classify(split.images[:1])  # Compiles the software models outside the timing.
        started = time.perf_counter()
        learn = by_number(learner, split.images, total)
        for phase in schedule(graph, split.labels):
            learner.load(phase.registers)
            for first in range(0, len(phase.order), BATCH):
                order = phase.order[first : first + BATCH]
                learn(order, phase.labels[first : first + BATCH])
                shown += len(order)
                bar.update(len(order))
                if watch:
                    paused = time.perf_counter()
                    watch(Progress(learner, shown))
                    watching += time.perf_counter() - paused
        return shown / (time.perf_counter() - started - watching)


def by_number(
    learner: Backend, images: Images, showings: int
) -> Callable[[Integers, Labels], Decisions]:
    # Coding is most of a model's work, and keeping the spikes pays from the third showing on.
    if isinstance(learner, SoftwareBackend) and showings > 2 * len(images):
        return learner.pre_encode(images)
    return lambda numbers, labels: learner.learn(images[numbers], labels)
