"""The spikes that layers with dynamics take and give. Samples may differ in their steps."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from snnhw.ir.arrays import Integers


class StepTrains(NamedTuple):
    """The steps of a batch are numbered on from one sample to the next.

    Sample i has the steps from `first_steps[i]` up to `first_steps[i + 1]`, and the spikes of step
    t are `sources[starts[t] : starts[t + 1]]`.
    """

    sources: Integers
    values: Integers | None  # What each spike carries, unless that is always 1.
    starts: Integers
    first_steps: Integers

    @staticmethod
    def of(
        sources: Integers, values: Integers | None, per_step: Integers, steps: Integers
    ) -> "StepTrains":
        """From the spikes in their order, how many each step has, and each sample's steps."""
        return StepTrains(
            sources.astype(np.uint16, copy=False),
            None if values is None else values.astype(np.int16, copy=False),
            np.concatenate([[0], np.cumsum(per_step)]),
            np.concatenate([[0], np.cumsum(steps)]),
        )

    def steps(self) -> Integers:
        """How many steps each sample has."""
        return np.diff(self.first_steps)

    def per_step(self) -> Integers:
        """As for `SpikeCounts`, one column stands for all the steps."""
        return self.counts()[:, None]

    def counts(self) -> Integers:
        """How many spikes each sample has."""
        return np.diff(self.starts[self.first_steps])

    def totals(self, per_spike: Integers) -> Integers:
        """For each sample, the sum of a number that each spike has."""
        return np.diff(np.concatenate([[0], np.cumsum(per_spike)])[self.starts[self.first_steps]])

    def step_numbers(self) -> Integers:
        """One row of (sample, step) for each step."""
        sample = np.arange(len(steps := self.steps())).repeat(steps)
        return np.column_stack([sample, np.arange(len(sample)) - self.first_steps[sample]])

    def rows(self) -> Integers:
        """One row of (sample, step, source) for each spike."""
        return np.column_stack([self.step_numbers().repeat(np.diff(self.starts), 0), self.sources])

    def select(self, numbers: Integers) -> "StepTrains":
        """The trains of these samples, in this order."""
        if np.array_equal(numbers, np.arange(len(self.first_steps) - 1)):
            return self
        return StepTrains.join(map(self._sample, numbers))

    @staticmethod
    def join(parts: Iterable["StepTrains"]) -> "StepTrains":
        pieces = ((part.sources, part.values, np.diff(part.starts), part.steps()) for part in parts)
        sources, values, per_step, steps = zip(*pieces, strict=True)
        carried = None if values[0] is None else np.concatenate(values)
        return StepTrains.of(
            np.concatenate(sources), carried, np.concatenate(per_step), np.concatenate(steps)
        )

    def _sample(self, number: int) -> "StepTrains":
        first, end = self.first_steps[number : number + 2]
        starts, spikes = self.starts[first : end + 1], slice(*self.starts[[first, end]])
        values = None if self.values is None else self.values[spikes]
        return StepTrains.of(self.sources[spikes], values, np.diff(starts), np.array([end - first]))
