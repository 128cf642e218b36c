"""The one interface in front of the float model, the golden model, the gateware and a board."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Protocol

import numpy as np

from snnhw.ir.arrays import Images, Integers, Labels, Samples, State


@dataclass(frozen=True)
class Decisions:
    """What the network made of each sample."""

    label: Integers
    neuron: Integers
    step: Integers
    fired: Integers  # 0 where no neuron crossed the threshold and the highest potential won.
    learned: Integers  # The last layer's `Outcome`.
    lead: Integers  # Of that neuron over the best of any other class, in steps of a weight.
    unsure: Integers  # 1 where the lead is too small for the sample's number of spikes.


DECISION_FIELDS = tuple(field.name for field in fields(Decisions))
NO_DECISIONS = Decisions(*np.empty((len(DECISION_FIELDS), 0), int))


def join_decisions(parts: Iterable[Decisions]) -> Decisions:
    columns = zip(*(vars(part).values() for part in (NO_DECISIONS, *parts)), strict=True)
    return Decisions(*(np.concatenate(column, dtype=np.int32) for column in columns))


class Backend(Protocol):
    def load(self, state: State) -> None:
        """Set the given registers and leave the others."""
        ...

    def learn(self, images: Samples, labels: Labels) -> Decisions: ...

    def classify(self, images: Samples) -> Decisions: ...

    def read_state(self) -> State: ...


class RetinaBackend(Protocol):
    """A retina without layers."""

    def rank(self, images: Images) -> list[Integers]:
        """Each image's cells, in the order in which they fire."""
        ...
