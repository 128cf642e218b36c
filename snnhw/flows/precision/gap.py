"""Accuracy over seeds, and whether a difference from float is more than noise."""

from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

CONFIDENCE = 0.95

Correct = NDArray[np.bool_]  # (seeds, test images): which answers were right.


class Interval(NamedTuple):
    low: float
    high: float

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0


@dataclass(frozen=True)
class Scores:
    accuracies: tuple[float, ...]  # One for each seed.

    @property
    def mean(self) -> float:
        return fmean(self.accuracies)


@dataclass(frozen=True)
class Contrast(Scores):
    """A model's scores, compared with the float model's for the same seeds."""

    gap: float  # The mean accuracy less float's, so a loss is negative.
    over_seeds: Interval | None  # How the gap may vary with other seeds. None with one seed.
    over_images: Interval  # How the gap may vary with other test images.

    @property
    def clear(self) -> bool:
        """Whether the gap stands out from every noise that was measured."""
        return all(
            interval.excludes_zero for interval in (self.over_seeds, self.over_images) if interval
        )


@dataclass(frozen=True)
class Width:
    """The results with this many bits in every layer's weights."""

    bits: int
    weight_bytes: int
    learned: Contrast
    quantised: Contrast


def scores(correct: Correct) -> Scores:
    return Scores(tuple(correct.mean(axis=1).tolist()))


def contrast(correct: Correct, float_correct: Correct) -> Contrast:
    gains = correct.astype(np.int8) - float_correct
    seeds, images = gains.shape
    return Contrast(
        scores(correct).accuracies,
        gap=float(gains.mean()),
        # Seeds that agree to the image do so by chance, so they count as one image apart.
        over_seeds=_interval(gains.mean(axis=1), 1 / images) if seeds > 1 else None,
        # An image is added for each side, or a few images with no difference would look certain.
        over_images=_interval(np.append(gains.mean(axis=0), [-1, 1])),
    )


def _interval(values: np.ndarray, least_deviation: float = 0) -> Interval:
    """Student's t interval for the mean of the values, which are differences of two shares."""
    error = max(values.std(ddof=1), least_deviation) / np.sqrt(len(values))
    margin = stdtrit(len(values) - 1, (1 + CONFIDENCE) / 2) * error
    return Interval(*np.clip([values.mean() - margin, values.mean() + margin], -1, 1).tolist())
