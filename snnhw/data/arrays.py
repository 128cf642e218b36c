"""Arrays in the shapes and types that people keep images and labels in."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from snnhw.data.pictures import each, flatten
from snnhw.ir.arrays import Images
from snnhw.spec.errors import InputError

CHANNELS = (1, 3, 4)
CHUNK_VALUES = 2**20  # Floats are converted this many at a time, to need no second copy of all.
ROUNDING = 1e-6  # By which arithmetic in float32 may pass 0 or 1.
ADVICE = "give floats from 0 to 1, or whole numbers from 0 to 255"


def shaped_images(given: ArrayLike) -> np.ndarray:
    """As (images, height, width), or with colours last."""
    try:
        images = np.asarray(given)
    except ValueError:
        raise InputError(
            "the images differ in size; a folder of pictures may, arrays not"
        ) from None
    if not images.size:
        raise InputError("there are no images")
    if images.dtype.kind not in "buif":
        raise InputError(f"pixels must be numbers, not {images.dtype}")
    if images.ndim == 2:
        return images.reshape(len(images), *square(images.shape[1]))
    if images.ndim == 4 and images.shape[3] not in CHANNELS and images.shape[1] in CHANNELS:
        images = np.moveaxis(images, 1, 3)
    if images.ndim == 4 and images.shape[3] in CHANNELS:
        return images[..., 0] if images.shape[3] == 1 else images
    if images.ndim != 3:
        raise InputError(
            "images must have the shape (images, height, width), with or without 1, 3 or 4 "
            f"channels, not {images.shape}"
        )
    return images


def is_square(pixels: int) -> bool:
    return math.isqrt(pixels) ** 2 == pixels


def square(pixels: int) -> tuple[int, int]:
    if not is_square(pixels):
        raise InputError(
            f"rows of {pixels:,} pixels make no square image; give an array its height and width, "
            "or name a table's columns by row and column: 1x1, 1x2 and so on"
        )
    return math.isqrt(pixels), math.isqrt(pixels)


def shaped_labels(given: ArrayLike) -> np.ndarray:
    """One for each image, and as bytes if they can be."""
    try:
        labels = np.asarray(given)
    except ValueError:
        raise InputError("labels must be one for each image, and some images have more") from None
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim == 2 and np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all():
        labels = labels.argmax(axis=1)
    if labels.ndim != 1:
        raise InputError(f"labels must be one for each image, or one-hot, not {labels.shape}")
    if labels.dtype.kind in "iu" and labels.size and labels.min() >= 0 and labels.max() <= 255:
        return labels.astype(np.uint8)
    return labels


def grey_bytes(splits: Sequence[np.ndarray]) -> list[Images]:
    """The range of the values is judged once, for all of them."""
    factor = _factor(splits)
    splits = [_scaled(it, factor) for it in splits]
    return [it if it.ndim == 3 else each(_grey, it, it.shape[1:3]) for it in splits]


def _factor(splits: Sequence[np.ndarray]) -> int:
    ranges = np.array([(it.min(), it.max()) for it in splits], float)
    if not np.isfinite(ranges).all():
        raise InputError(f"some pixels are NaN or infinite; {ADVICE}")
    low, high = ranges.min(), ranges.max()
    if low >= -ROUNDING and high <= 1 + ROUNDING:
        return 255
    floats = (chunk for it in splits if it.dtype.kind == "f" for chunk in _chunks(it))
    if low < 0 or high > 255:
        raise InputError(f"pixels run from {low:g} to {high:g}; {ADVICE}")
    if 0 < ranges[:, 1].min() <= 1 + ROUNDING:
        raise InputError(f"one split's pixels end at 1 and the other's at {high:g}; {ADVICE}")
    if any((it != np.rint(it)).any() for it in floats):
        raise InputError(
            f"pixels run from {low:g} to {high:g} with fractions, so white is unknown; {ADVICE}"
        )
    return 1


def _scaled(images: np.ndarray, factor: int) -> np.ndarray:
    if images.dtype == np.uint8 and factor == 1:
        return images
    scaled = np.empty(images.shape, np.uint8)
    for source, target in zip(_chunks(images), _chunks(scaled), strict=True):
        target[:] = np.rint(source.astype(np.float32) * factor)
    return scaled


def _chunks(images: np.ndarray) -> Iterator[np.ndarray]:
    step = max(CHUNK_VALUES // images[0].size, 1)
    return (images[first : first + step] for first in range(0, len(images), step))


def _grey(colours: np.ndarray) -> np.ndarray:
    return np.asarray(flatten(Image.fromarray(colours)))
