"""Into a convolution and out of it. Only spikes are moved here, so both models use it."""

import numpy as np

from snnhw.ir.arrays import Integers
from snnhw.model.jit import compiled
from snnhw.model.spikes import SILENT, SpikeTrains, order_spikes
from snnhw.spec.convolution import PatchGrid


@compiled
def cut_patches(grid: PatchGrid, spikes: SpikeTrains) -> tuple[SpikeTrains, Integers]:
    """A train for each patch that has enough spikes, and its row of (image, position)."""
    images, steps = len(spikes.starts), spikes.starts.shape[1] - 1
    positions, side, channels = grid.rows * grid.columns, grid.kernel, grid.channels
    rows = _reaching(grid.height, grid.rows, side, grid.stride, grid.padding)
    columns = _reaching(grid.width, grid.columns, side, grid.stride, grid.padding)
    sources = np.empty((spikes.starts[-1, -1] - spikes.starts[0, 0]) * side**2, np.int16)
    starts = np.empty((images * positions, steps + 1), np.int64)
    origins = np.empty((images * positions, 2), np.int64)
    # Each spike goes to every patch that it lies in, which keeps the spikes in their order.
    found = np.empty((positions, side**2 * channels), np.int16)
    counts = np.zeros((steps + 1, positions), np.int32)
    patches = listed = 0
    for image in range(images):
        for step in range(steps):
            count = counts[step + 1]
            count[:] = counts[step]
            for at in range(spikes.starts[image, step], spikes.starts[image, step + 1]):
                pixel, channel = divmod(int(spikes.sources[at]), channels)
                y, x = divmod(pixel, grid.width)
                for row in range(rows[y, 0], rows[y, 1]):
                    down = y + grid.padding - row * grid.stride
                    for column in range(columns[x, 0], columns[x, 1]):
                        across = x + grid.padding - column * grid.stride
                        position = row * grid.columns + column
                        found[position, count[position]] = (
                            down * side + across
                        ) * channels + channel
                        count[position] += 1
        for position in range(positions):
            if counts[steps, position] >= grid.min_spikes:
                origins[patches, 0], origins[patches, 1] = image, position
                for step in range(steps + 1):
                    starts[patches, step] = listed + counts[step, position]
                for at in range(counts[steps, position]):
                    sources[listed + at] = found[position, at]
                patches, listed = patches + 1, listed + counts[steps, position]
    return SpikeTrains(sources, starts[:patches]), origins[:patches]


@compiled
def _reaching(length: int, windows: int, side: int, stride: int, padding: int) -> Integers:
    """For each place along one side, the range of the windows that reach it."""
    ranges = np.empty((length, 2), np.int64)
    for place in range(length):
        ranges[place, 0] = max((place + padding - side) // stride + 1, 0)
        ranges[place, 1] = min((place + padding) // stride + 1, windows)
    return ranges


@compiled
def squares_reaching(grid: PatchGrid) -> tuple[Integers, Integers]:
    """For each row and for each column of patches, the range of the pool's squares that hold it."""
    stride = grid.pool - grid.overlap
    return (
        _reaching(grid.rows, grid.pooled_rows, grid.pool, stride, 0),
        _reaching(grid.columns, grid.pooled_columns, grid.pool, stride, 0),
    )


@compiled
def pool_spikes(
    grid: PatchGrid, features: int, spikes: SpikeTrains, origins: Integers, images: int
) -> SpikeTrains:
    """The first spike of each feature in each square of the pool, from the patches' spikes."""
    steps, (rows, columns) = spikes.starts.shape[1] - 1, squares_reaching(grid)
    times = np.full((images, grid.pooled_rows, grid.pooled_columns * features), SILENT, np.int16)
    for patch in range(len(origins)):
        image, (row, column) = origins[patch, 0], divmod(origins[patch, 1], grid.columns)
        for step in range(steps):
            for at in range(spikes.starts[patch, step], spikes.starts[patch, step + 1]):
                for y in range(rows[row, 0], rows[row, 1]):
                    for square in range(columns[column, 0], columns[column, 1]):
                        x = square * features + spikes.sources[at]
                        if times[image, y, x] == SILENT or step < times[image, y, x]:
                            times[image, y, x] = step
    return order_spikes(times, steps)
