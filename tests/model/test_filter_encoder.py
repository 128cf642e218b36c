"""The image encoder's fast arithmetic against the plain formulas."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import correlate

from snnhw.ir.graph import lower
from snnhw.model.encoders.filter import TimeCoder, filter_images
from snnhw.model.golden.encoders.filter import firing_times
from snnhw.model.spikes import SILENT
from tests.support import small_network


@pytest.mark.parametrize("corner", [1, 2])  # Sums that just fit into 16 bits, and just don't.
@pytest.mark.parametrize("sign", [1, -1])
def test_the_filter_never_wraps(corner, sign):
    kernel = sign * np.array([[corner, 0, 0], [0, 127, 0], [0, 0, -1]])
    images = 255 * np.random.RandomState(0).randint(2, size=(4, 5, 7))
    expected = correlate(images, kernel[None], mode="constant")
    assert abs(expected).max() == 255 * (127 + corner)
    np.testing.assert_equal(filter_images(images, tuple(map(tuple, kernel))), expected)


@pytest.mark.parametrize("floor", [-1, 0, 0.1875, 0.99])
def test_firing_times_equal_the_division_at_every_edge_of_a_step(floor):
    encoder = lower(small_network(encoder={"floor": floor})).encoder
    largest = 49 * 127 * 255
    peaks = np.r_[1:40, np.random.RandomState(0).randint(largest, size=60), largest][:, None]
    spans = peaks - (peaks * int(encoder.floor) >> 8)
    for spread in (1, 7, 198, 256):
        edges = peaks - np.arange(spread + 1) * spans // spread
        values = np.stack([edges, edges - 1, np.minimum(edges + 1, peaks)], axis=1)
        drops, span = peaks[..., None] - values, spans[..., None]
        times = firing_times(replace(encoder, spread=spread), values.astype(np.int32))
        np.testing.assert_equal(times, np.where(drops < span, drops * spread // span, SILENT))


@pytest.mark.parametrize("steps", [1, 3])
def test_on_and_off_spikes_are_listed_by_step_and_then_from_the_highest_source(steps):
    encoder = lower(small_network(encoder={"polarity": "on-off", "steps": steps})).encoder
    images = np.random.RandomState(0).randint(256, size=(4, 5, 6)).astype(np.uint8)
    images[1] = 0
    filtered = correlate(images.astype(np.int16), [encoder.kernel], mode="constant")
    times = firing_times(encoder, abs(filtered)).reshape(4, -1)
    image, pixel = np.nonzero(times != SILENT)
    step, source = times[image, pixel], 2 * pixel + (filtered.reshape(4, -1)[image, pixel] < 0)
    expected = np.column_stack([image, step, source])[np.lexsort((-source, step, image))]
    coder = TimeCoder(encoder, firing_times)
    trains = coder.play(coder.code(images, {}), np.arange(4), np.zeros(4, bool), {})
    np.testing.assert_equal(trains.rows(), expected)
