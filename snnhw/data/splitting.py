"""Holding images out of training, for validation."""

import numpy as np

from snnhw.data.dataset import Split
from snnhw.data.stratify import Indices, choose_held, image_keys


def held_places(split: Split, share: float, seed: int) -> tuple[Indices, Indices]:
    """The rest, and about this share of each class in a mixed order. Copies stay on one side."""
    distinct, copy_of = np.unique(image_keys(split.images), return_inverse=True)
    keys = np.random.RandomState(seed).permutation(len(distinct))[copy_of]
    return choose_held(keys, split.labels, share)
