"""Arrays in the shapes and types that people keep images in."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from snnhw.data.arrays import as_samples, is_ragged
from snnhw.data.images.pictures import each, flatten
from snnhw.ir.arrays import Images
from snnhw.spec.errors import InputError
from snnhw.spec.preparation import PixelRange

CHANNELS = (1, 3, 4)
CHUNK_VALUES = 2**17  # Floats are worked on this many at a time, to stay in the processor's cache.
STRIP = 4  # Times as long as it is wide.
ROUNDING = 1e-6  # By which arithmetic in float32 may pass 0 or 1.
STANDARDISED = 10  # Standardised pixels lie within this many deviations of 0.
ADVICE = "give floats from 0 to 1 or from -1 to 1, or whole numbers from 0 to 255"


def shaped_images(given: ArrayLike) -> np.ndarray:
    """As (images, height, width), or with colours last."""
    images = as_samples(given)
    if is_ragged(images):
        raise InputError("the images differ in size; a folder of pictures may, arrays not")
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


def may_be_images(samples: np.ndarray) -> bool:
    """By their shape. A strip is more likely a signal, unless it holds bytes."""
    if samples.ndim == 2:
        return is_square(samples.shape[1])
    sides = samples.shape[1:]
    is_strip = len(sides) == 2 and max(sides) >= STRIP * min(sides) and samples.dtype != np.uint8
    return samples.ndim > 2 and not is_strip


def is_square(pixels: int) -> bool:
    return math.isqrt(pixels) ** 2 == pixels


def square(pixels: int) -> tuple[int, int]:
    if not is_square(pixels):
        raise InputError(
            f"rows of {pixels:,} pixels make no square image; give an array its height and width, "
            "or name a table's columns by row and column: 1x1, 1x2 and so on"
        )
    return math.isqrt(pixels), math.isqrt(pixels)


def signed_range(splits: Sequence[np.ndarray]) -> PixelRange | None:
    """The values of black and white, if the pixels were centred on 0 or standardised."""
    low, high = _extremes(splits)
    if low >= -ROUNDING:
        return None
    if -1 - ROUNDING <= low < -0.5 and high <= 1 + ROUNDING:
        return -1.0, 1.0
    # Among whole numbers, or far from 0, a negative one more likely marks a missing value.
    if max(-low, high) > STANDARDISED or low == high or not _have_fractions(splits):
        raise InputError(f"pixels run from {low:g} to {high:g}; {ADVICE}")
    return low, high


def grey_bytes(splits: Sequence[np.ndarray], known: PixelRange | None = None) -> list[Images]:
    """The scale is judged once for all splits. A model's `known` scale holds where it can."""
    black, white = _scale(splits, known)
    splits = [_scaled(images, black, white) for images in splits]
    return [each(_grey, part, part.shape[1:3]) if part.ndim == 4 else part for part in splits]


def _scale(splits: Sequence[np.ndarray], known: PixelRange | None) -> PixelRange:
    low, high = _extremes(splits)
    if known and all(images.dtype.kind in "if" for images in splits):
        # New samples may pass the extremes of standardised training data by a little.
        slack = (known[1] - known[0]) / 4
        if known[0] - slack <= low and high <= known[1] + slack:
            return known
        if low < 0:
            raise InputError(
                f"pixels run from {low:g} to {high:g}, "
                f"and the model's ran from {known[0]:g} to {known[1]:g}"
            )
    if signed := signed_range(splits):
        return signed
    if high <= 1 + ROUNDING:
        return 0, 1
    if high > 255:
        raise InputError(f"pixels run from {low:g} to {high:g}; {ADVICE}")
    if 0 < min(images.max() for images in splits) <= 1 + ROUNDING:
        raise InputError(f"one split's pixels end at 1 and the other's at {high:g}; {ADVICE}")
    if _have_fractions(splits):
        raise InputError(
            f"pixels run from {low:g} to {high:g} with fractions, so white is unknown; {ADVICE}"
        )
    return 0, 255


def _extremes(splits: Sequence[np.ndarray]) -> PixelRange:
    ranges = np.array([(images.min(), images.max()) for images in splits], float)
    if not np.isfinite(ranges).all():
        raise InputError(f"some pixels are NaN or infinite; {ADVICE}")
    return float(ranges.min()), float(ranges.max())


def _have_fractions(splits: Sequence[np.ndarray]) -> bool:
    floats = (chunk for images in splits if images.dtype.kind == "f" for chunk in chunks(images))
    return any((chunk != np.rint(chunk)).any() for chunk in floats)


def _scaled(images: np.ndarray, black: float, white: float) -> np.ndarray:
    if images.dtype == np.uint8 and (black, white) == (0, 255):
        return images
    scaled = np.empty(images.shape, np.uint8)
    for source, target in zip(chunks(images), chunks(scaled), strict=True):
        values = (source.astype(np.float32) - black) * (255 / (white - black))
        target[:] = np.rint(values).clip(0, 255)
    return scaled


def chunks(images: np.ndarray) -> Iterator[np.ndarray]:
    step = max(CHUNK_VALUES // images[0].size, 1)
    return (images[first : first + step] for first in range(0, len(images), step))


def _grey(colours: np.ndarray) -> np.ndarray:
    return np.asarray(flatten(Image.fromarray(colours)))
