"""The code, the table, the decoders and Q, against plain restatements of them."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import skimage

import snnhw
from snnhw.data.images.pictures import read_grey
from snnhw.data.images.scenes import PHOTOGRAPH
from snnhw.model.archive import pack
from snnhw.model.floating.retina import filter_bank, responses
from snnhw.model.recovery import code, table
from snnhw.model.recovery.curve import recovery_curve
from snnhw.model.recovery.focal import fire_with_correction
from snnhw.model.recovery.quality import Edges

ASTRONAUT = read_grey(PHOTOGRAPH)
PATCH = ASTRONAUT[50:63, 100:118]


def kernels(scales):
    """A row for each position, with its kernel as far as it lies on the patch."""
    pixels = np.eye(PATCH.size).reshape(-1, *PATCH.shape)
    return filter_bank(*PATCH.shape, scales).respond(pixels).T


def plain_q(original, image):
    def edges(picture):
        padded = np.pad(0.5 + 0.16 * (picture - picture.mean()) / picture.std(), 1)
        sobel = np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]])
        for y, x in np.ndindex(picture.shape):
            gx, gy = ((padded[y : y + 3, x : x + 3] * kernel).sum() for kernel in (sobel, sobel.T))
            yield abs(gx) + abs(gy), math.atan(gx / gy)

    def f(x, d, s):
        return (1 + math.exp(-d * (1 - s))) / (1 + math.exp(-d * (x - s)))

    total = weights = 0
    for (g, angle), (h, other) in zip(edges(original), edges(image), strict=True):
        alignment = abs(abs(angle - other) - math.pi / 2) / (math.pi / 2)
        q = math.sqrt(f(min(g, h) / max(g, h), 11, 0.7) * f(alignment, 24, 0.8))
        total, weights = total + q * g * (g >= 0.2), weights + g * (g >= 0.2)
    return total / weights


def test_q_pixel_by_pixel():
    random = np.random.RandomState(0)
    original, image = (PATCH + gain * random.randn(*PATCH.shape) for gain in (0.1, 9))
    q = snnhw.edge_preservation(original, image)
    assert 0.3 < q < 0.9
    assert q == pytest.approx(plain_q(original, image))


def test_q_is_1_for_the_same_image_at_any_contrast_and_near_0_for_a_flat_one():
    assert snnhw.edge_preservation(PATCH, PATCH) == pytest.approx(1, abs=1e-12)
    assert snnhw.edge_preservation(PATCH, PATCH / 9 - 4) == pytest.approx(1)
    assert Edges(PATCH, mirrored=True).preserved_in(0 * PATCH) < 0.03


@pytest.mark.parametrize(
    ("original", "image", "message"),
    [
        (0 * PATCH + 0.1, PATCH, "the original has no edges"),
        (PATCH, PATCH.T, "these are 18 by 13 and 13 by 18"),
        (PATCH, PATCH * np.nan, "finite numbers"),
        (PATCH[None], PATCH[None], "grey images"),
    ],
)
def test_where_q_is_undefined(original, image, message):
    with pytest.raises(snnhw.InputError, match=message):
        snnhw.edge_preservation(original, image)


def test_focal_fires_as_a_search_through_all_inner_products_does():
    bank = kernels(4)
    values, overlaps = bank @ PATCH.ravel() / 255, bank @ bank.T
    cells, magnitudes = fire_with_correction(filter_bank(*PATCH.shape, 4), values)
    waiting = np.ones(len(values), bool)
    assert len(cells) == len(values)
    for cell, magnitude in zip(cells, magnitudes, strict=True):
        position = np.argmax(abs(values) * waiting)
        assert cell == 2 * position + (values[position] < 0)
        assert magnitude == pytest.approx(abs(values[position]))
        waiting[position], values = False, values - values[position] * overlaps[position]


def test_decoding_sums_the_kernels_and_least_squares_comes_nearer(monkeypatch):
    ranks = snnhw.fit_table([PATCH.T], scales=3)
    spikes, bank = snnhw.encode_image(PATCH, scales=3).first(90), kernels(3)
    amounts = np.zeros(len(bank))
    for cell, value in zip(spikes.cells, ranks.for_positions(len(bank)), strict=False):
        amounts[cell // 2] = -value if cell % 2 else value
    np.testing.assert_allclose(snnhw.reconstruct(spikes, ranks).ravel(), amounts @ bank, atol=1e-9)
    monkeypatch.setattr("snnhw.model.recovery.decoding.LSQR_ITERATIONS", 500)
    best = np.linalg.lstsq(bank, amounts)[0]
    found = snnhw.reconstruct(spikes, ranks, least_squares=True).ravel()
    np.testing.assert_allclose(found, best, atol=0.01)


def test_the_table_is_the_mean_magnitude_at_each_rank():
    images = np.stack([ASTRONAUT[:64, :90], ASTRONAUT[100:164, 90:180]])
    mean = np.sort(abs(responses(images, 8)))[:, ::-1].mean(axis=0)
    found = snnhw.fit_table(images).for_positions(len(mean))
    np.testing.assert_allclose(found, 100 * mean / mean[0], rtol=0.02, atol=0.001)


def test_a_power_law_is_recovered_and_another_size_matches_by_share():
    ranks = np.arange(1.0, 3001)
    law = snnhw.RankTable(ranks, 70 * ranks**-0.8)
    assert law.power_law == pytest.approx((70, 0.8))
    np.testing.assert_allclose(law.for_positions(1000), law.values[1::3])


def test_the_share_for_90_is_where_the_curve_first_gets_there():
    class Rising:
        def preserved_in(self, spikes):
            return min(spikes / 2000, 0.8)

    spikes = snnhw.RankCode(100, 100, 1, np.arange(9000))
    curve = recovery_curve(Rising(), spikes, lambda code: len(code.cells))
    assert (max(curve.q), curve.q_final, curve.q[0.1]) == (0.9, 0.8, 0.5)
    assert curve.share_for_90 == pytest.approx(0.144, abs=0.001)


def test_the_papers_results_hold_for_a_photograph_that_the_shipped_tables_never_saw():
    image = skimage.data.stereo_motorcycle()[0][:, 120:620, 1]
    image = np.rint(255 * skimage.transform.resize(image, (256, 256))).astype(np.uint8)
    edges, spikes = Edges(image), snnhw.encode_image(image)

    def q(spikes, **options):
        return edges.preserved_in(snnhw.reconstruct(spikes, **options))

    assert 0.6 < table.shipped_table(False).power_law.exponent < 0.7
    assert q(spikes, least_squares=True) > q(spikes) > 0.75
    assert q(snnhw.encode_image(image, fixed=True)) == pytest.approx(q(spikes), abs=0.005)
    focal = snnhw.encode_image(image, corrected=True)
    assert q(focal.at_share(0.1)) > q(spikes.at_share(0.1)) + 0.1


def test_codes_and_tables_come_back_from_their_files():
    spikes = snnhw.encode_image(PATCH, corrected=True)
    ranks = snnhw.fit_table([PATCH], corrected=True)
    np.testing.assert_equal(vars(snnhw.load_code(spikes.save("code.npz"))), vars(spikes))
    np.testing.assert_equal(vars(snnhw.load_table(ranks.save("table.npz"))), vars(ranks))
    with pytest.raises(snnhw.InputError, match="not that of an snnhw spike code"):
        snnhw.load_code("table.npz")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cells": np.array([4, 5])}, "fires twice"),
        ({"cells": np.array([12])}, "cells outside 0 to 11"),
        ({"cells": np.array([[1]])}, "not a list"),
        ({"scales": 9}, "no sound height"),
        ({"height": 10**9}, "the limit is 4096 on a side"),
    ],
)
def test_an_unsound_code_is_refused(change, message):
    with pytest.raises(snnhw.InputError, match=message):
        code.load_code(replace(snnhw.RankCode(2, 3, 1, np.arange(1)), **change).save("code.npz"))


@pytest.mark.parametrize(
    ("ranks", "values"),
    [([], []), ([1, 2], [1]), ([2, 1], [1, 1]), ([1, 1e12], [1, 1]), ([1, 2], [1, np.nan])],
)
def test_an_unsound_table_is_refused(ranks, values):
    arrays = {"ranks": np.array(ranks), "values": np.array(values)}
    Path("table.npz").write_bytes(pack(table.FORM, {}, arrays))
    with pytest.raises(snnhw.InputError, match="can't use the rank table"):
        snnhw.load_table("table.npz")
