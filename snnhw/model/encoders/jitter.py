"""Moving an image's spikes by up to one pixel. Nothing is rounded here, so both models use it."""

import numpy as np

from snnhw.ir.arrays import Integers
from snnhw.ir.encoders.filter import FilterEncoder
from snnhw.model.jit import compiled, compiled_with
from snnhw.model.lfsr import draw
from snnhw.model.spikes import SILENT, SpikeTrains

STILL = 0  # A move is four bits: up, down, left and right. Opposite ones cancel.


@compiled_with("lfsr.py")
def draw_moves(learning: np.ndarray, share: int, generator: Integers) -> Integers:
    """A move for each image. Only those that are learned from take a draw."""
    moves = np.full(len(learning), STILL, np.uint8)
    for image in np.flatnonzero(learning):
        word = draw(generator)
        if word >> 8 < share:
            moves[image] = word & 0b1111
    return moves


def destinations(encoder: FilterEncoder) -> Integers:
    """For each move, where it takes each source, or SILENT if over the edge."""
    sources = np.arange(encoder.inputs).reshape(encoder.height, encoder.width, encoder.channels)
    padded = np.pad(sources, ((1, 1), (1, 1), (0, 0)), constant_values=SILENT)
    rows = []
    for move in range(16):
        up, down, left, right = (move >> bit & 1 for bit in (3, 2, 1, 0))
        moved = padded[1 + down - up :, 1 + right - left :]
        rows.append(moved[: encoder.height, : encoder.width].ravel())
    return np.array(rows, np.int16)


@compiled
def move_spikes(
    still: SpikeTrains, images: Integers, moves: Integers, destinations: Integers
) -> SpikeTrains:
    """The trains of these images, each moved. That keeps the order within a step."""
    starts = still.starts[images]
    sources = np.empty((starts[:, -1] - starts[:, 0]).sum() + 1, np.int16)
    listed = np.uint64(0)  # Unsigned, which spares Numba's test for a negative index.
    for image in range(len(images)):
        first, starts[image, 0] = starts[image, 0], listed
        for step in range(1, starts.shape[1]):
            for spike in range(np.uint64(first), np.uint64(starts[image, step])):
                sources[listed] = destinations[moves[image], np.uint16(still.sources[spike])]
                listed += np.uint64(sources[listed] != SILENT)
            first, starts[image, step] = starts[image, step], listed
    return SpikeTrains(sources[:listed], starts)
