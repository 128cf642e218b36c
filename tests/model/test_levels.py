"""The models' level coder against plain NumPy, and the edges that it fits."""

import numpy as np
import pytest
from hypothesis import given, settings

import snnhw
from snnhw.ir.encoders.levels import EDGES, LevelEncoder, change_tap
from snnhw.ir.graph import lower
from snnhw.model.encoders.levels import LevelCoder, quantile_edges
from tests.readings import feature_network, level_cases, noisy_readings, signal_network


def plain_histogram(encoder, state, sample):
    histogram = np.zeros((encoder.bins, encoder.channels, encoder.cells), int)
    values = sample.ravel().astype(int)
    for at in range(len(values)):
        row, channel = divmod(at, encoder.channels)
        edges, first = iter(state[EDGES].reshape(encoder.channels, -1)[channel]), 0
        padded = np.r_[values[at::-1], np.zeros(1000, int)]
        for tap in encoder.taps:
            levels = [
                sum(
                    padded[near] - padded[-1 if far is None else far] > next(edges)
                    for _ in range(n - 1)
                )
                for near, far, n in tap.differences
            ]
            cell = np.ravel_multi_index(levels, [n for *_, n in tap.differences], order="F")
            cells = histogram[row * encoder.bins // encoder.rows, channel, first:]
            cells[cell : cell + tap.spread] += at >= tap.reach
            first += tap.cells
    return histogram.ravel()


@settings(max_examples=40)
@given(level_cases())
def test_any_taps_give_the_counts_of_plain_numpy(case):
    encoder, state, samples = case
    histograms = LevelCoder(encoder).histograms(samples, state)
    np.testing.assert_equal(histograms, [plain_histogram(encoder, state, x) for x in samples])
    assert set(histograms.sum(axis=1)) == {encoder.output.spike_limit}
    assert histograms.max() <= encoder.output.counted


def test_a_window_of_many_blocks():
    network = signal_network(100, 3, bins=7)
    encoder, (samples, _) = lower(network).encoder, noisy_readings(network, 4)
    state = (coder := LevelCoder(encoder)).fit(samples)
    wanted = plain_histogram(encoder, state, samples[3])
    np.testing.assert_equal(coder.histograms(samples, state)[3], wanted)


def test_fitted_levels_are_equally_common_in_channels_of_any_scale():
    encoder = LevelEncoder(50, 3, 16, (change_tap(0, 4), change_tap(1, 4), change_tap(6, 4)))
    samples = np.random.RandomState(0).normal([0, 900, -50], [3000, 100, 400], (40, 50, 3))
    coder, samples = LevelCoder(encoder), samples.astype(np.int16)
    counts = coder.histograms(samples, coder.fit(samples)).sum(axis=0).reshape(-1, 4)
    np.testing.assert_allclose(counts / counts.sum(axis=1, keepdims=True), 0.25, atol=0.005)


@pytest.mark.parametrize(
    ("values", "edges"),
    [
        (range(0, 80, 10), [15, 35, 55]),
        ([0] + [10] * 99, [5, 5, 5]),
        ([0] * 99 + [1], [0, 0, 0]),
        ([-3] + [-2] * 98 + [8], [-3, -3, 3]),
        ([7] * 5, [7, 7, 7]),
        ([], [0, 0, 0]),
    ],
)
def test_edges_separate_tied_values(values, edges):
    assert quantile_edges(np.array(values, np.int32), 4).tolist() == edges


def test_tails_move_the_edges_outwards():
    # The smoothsteps of 1/4 and 3/4 are 5/32 and 27/32.
    assert quantile_edges(np.arange(64), 4, tails=1).tolist() == [9, 31, 53]


def test_a_feature_fires_the_run_of_cells_that_begins_at_its_level():
    coder = LevelCoder(lower(feature_network(2, levels=4, spread=2)).encoder)
    rows = np.array([[10, 1], [20, 1], [30, 1], [40, 0]], np.int16)
    counts = coder.histograms(rows, coder.fit(rows))
    assert counts[1].tolist() == [0, 1, 1, 0, 0, 0, 0, 0, 1, 1]
    assert counts[3].tolist() == [0, 0, 0, 1, 1, 1, 1, 0, 0, 0]


def test_the_taps_of_a_short_window():
    network = signal_network(16, 2, lags=[0, 1], pair_lags=[2, 8, 16], partners=3, partner_lag=3)
    places = [
        [difference[:2] for difference in tap.differences] for tap in lower(network).encoder.taps
    ]
    assert places == [[(0, None)], [(0, 2)], [(0, 4), (4, 8)], [(0, 8), (8, 16)], [(0, 6), (1, 7)]]


def accuracy(preset, samples, labels, learned):
    """Of a preset as it adapts to the first `learned` samples, on the others."""
    np.savez(
        "data.npz",
        x_train=samples[:learned], y_train=labels[:learned],
        x_test=samples[learned:], y_test=labels[learned:],
    )  # fmt: skip
    return snnhw.train(preset, "data.npz").accuracy


@pytest.mark.parametrize(("length", "channels"), [(16, 16), (128, 2), (3000, 2)])
def test_a_few_dozen_windows_teach_quiet_from_loud_noise_beside_a_dead_channel(length, channels):
    labels = np.arange(130) % 2
    noise = np.random.RandomState(0).normal(size=(130, length, channels))
    windows = noise * (1 + 2 * labels)[:, None, None]
    windows[..., 0] = 9.81
    assert accuracy("signal", windows, labels, 30) >= 0.95


def test_a_rare_flag_is_learned_beside_constant_and_tied_columns():
    random = np.random.RandomState(0)
    flag = np.arange(600) % 25 > 0
    rows = np.column_stack([flag, np.full(600, 7), random.poisson(0.1, 600), random.rand(600)])
    assert accuracy("features", rows, flag.astype(int), 400) == 1
