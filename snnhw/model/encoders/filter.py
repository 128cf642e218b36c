"""Images under a filter, coded in time. Whole taps on whole pixels are exact in both models."""

from collections.abc import Callable

import numpy as np

from snnhw.ir.arrays import Images, Integers, State
from snnhw.ir.encoders.filter import FilterEncoder
from snnhw.model.counts import Spikes
from snnhw.model.encoders.encoder import Encoder
from snnhw.model.encoders.jitter import destinations, draw_moves, move_spikes
from snnhw.model.encoders.periodic import repeat_spikes
from snnhw.model.jit import compiled
from snnhw.model.spikes import SILENT, SpikeTrains, order_spikes


class TimeCoder(Encoder):
    """The one step that rounds is a model's own: `firing_times` gives a time or SILENT."""

    def __init__(
        self, encoder: FilterEncoder, firing_times: Callable[[FilterEncoder, Integers], Integers]
    ) -> None:
        self.encoder, self.firing_times = encoder, firing_times
        self.kernel, self.destinations = np.array(encoder.kernel, np.int32), destinations(encoder)

    def code(self, samples: Images, state: State) -> SpikeTrains:
        """Each input's first spike."""
        encoder = self.encoder
        filtered = filter_images(np.require(samples, np.uint8, ["C", "W"]), self.kernel)
        if encoder.channels == 1:
            times = self.firing_times(encoder, filtered)
        else:  # A pixel's ON and OFF channels stand side by side in its row.
            times = split_by_sign(self.firing_times(encoder, np.abs(filtered)), filtered)
        if encoder.periodic:
            times -= times > 0  # The period is the time, and at least 1. The first spike ends it.
        return order_spikes(times, encoder.steps)

    def play(
        self, coded: Spikes, numbers: Integers, learning: np.ndarray, state: State
    ) -> SpikeTrains:
        assert isinstance(coded, SpikeTrains)
        if jitter := self.encoder.jitter:
            moves = draw_moves(learning, jitter, state["encoder.random"][0])
            spikes = move_spikes(coded, numbers, moves, self.destinations)
        else:
            spikes = coded.select(numbers)
        return repeat_spikes(spikes) if self.encoder.periodic else spikes


@compiled
def filter_images(images: Images, kernel: Integers) -> Integers:
    """Lay the kernel, unflipped, over each zero-padded image."""
    count, height, width = images.shape
    size = len(kernel)
    filtered = np.empty(images.shape, np.int32)
    # Padded rows lie end to end, which makes each tap one long loop that the compiler vectorises.
    stride = width + size - 1
    padded = np.zeros((height + size) * stride, np.int32)
    total = np.empty(height * stride, np.int32)
    for image in range(count):
        for y in range(height):
            row = padded[(y + size // 2) * stride + size // 2 :]
            for x in range(width):
                row[x] = images[image, y, x]
        total[:] = 0
        for y in range(size):
            for x in range(size):
                tap, window = kernel[y, x], padded[y * stride + x :]
                for position in range(len(total)):
                    total[position] += tap * window[position]
        for y in range(height):
            row = total[y * stride :]
            for x in range(width):
                filtered[image, y, x] = row[x]
    return filtered


@compiled
def split_by_sign(times: Integers, filtered: Integers) -> Integers:
    """Rows twice as long, with each pixel's time in its ON or its OFF channel."""
    split, flat = np.full(2 * times.size, SILENT, np.int16), times.ravel()
    for pixel, value in enumerate(filtered.ravel()):
        split[2 * pixel + int(value < 0)] = flat[pixel]
    return split.reshape(times.shape[0], times.shape[1], -1)
