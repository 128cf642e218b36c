"""Q, the share of an image's edge information that another image preserves.

This is Petrovic and Xydeas's measure, as Sen and Furber adapt it. Its constants move Q by up to
0.12, so figures can be compared only if they were made with the same.
"""

from typing import Any

import numpy as np
from scipy import ndimage

from snnhw.ir.arrays import Reals
from snnhw.spec.errors import InputError

MEAN, DEVIATION = 0.5, 0.16
WEAKEST_EDGE = 0.2
# Of the psychometric functions: their steepness, and where they pass a half.
STRENGTH, ORIENTATION = (11, 0.7), (24, 0.8)


def normalised(image: np.ndarray) -> Reals:
    values = np.asarray(image, float)
    if np.ptp(values) == 0:
        return np.full(values.shape, MEAN)
    return MEAN + (values - values.mean()) * (DEVIATION / values.std())


def perceived(likeness: Reals, steepness: float, middle: float) -> Reals:
    """A sigmoid that is 1 at 1."""
    return (1 + np.exp(-steepness * (1 - middle))) / (1 + np.exp(-steepness * (likeness - middle)))


class Edges:
    """An original's edges, against which any number of images can be measured.

    As the retina's filters do, Sobel's see zeros outside the image, so that its frame is an edge
    too. With `mirrored` they see its reflection, and the frame doesn't count.
    """

    def __init__(self, original: np.ndarray, *, mirrored: bool = False) -> None:
        self.border = "reflect" if mirrored else "constant"
        across, down = _sobel(original, self.border)
        self.where = (np.abs(across) + np.abs(down) >= WEAKEST_EDGE) & (np.ptp(original) > 0)
        self.strength, self.angle = _polar(across[self.where], down[self.where])

    def __len__(self) -> int:
        return len(self.strength)

    def preserved_in(self, image: np.ndarray) -> float:
        if image.shape != self.where.shape:
            sizes = (" by ".join(map(str, array.shape[::-1])) for array in (self.where, image))
            raise InputError("Q needs two images of one size, and these are " + " and ".join(sizes))
        if not self:
            raise InputError("the original has no edges, so Q is undefined")
        strength, angle = _polar(*(gradient[self.where] for gradient in _sobel(image, self.border)))
        ratio = np.minimum(strength, self.strength) / np.maximum(strength, self.strength)
        alignment = np.abs((angle - self.angle) % np.pi - np.pi / 2) / (np.pi / 2)
        kept = np.sqrt(perceived(ratio, *STRENGTH) * perceived(alignment, *ORIENTATION))
        return float(np.average(kept, weights=self.strength))


def edge_preservation(original: np.ndarray, image: np.ndarray) -> float:
    """Q of two grey images of one size: 1 if `image` has all the edges of `original`."""
    return Edges(original).preserved_in(image)


def _sobel(image: np.ndarray, border: Any) -> tuple[Reals, Reals]:
    if image.ndim != 2 or not image.size or not np.isfinite(image).all():
        raise InputError("Q needs grey images: finite numbers of shape (height, width)")
    values = normalised(image)
    return ndimage.sobel(values, axis=1, mode=border), ndimage.sobel(values, axis=0, mode=border)


def _polar(across: Reals, down: Reals) -> tuple[Reals, Reals]:
    return np.abs(across) + np.abs(down), np.arctan2(across, down)
