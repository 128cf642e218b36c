"""Taking a back end through learning in the field: which samples, in what order, at what rate."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from snnhw.data.dataset import Split
from snnhw.flows import progress
from snnhw.flows.fitting import BATCH, by_number
from snnhw.flows.training_record import spread
from snnhw.ir.arrays import Integers, State
from snnhw.ir.backend import Backend
from snnhw.ir.field import field_registers, old_classes, register_name
from snnhw.model.file import Model

SHOWINGS, MOST_PASSES = 4000, 20  # Few examples are shown often, and many only once.
LAST_RATE = 0.25  # Of the first.
MOST_REHEARSED = 2  # Old examples for each new one.
# The rate and the margin grow with the share of the examples that the model gets wrong at first.
USUAL_ERRORS, LEAST_BOOST, MOST_BOOST = 0.1, 0.5, 2.5
# A new class's weights settle in proportion to the rate, so too low a rate never learns it.
SETTLED_AFTER, TOO_MANY_MISSES, RAISE = 500, 0.25, 1.1


@dataclass(frozen=True)
class Teacher:
    model: Model  # What the learner holds at the start.
    rate: float  # A factor on the table that training began with.
    passes: int | None
    seed: int

    def passes_over(self, examples: int) -> int:
        return self.passes or min(max(round(SHOWINGS / examples), 1), MOST_PASSES)

    def teach(
        self, learner: Backend, new: Split, old: Split | None, title: str | None = None
    ) -> None:
        """Shuffled passes over `new`, with some of `old` mixed in. It ends at the field rate."""
        graph, rate = self.model.graph, self.rate
        split, order = self._order(new, old)
        protected = old_classes(graph, self.model.state)
        is_new = split.labels >= protected
        is_protecting = old is None and is_new.any()  # Old examples protect better than the chip.
        boost = _boost(learner, new) if old is None and not is_protecting else 1
        learner.load(self._protecting(protected if old is None else graph.readout.classes))
        learn = by_number(learner, split.images, len(order))
        new_so_far = is_new[order].cumsum()
        size = min(len(order) // self.passes_over(len(new)), BATCH)
        for shown, batch in _batches(order, size, title):
            if is_protecting:
                learner.load(field_registers(graph, rate))
            else:
                decay = LAST_RATE ** (shown / len(order))
                learner.load(field_registers(graph, rate * boost * decay, max(boost, 1)))
            missed = learn(batch, split.labels[batch]).label != split.labels[batch]
            if is_protecting and new_so_far[shown] > SETTLED_AFTER:
                misses = missed[is_new[batch]]
                rate *= RAISE if misses.sum() > TOO_MANY_MISSES * len(misses) else 1
        if old is not None:  # What was learned beside old examples is old from now on.
            protected = max(protected, int(split.labels.max()) + 1)
        learner.load(field_registers(graph, rate) | self._protecting(protected))

    def _order(self, new: Split, old: Split | None) -> tuple[Split, Integers]:
        """All samples, and their numbers pass after pass.

        Old and new samples are mixed in proportion to their numbers of classes.
        """
        shuffler, passes = np.random.RandomState(self.seed), self.passes_over(len(new))
        split, rehearsed = new, np.empty((passes, 0), int)
        if old is not None:
            ratio = len(np.unique(old.labels)) / len(np.unique(new.labels))
            count = round(len(new) * np.clip(ratio, 1, MOST_REHEARSED))
            old = old[shuffler.permutation(len(old))[: passes * count]]
            split = new.followed_by(old)
            rehearsed = np.resize(np.arange(len(new), len(split)), (passes, count))
        return split, np.concatenate(
            [shuffler.permutation(np.r_[: len(new), row]) for row in rehearsed]
        )

    def _protecting(self, classes: int) -> State:
        name = register_name(self.model.graph, "old_classes")
        return {name: np.array([[classes]], np.int32)} if name in self.model.state else {}


def _boost(learner: Backend, examples: Split) -> float:
    some = spread(examples, BATCH)
    errors = np.mean(learner.classify(some.images).label != some.labels)
    return float(np.clip(errors / USUAL_ERRORS, LEAST_BOOST, MOST_BOOST))


def _batches(order: Integers, size: int, title: str | None) -> Iterator[tuple[int, Integers]]:
    """Each with the number of samples before it."""
    with progress.bar(title, len(order)) as bar:
        for first in range(0, len(order), size):
            yield first, (batch := order[first : first + size])
            bar.update(len(batch))
