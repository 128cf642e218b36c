"""What each model answers for each test image."""

from dataclasses import dataclass

import numpy as np

from snnhw.ir.arrays import Integers
from snnhw.report.spreadsheet import spreadsheet

OUTCOMES = ("both", "only_float", "only_fixed", "neither")


@dataclass(frozen=True)
class Changed:
    """The shares of the float model's answers that change, as means over the seeds."""

    by_learning: float
    by_quantising: float
    by_seed: float | None  # From each seed to the next. None with one seed.


@dataclass(frozen=True)
class Answers:
    """Class numbers, in the order of the test split."""

    labels: Integers
    floating: Integers
    fixed: Integers
    quantised: Integers  # Of the float-trained model, rounded.

    @property
    def outcomes(self) -> np.ndarray:
        """For each image, which of float and fixed point is right: one of `OUTCOMES`."""
        kinds = 2 * (self.floating != self.labels) + (self.fixed != self.labels)
        return np.array(OUTCOMES)[kinds]

    @property
    def counts(self) -> dict[str, int]:
        outcomes = self.outcomes
        return {outcome: int((outcomes == outcome).sum()) for outcome in OUTCOMES}

    @property
    def baseline(self) -> float:
        """The accuracy of always answering the commonest class."""
        return float(np.bincount(self.labels).max() / len(self.labels))

    def examples(self, outcome: str, count: int) -> list[int]:
        """The indices of up to `count` images with this outcome, spread over the split."""
        found = np.flatnonzero(self.outcomes == outcome)
        return found[np.linspace(0, len(found) - 1, min(count, len(found)), dtype=int)].tolist()

    def as_csv(self, classes: tuple[str, ...]) -> bytes:
        names = np.array(classes, object)
        columns = (
            names[column] for column in (self.labels, self.floating, self.fixed, self.quantised)
        )
        rows = zip(range(len(self.labels)), *columns, self.outcomes, strict=True)
        return spreadsheet([("image", "label", "float", "fixed", "quantised", "right"), *rows])
