"""The retina as the literature states it: a bank of difference-of-Gaussian kernels, and a sort."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from snnhw.ir.arrays import Images, Integers, Reals
from snnhw.model.jit import compiled
from snnhw.model.spikes import SILENT
from snnhw.spec.retina import CENTRE_SIGMA, SURROUND_RATIO, count_positions, grids, reach

ROUNDING = 1e-9  # A smaller response is what rounding leaves of an even patch's zero.


class Blur(NamedTuple):
    """A separable part of a scale's kernel. It makes `weight * down @ image @ across.T`."""

    weight: float
    down: Any
    across: Any


def gaussians(scale: int) -> list[Reals]:
    """The centre and the surround in one dimension, each with a sum of 1."""
    offsets, sigma = np.arange(-reach(scale), reach(scale) + 1), CENTRE_SIGMA * 2**scale
    bells = [np.exp(-0.5 * (offsets / width) ** 2) for width in (sigma, SURROUND_RATIO * sigma)]
    return [bell / bell.sum() for bell in bells]


def kernel_norm(scale: int) -> float:
    centre, surround = gaussians(scale)
    own, shared, other = centre @ centre, centre @ surround, surround @ surround
    return float(np.sqrt(own**2 - 2 * shared**2 + other**2))


def kernel(scale: int) -> Reals:
    """An ON cell's receptive field, with a norm of 1. An OFF cell's is its negative."""
    centre, surround = gaussians(scale)
    return (np.outer(centre, centre) - np.outer(surround, surround)) / kernel_norm(scale)


class FilterBank:
    """All positions' kernels on a zero-padded image: a linear map, and its transpose."""

    def __init__(self, height: int, width: int, scales: int) -> None:
        self.shape, self.grids = (height, width), grids(height, width, scales)
        self.positions = count_positions(height, width, scales)
        self.blurs = [
            [
                Blur(
                    sign / kernel_norm(scale),
                    *(_banded(bell, 2**scale, side) for side in self.shape),
                )
                for sign, bell in zip((1, -1), gaussians(scale), strict=True)
            ]
            for scale in range(scales)
        ]

    def respond(self, images: Reals) -> Reals:
        """From (images, height, width) to (images, positions)."""
        count, height, width = images.shape
        rows, parts = np.ascontiguousarray(images.transpose(1, 2, 0)).reshape(height, -1), []
        for blurs, (down, across) in zip(self.blurs, self.grids, strict=True):
            total = np.zeros((across, down * count))
            for blur in blurs:
                lines = (blur.down @ rows).reshape(down, width, count).transpose(1, 0, 2)
                total += blur.weight * blur.across @ lines.reshape(width, -1)
            parts.append(total.reshape(across, down, count).T.reshape(count, -1))
        return np.concatenate(parts, axis=1)

    def superpose(self, amounts: Reals) -> Reals:
        """The image that is the sum of each position's kernel times its amount."""
        image, first = np.zeros(self.shape), 0
        for blurs, (down, across) in zip(self.blurs, self.grids, strict=True):
            grid = amounts[first : first + down * across].reshape(down, across)
            first += grid.size
            for blur in blurs:
                image += blur.down.T @ (blur.weight * grid @ blur.across)
        return image


@lru_cache(maxsize=4)
def filter_bank(height: int, width: int, scales: int) -> FilterBank:
    return FilterBank(height, width, scales)


def responses(images: Images, scales: int) -> Reals:
    """A row for each image, with each position's response to pixels from 0 to 1."""
    _, height, width = images.shape
    return filter_bank(height, width, scales).respond(images / 255)


def rank(responses: Reals, spikes: int) -> Integers:
    """Each image's first `spikes` cells, by a stable sort. A short row ends in SILENT."""
    magnitudes, kept = np.abs(responses), min(spikes, responses.shape[1])
    weakest = np.partition(magnitudes, -kept, axis=1)[:, -kept].clip(ROUNDING)
    return _rank(responses, weakest, kept)


@compiled
def _rank(responses: Reals, weakest: Reals, spikes: int) -> Integers:
    cells = np.full((len(responses), spikes), SILENT, np.int32)
    for image, values in enumerate(responses):
        strong = np.flatnonzero(np.abs(values) >= weakest[image])
        order = strong[np.argsort(-np.abs(values[strong]), kind="mergesort")][:spikes]
        for at, position in enumerate(order):
            cells[image, at] = 2 * position + (values[position] < 0)
    return cells


def _banded(bell: Reals, stride: int, length: int) -> Any:
    """A sparse matrix with a row for every `stride`-th pixel: the bell, centred there."""
    centres = np.arange(0, length, stride)
    columns = centres[:, None] + np.arange(len(bell)) - len(bell) // 2
    row, tap = np.nonzero((columns >= 0) & (columns < length))
    return sparse.csr_array((bell[tap], (row, columns[row, tap])), (len(centres), length))
