"""Holding samples out of training, for validation."""

import numpy as np

from snnhw.data.dataset import Split
from snnhw.data.stratify import Indices, Keys, choose_held, choose_held_windows, sample_keys


def held_places(split: Split, share: float, seed: int) -> tuple[Indices, Indices]:
    """The rest, and about this share of each class in a mixed order.

    Copies stay on one side, and so do overlapping windows.
    """
    if split.spans is None:
        return choose_held(_shuffled(sample_keys(split.images), seed), split.labels, share)
    spans = np.c_[_shuffled(split.spans[:, 0], seed), split.spans[:, 1:]]
    return choose_held_windows(spans, split.labels, share)


def _shuffled(keys: Keys, seed: int) -> Keys:
    distinct, copy_of = np.unique(keys, return_inverse=True)
    return np.random.RandomState(seed).permutation(len(distinct))[copy_of]
