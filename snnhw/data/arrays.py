"""Samples of any kind in one array. Those of unequal size are the objects of a ragged array."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from snnhw.ir.arrays import Samples
from snnhw.spec.errors import InputError


def as_samples(given: Any) -> Samples:
    try:
        samples = np.asarray(given)
    except (ValueError, TypeError):
        try:
            samples = ragged([np.asarray(sample) for sample in given])
        except ValueError:
            raise InputError("the rows of a sample differ in length") from None
    if not samples.ndim or not samples.size:
        raise InputError("there are no samples")
    if is_ragged(samples) and not isinstance(samples[0], np.ndarray):
        return ragged([np.asarray(sample) for sample in samples])
    return samples


def ragged(samples: Collection[np.ndarray]) -> Samples:
    return np.fromiter(samples, object, len(samples))


def is_ragged(samples: Samples) -> bool:
    return samples.dtype == object and samples.ndim == 1


def bytes_of(samples: Samples) -> int:
    return sum(sample.nbytes for sample in samples) if is_ragged(samples) else samples.nbytes


def stacked(samples: Samples) -> Samples:
    """As one block, if the samples have one shape."""
    is_even = is_ragged(samples) and len({sample.shape for sample in samples}) == 1
    return np.stack(list(samples)) if is_even else samples


def joined(parts: Sequence[Samples]) -> Samples:
    if len({(part.shape[1:], is_ragged(part)) for part in parts}) == 1:
        return np.concatenate(parts)
    return ragged([sample for part in parts for sample in part])
