"""The encoder for event cameras: the models against plain NumPy, and the gateware against them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from snnhw.hdl.encode.events.neighbours import Neighbours
from snnhw.ir.adaptation import adapted, within_limits
from snnhw.ir.graph import lower
from snnhw.ir.rules.count_reward import COUNT_MAX
from snnhw.model.floating.backend import FloatBackend
from snnhw.model.golden.backend import GoldenBackend
from snnhw.spec.description import load_network
from snnhw.spec.network import Network, Shape
from snnhw.spec.schema import DescriptionError, from_table
from tests.support import fresh_model, lockstep, plant

DURATION = 1200  # Microseconds.


def event_network(height=6, width=7, neurons=4, count_unit=1, **encoder):
    keys = {"pools": 2, "reach": 1, "slices": 6, "bins": 2, "duration": DURATION / 1e6} | encoder
    rule = {"rule": "count-reward", "a_plus": 0.2, "margin": 0.5, "count_unit": count_unit}
    return from_table(
        [Network],
        {
            "input": {"height": height, "width": width, "classes": 2},
            "encoder": {"rule": "events"} | keys,
            "layers": [{"neurons": neurons, "threshold": {"rule": "off"}, "plasticity": rule}],
        },
    )


@st.composite
def event_networks(draw, pools):
    side, slices = st.integers(1, 12) | st.sampled_from([34, 720, 2048]), draw(st.integers(1, 16))
    return event_network(
        draw(side),
        draw(side),
        neurons=draw(st.integers(2, 6)),
        count_unit=draw(st.sampled_from([1, 4])),
        resolution=draw(st.integers(3, 9)),
        pools=draw(st.integers(1, pools)),
        reach=draw(st.sampled_from([1, 2, 0, 3])),
        slices=slices,
        bins=draw(st.integers(1, min(slices, 3))),
    )


def ragged(recordings):
    return np.fromiter((np.array(events, np.int32) for events in recordings), object)


def recordings(network, count, most, beside=1):
    """Some events lie beside the sensor, and some come after the last slice."""
    random, (height, width, classes) = np.random.RandomState(0), network.shape
    ends = min(width + beside, 2048), min(height + beside, 2048), 2, DURATION * 5 // 4
    made = [random.randint(ends, size=(random.randint(most // 2, most), 4)) for _ in range(count)]
    for events in made:
        events[:, 3].sort()
    return ragged(made), random.randint(classes, size=count).astype(np.uint8)


def plain_sources(network, events):
    """Compares every event with every earlier one, where the encoder keeps a map."""
    keys, (height, width, _) = network.encoder, network.shape
    side = next(2**n for n in range(12) if np.ceil(max(height, width) / 2**n) <= keys.resolution)
    cells = np.ceil(np.array([height, width]) / side).astype(int)
    grid = np.maximum(np.floor(cells * min(keys.pools, max(cells)) / max(cells) + 0.5), 1)
    rows, columns = grid.astype(int)

    x, y, polarity, time = events[(events[:, 0] < width) & (events[:, 1] < height)].T
    x, y = x // side, y // side
    now = np.minimum(time // -(-DURATION // keys.slices), keys.slices - 1)
    place = now * keys.bins // keys.slices, y * rows // cells[0], x * columns // cells[1], polarity
    source = np.ravel_multi_index(place, (keys.bins, rows, columns, 2))
    recent = np.tri(len(x), k=-1, dtype=bool) & (polarity == polarity[:, None])
    recent &= now >= now[:, None] - 1
    for down, right in keys.reach * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)]):
        there = (y == y[:, None] + down) & (x == x[:, None] + right)
        source = 2 * source + (recent & there).any(axis=1) if keys.reach else source
    return np.sort(source)


@settings(max_examples=40)
@given(event_networks(pools=10))
def test_both_models_equal_plain_numpy(network):
    samples, _ = recordings(network, 4, most=300)
    expected = np.concatenate([plain_sources(network, events) for events in samples])
    for backend in (GoldenBackend, FloatBackend):
        assert backend(lower(network)).encode(samples).rows()[:, 2].tolist() == expected.tolist()


def test_sources_worked_out_by_hand():
    # Slices last 200. The second event sees the first, up and to its left, and the third has the
    # other polarity. The fourth sees the second, and the fifth comes a slice too late for it.
    events = [(2, 2, 1, 0), (3, 3, 1, 200), (4, 4, 0, 200), (4, 2, 1, 599), (4, 2, 1, 600)]
    sources = GoldenBackend(lower(event_network())).encode(ragged([events])).rows()[:, 2]
    assert list(sources) == [16, 32 + 16 + 0b0100, 2 * 32 + 16 + 0b0001, 3 * 32, 5 * 32 + 16]


def test_the_slices_are_fitted_to_most_recordings_unless_the_duration_is_given():
    samples = ragged([[(0, 0, 0, 0), (0, 0, 0, end)] for end in [599_999] * 10 + [16_000_000]])
    fitted = GoldenBackend(lower(event_network(duration=None))).encoder.fit(samples)
    assert fitted["encoder.slice_high"] << 16 | fitted["encoder.slice_low"] == 100_000
    assert GoldenBackend(lower(event_network())).encoder.fit(samples) == {}


def test_a_bin_needs_a_slice():
    with pytest.raises(DescriptionError, match="bins must be at most slices, 6, not 7"):
        event_network(bins=7)


@pytest.mark.parametrize(
    ("shape", "cells", "grid"),
    [
        (Shape(34, 34, 10), (34, 34), (5, 5)),
        (Shape(128, 128, 11), (32, 32), (5, 5)),
        (Shape(180, 240, 101), (23, 30), (2, 3)),
        (Shape(720, 1280, 2), (23, 40), (4, 7)),
    ],
)
def test_the_preset_adapts_to_the_sensor(shape, cells, grid):
    preset = load_network("events")
    network = adapted(preset, shape, 1000)
    assert within_limits(network, preset.adapt)
    assert (lower(network).encoder.cells, lower(network).encoder.grid) == (cells, grid)


@settings(max_examples=5)
@given(event_networks(pools=2), st.sampled_from([0, 0.4]), st.integers(1, 4))
def test_random_descriptions_in_lockstep(network, stall, lanes):
    samples, labels = recordings(network, 5, most=60)
    assert (
        lockstep(fresh_model(network), samples, labels, stall=stall, lanes=lanes).mismatch is None
    )


@pytest.mark.parametrize("reach", [0, 1])
def test_learning_and_the_estimate_of_cycles(reach):
    network = event_network(reach=reach, pools=1, bins=1, slices=3)
    result = lockstep(fresh_model(network), *recordings(network, 20, 60, beside=0))
    assert result.mismatch is None
    assert result.weights_changed


def awkward_recordings():
    zigzag = [(2 + step % 2, 2 + step % 2, 1, step) for step in range(12)]
    return ragged(
        [
            zigzag,  # Each event is the neighbour of the one before.
            [(3, 3, 1, 0)],  # Nothing may be left of that recording.
            [(2047, 2047, 1, 0), (7, 0, 0, 0), (8 + 2, 2, 1, 0), (3, 3, 1, 0), (1, 1, 1, 0)],
            [(0, 6, 0, 5)],  # It makes no spike at all.
            [(6, 2, 0, 0), (0, 2, 0, 0), (0, 4, 0, 0), (6, 3, 0, 0), (6, 5, 0, 0), (0, 0, 0, 0)],
            [(2, 2, 0, 199), (3, 3, 0, 200), (2, 2, 0, 2**24 - 1), (3, 3, 0, 2**24 - 1)],
            [(2, 2, 0, 900), (3, 3, 0, 10)],  # Time runs backwards.
            [(1, 1, 1, 7)] * 30,
        ]
    ), np.arange(8, dtype=np.uint8) % 2


@pytest.mark.parametrize(("neurons", "stall"), [(2, 0), (6, 0.5)])
def test_awkward_recordings(neurons, stall):
    # With more than four neurons in one lane, the layer holds the encoder up.
    model = fresh_model(event_network(neurons=neurons, pools=1))
    assert lockstep(model, *awkward_recordings(), lanes=1, stall=stall).mismatch is None


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("turn[2] & event.inside", "turn[2]"), ("Mux(wiping, 0, event.slice)", "event.slice")],
)
def test_the_awkward_recordings_find_planted_faults(monkeypatch, right, wrong):
    plant(monkeypatch, Neighbours, "elaborate", right, wrong)
    assert lockstep(
        fresh_model(event_network(neurons=2, pools=1)), awkward_recordings()[0]
    ).mismatch


def test_long_slices_and_counts_that_saturate():
    network = event_network(neurons=2, count_unit=2048, pools=1, slices=2, duration=16.7)
    hot_pixel = [(1, 1, 1, 8_349_999)] * (COUNT_MAX + 300) + [(1, 1, 1, 8_350_000)]
    samples, labels = ragged([hot_pixel]), np.zeros(1, np.uint8)
    result = lockstep(fresh_model(network), samples, labels)
    assert result.mismatch is None
    assert result.weights_changed
