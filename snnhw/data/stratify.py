"""Choosing a share of each class, by keys that put the samples in a random order."""

import hashlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from snnhw.spec.errors import InputError

Keys = NDArray[np.int64]
Indices = NDArray[np.intp]


def sample_key(sample: np.ndarray) -> int:
    """It follows from the values alone, so names and order don't count and copies share it."""
    return int.from_bytes(hashlib.blake2b(sample.tobytes(), digest_size=6).digest())


def sample_keys(samples: Iterable[np.ndarray]) -> Keys:
    return np.fromiter(map(sample_key, samples), np.int64)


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
        raise InputError("no class has two different samples, so none can be held out of training")
    return np.flatnonzero(~held), by_key(keys, held)


def choose_held_windows(
    spans: NDArray[np.int64], labels: np.ndarray, share: float
) -> tuple[Indices, Indices]:
    """As `choose_held`, but no held window overlaps one of the rest. `spans` is a `Split`'s.

    Whole recordings are held, those with the lowest keys first. If that can't give about the share
    of a class, a recording's end is held, and the windows that overlap it go to neither side.
    """
    held = np.zeros(len(labels), bool)
    order = np.lexsort((-spans[:, 1], spans[:, 0]))
    for label in np.unique(labels):
        members = order[labels[order] == label]
        wanted = max(round(share * len(members)), 1)
        ends = np.flatnonzero(np.diff(spans[members, 0])) + 1
        ends = ends[(wanted <= 2 * ends) & (ends <= 2 * wanted)]
        held[members[: ends[np.abs(ends - wanted).argmin()] if len(ends) else wanted]] = True
    held &= np.isin(labels, labels[~_overlapping(spans, held)])
    if not held.any():
        raise InputError(
            "no class has two windows that don't overlap, so none can be held out of training; "
            "record for longer, or lower input.samples"
        )
    mixed = np.random.RandomState(0).permutation(order[held[order]])
    return np.flatnonzero(~_overlapping(spans, held)), mixed


def _overlapping(spans: NDArray[np.int64], chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The windows that share a sample with a chosen one."""
    # All recordings on one line, one after the other.
    bases = np.unique(spans[:, 0], return_inverse=True)[1] * spans[:, 2].max()
    starts, stops = bases + spans[:, 1], bases + spans[:, 2]
    begun = np.searchsorted(np.sort(starts[chosen]), stops, "left")
    ended = np.searchsorted(np.sort(stops[chosen]), starts, "right")
    return begun > ended


def by_key(keys: Keys, chosen: NDArray[np.bool_]) -> Indices:
    return np.flatnonzero(chosen)[np.argsort(keys[chosen], kind="stable")]
