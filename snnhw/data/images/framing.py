"""Scaling and centring drawings as MNIST's digits are, many at a time."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from snnhw.ir.arrays import Images

DRAWING_SHARE = 20 / 28  # In MNIST, a digit's longer side takes 20 of 28 pixels.
SPECKS = 0.004  # This share of the ink may lie outside the frame on each side.

Ink = NDArray[np.floating]  # From 0 for paper to 1 for a stroke.


def ink_places(ink: Ink) -> tuple[np.ndarray, np.ndarray]:
    """Each drawing's extent and centre of mass in pixels, both as (vertical, horizontal)."""
    extents, centres = [], []
    for profile in (ink.sum(axis=2), ink.sum(axis=1)):
        total = profile.sum(axis=1)
        total[total == 0] = 1
        shares = profile.cumsum(axis=1) / total[:, None]
        extents.append(((shares >= SPECKS) & (shares < 1 - SPECKS)).sum(axis=1) + 1)
        centres.append((profile * (np.arange(profile.shape[1]) + 0.5)).sum(axis=1) / total)
    return np.stack(extents, axis=1), np.stack(centres, axis=1)


def framed(ink: Ink, height: int, width: int) -> Images:
    """Each drawing scaled to its share of the frame, with its centre of mass in the middle."""
    extents, centres = ink_places(ink)
    size = np.array([height, width])
    spans = (extents / size).max(axis=1, keepdims=True) / DRAWING_SHARE * size
    starts = centres - spans / 2
    first, last = np.rint(starts).astype(np.int64), np.rint(starts + spans).astype(np.int64)
    small = _resampled(ink.astype(np.float32), first, last - first, height, width)
    peaks = small.max(axis=(1, 2), keepdims=True)
    peaks[peaks == 0] = 1
    return np.rint(small * 255 / peaks).astype(np.uint8)


@njit(cache=True)
def _resampled(
    ink: Ink, corners: np.ndarray, boxes: np.ndarray, height: int, width: int
) -> NDArray[np.float32]:
    """Pillow's `crop` and bilinear `resize`, bit for bit, without its cost for each image."""
    small = np.empty((len(ink), height, width), np.float32)
    narrow = np.empty((ink.shape[1], width), np.float32)
    for n in range(len(ink)):
        _resample_rows(ink[n], corners[n, 1], boxes[n, 1], narrow)
        _resample_rows(narrow.T, corners[n, 0], boxes[n, 0], small[n].T)
    return small


@njit(cache=True, inline="always")
def _resample_rows(source: Ink, start: int, length: int, target: Ink) -> None:
    """Scale `length` columns from `start` to the target's width. Outside the source is paper."""
    scale = length / target.shape[1]
    reach = max(scale, 1.0)
    weights = np.empty(int(2 * reach) + 3)
    for column in range(target.shape[1]):
        centre = (column + 0.5) * scale
        first, last = max(int(centre - reach + 0.5), 0), min(int(centre + reach + 0.5), length)
        total = 0.0
        for x in range(first, last):
            weights[x - first] = max(1 - abs((x - centre + 0.5) * (1 / reach)), 0.0)
            total += weights[x - first]
        for x in range(last - first):
            weights[x] /= total
        inside = range(max(first, -start), min(last, source.shape[1] - start))
        for row in range(len(source)):
            value = 0.0
            for x in inside:
                value += source[row, start + x] * weights[x - first]
            target[row, column] = value
