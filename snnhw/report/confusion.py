"""Which classes are taken for which."""

from dataclasses import dataclass

import numpy as np

from snnhw.ir.arrays import Integers
from snnhw.report.tiles import tile


@dataclass(frozen=True)
class Confusion:
    counts: Integers  # A row for each true class, and a column for each predicted one.

    @property
    def shares(self) -> np.ndarray:
        """Of each true class."""
        return self.counts / np.maximum(self.counts.sum(axis=1, keepdims=True), 1)

    @property
    def picture(self) -> str:
        return tile(np.sqrt(self.shares), "Blues", 0, 1)

    def commonest_mistakes(self, count: int) -> list[tuple[int, int]]:
        """Pairs of the true and the predicted class."""
        wrong = self.counts - np.diag(np.diag(self.counts))
        order = np.argsort(-wrong, axis=None, kind="stable")[: min(count, np.count_nonzero(wrong))]
        return [divmod(int(cell), len(wrong)) for cell in order]


def confusion(labels: Integers, predictions: Integers, classes: int) -> Confusion:
    counts = np.zeros((classes, classes), int)
    np.add.at(counts, (labels, predictions), 1)
    return Confusion(counts)
