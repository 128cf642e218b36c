"""The retina in integers: what its gateware does."""

import numpy as np

from snnhw.ir.arrays import Images, Integers
from snnhw.ir.encoders.retina import LINE_SHIFT, MANTISSA_BITS, SUM_SHIFT, taps
from snnhw.model.jit import compiled, inlined
from snnhw.model.spikes import SILENT


def responses(images: Images, scales: int) -> Integers:
    """A row for each image, with each position's blurred centre less its blurred surround."""
    images, parts = np.require(images, np.uint8, ["C", "W"]), []
    for scale in range(scales):
        centre, surround = (
            blur(images, np.array(bell, np.int32), 1 << scale) for bell in taps(scale)
        )
        parts.append((centre - surround).reshape(len(images), -1))
    return np.concatenate(parts, axis=1)


@compiled
def blur(images: Images, taps: Integers, stride: int) -> Integers:
    """Down the columns, then along the line that gives, at every `stride`-th row and column."""
    count, height, width = images.shape
    reach = len(taps) // 2
    blurred = np.empty((count, -(-height // stride), -(-width // stride)), np.int32)
    padded = np.zeros(width + 2 * reach, np.int32)
    line = padded[reach : reach + width]
    for image in range(count):
        for row, y in enumerate(range(0, height, stride)):
            line[:] = 0
            for at in range(max(y - reach, 0), min(y + reach + 1, height)):
                tap, pixels = taps[at - y + reach], images[image, at]
                for x in range(width):
                    line[x] += tap * pixels[x]
            for x in range(width):
                line[x] >>= LINE_SHIFT
            for column, x in enumerate(range(0, width, stride)):
                total, window = 0, padded[x:]
                for at in range(len(taps)):
                    total += taps[at] * window[at]
                blurred[image, row, column] = total >> SUM_SHIFT
    return blurred


@inlined
def sort_key(magnitude: int) -> int:
    """The magnitude as a float with MANTISSA_BITS after its leading one."""
    exponent = 0
    while magnitude >> exponent >= 2 << MANTISSA_BITS:
        exponent += 1
    return (exponent << MANTISSA_BITS) + (magnitude >> exponent)


@compiled
def rank(responses: Integers, spikes: int) -> Integers:
    """Each image's first `spikes` cells to fire. A short row ends in SILENT.

    A counting sort: the highest key first, and within a key the highest position.
    """
    count, positions = responses.shape
    cells = np.full((count, min(spikes, positions)), SILENT, np.int32)
    keys = np.empty(positions, np.int32)
    for image in range(count):
        for position in range(positions):
            keys[position] = sort_key(abs(int(responses[image, position])))
        ends = np.cumsum(np.bincount(keys)[::-1])[::-1]  # Where each key's ranks end.
        for position, key in enumerate(keys):
            ends[key] -= 1
            if key > 0 and ends[key] < spikes:
                cells[image, ends[key]] = 2 * position + (responses[image, position] < 0)
    return cells
