"""Filter overlap correction (FoCal): each spike takes what it has said out of the other cells.

Fire the unfired position with the largest |c|, subtract c times the two kernels' inner product
from every other position, and repeat.
"""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from snnhw.ir.arrays import Integers, Reals
from snnhw.model.floating.retina import ROUNDING, FilterBank

LEAF_BITS = 4  # A leaf of the tree of bounds stands for 16 positions.


class Overlaps(NamedTuple):
    """Along one axis. A kernel is two separable parts, so an inner product is four products.

    Lines (rows or columns of positions) are numbered through all the scales. Line i overlaps lines
    `lines[n]` of scale s, for n from `starts[i, s]` to `starts[i, s + 1]`, by `amounts[n]`.
    """

    first: Integers  # Each scale's first line.
    starts: Integers
    lines: Integers  # Counted within their scale.
    amounts: Reals


def fire_with_correction(bank: FilterBank, responses: np.ndarray) -> tuple[Integers, Reals]:
    """The cells in the order in which they fire, and the magnitude that each then had."""
    down = _overlaps([[part.weight * part.down for part in parts] for parts in bank.blurs])
    across = _overlaps([[part.across for part in parts] for parts in bank.blurs])
    return _fire(responses.astype(np.float64), down, across)


def _overlaps(scales: list[list[Any]]) -> Overlaps:
    parts = [sparse.vstack(column, format="csr") for column in zip(*scales, strict=True)]
    # Centre and surround are equally wide, so the four products have the same pattern.
    products = [(a @ b.T).sorted_indices() for a, b in product(parts, repeat=2)]
    pattern, first = products[0].tocoo(), np.cumsum([0, *(scale[0].shape[0] for scale in scales)])
    order = pattern.row.astype(np.int64) * first[-1] + pattern.col
    starts = np.searchsorted(order, np.arange(first[-1])[:, None] * first[-1] + first)
    lines = pattern.col - first[np.searchsorted(first, pattern.col, side="right") - 1]
    return Overlaps(first, starts, lines, np.column_stack([product.data for product in products]))


@njit(cache=True)
def _fire(values: Reals, down: Overlaps, across: Overlaps) -> tuple[Integers, Reals]:
    """A position that has fired becomes NaN, which no comparison picks again."""
    widths = np.diff(across.first)
    offsets = np.append(0, np.cumsum(np.diff(down.first) * widths))
    leaves = 1
    while leaves << LEAF_BITS < len(values):
        leaves *= 2
    bounds = np.full(2 * leaves, np.inf)
    cells, magnitudes = np.empty(len(values), np.int32), np.empty(len(values))

    for rank in range(len(values)):
        fired = _strongest(values, bounds)
        if fired < 0:
            return cells[:rank], magnitudes[:rank]
        value, values[fired] = values[fired], np.nan
        cells[rank], magnitudes[rank] = 2 * fired + (value < 0), abs(value)
        scale = np.searchsorted(offsets, fired, side="right") - 1
        row, column = divmod(fired - offsets[scale], widths[scale])
        rows, columns = down.first[scale] + row, across.first[scale] + column
        for other in range(len(widths)):
            left, right = across.starts[columns, other], across.starts[columns, other + 1]
            for y in range(down.starts[rows, other], down.starts[rows, other + 1]):
                a, b = value * down.amounts[y, 0], value * down.amounts[y, 1]
                c, d = value * down.amounts[y, 2], value * down.amounts[y, 3]
                position = offsets[other] + down.lines[y] * widths[other] + across.lines[left]
                for x in range(left, right):
                    values[position] -= (a * across.amounts[x, 0] + b * across.amounts[x, 1]) + (
                        c * across.amounts[x, 2] + d * across.amounts[x, 3]
                    )
                    node, magnitude = leaves + (position >> LEAF_BITS), abs(values[position])
                    while node and magnitude > bounds[node]:
                        bounds[node], node = magnitude, node >> 1
                    position += 1
    return cells, magnitudes


@njit(cache=True)
def _strongest(values: Reals, bounds: Reals) -> int:
    """The first position with the largest magnitude, or -1 if none is left to fire.

    `bounds` is a binary tree over the magnitudes. A bound may be too high, and is lowered only
    when it is in the way: most values change hundreds of times before they matter.
    """
    leaves = len(bounds) // 2
    while bounds[1] >= ROUNDING:
        node = 1
        while node < leaves:
            node = 2 * node + (bounds[2 * node + 1] > bounds[2 * node])
        first, best, largest = node - leaves << LEAF_BITS, -1, 0.0
        for position in range(first, min(first + (1 << LEAF_BITS), len(values))):
            if abs(values[position]) > largest:
                best, largest = position, abs(values[position])
        if largest == bounds[1]:
            return best
        bounds[node] = largest
        while node > 1:
            node >>= 1
            bounds[node] = max(bounds[2 * node], bounds[2 * node + 1])
    return -1
