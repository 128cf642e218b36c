"""Which misclassified images a report shows."""

import numpy as np

from snnhw.ir.arrays import Integers

SHOWN = 24


def misclassified(labels: Integers, predictions: Integers) -> Integers:
    """The places of some wrong answers, taken from each true class in turn and sorted by class."""
    wrong = np.flatnonzero(labels != predictions)
    wrong = wrong[np.argsort(labels[wrong], kind="stable")]
    place_in_class = np.arange(len(wrong)) - np.searchsorted(labels[wrong], labels[wrong])
    return wrong[np.sort(np.argsort(place_in_class, kind="stable")[:SHOWN])]
