"""Choosing a share of each class, by keys that put the images in a random order."""

import hashlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from snnhw.spec.errors import InputError

Keys = NDArray[np.int64]
Indices = NDArray[np.intp]


def image_key(image: np.ndarray) -> int:
    """It follows from the pixels alone, so names and order don't count and copies share it."""
    return int.from_bytes(hashlib.blake2b(image.tobytes(), digest_size=6).digest())


def image_keys(images: Iterable[np.ndarray]) -> Keys:
    return np.fromiter(map(image_key, images), np.int64)


def choose_held(keys: Keys, labels: np.ndarray, share: float) -> tuple[Indices, Indices]:
    """The rest in their order, and each class's lowest keys in theirs. Each class keeps some."""
    if not 0 < share < 1:
        raise InputError(f"the share to hold out must be between 0 and 1, not {share:g}")
    held = np.zeros(len(keys), bool)
    for label in np.unique(labels):
        members = labels == label
        distinct = np.unique(keys[members])
        count = min(max(round(share * len(distinct)), 1), len(distinct) - 1)
        held |= members & (keys < distinct[count])
    if not held.any():
        raise InputError("no class has two different images, so none can be held out of training")
    return np.flatnonzero(~held), by_key(keys, held)


def by_key(keys: Keys, chosen: NDArray[np.bool_]) -> Indices:
    return np.flatnonzero(chosen)[np.argsort(keys[chosen], kind="stable")]
