"""The float and the golden retina, against whole kernels laid over the image by SciPy."""

import numpy as np
import pytest
from scipy import ndimage, signal

from snnhw.data.images.pictures import read_grey
from snnhw.data.images.scenes import PHOTOGRAPH
from snnhw.flows.backends import SOFTWARE
from snnhw.ir.encoders.retina import LINE_SHIFT, SUM_SHIFT, TAP_UNIT, taps
from snnhw.ir.graph import lower
from snnhw.model.floating import retina as floating
from snnhw.model.golden import retina as golden
from snnhw.model.golden.backend import GoldenBackend
from snnhw.model.golden.encoders import golden_retina
from snnhw.model.spikes import SILENT
from snnhw.spec.retina import count_positions
from tests.support import retina_network

IMAGE = read_grey(PHOTOGRAPH)[40:77, 90:140]


def plain_responses(image, scales):
    responses = []
    for scale in range(scales):
        offsets = np.arange(6 * 2**scale - 1) - (3 * 2**scale - 1)
        squares = offsets[:, None] ** 2 + offsets**2
        centre, surround = (
            np.exp(-squares / (2 * (factor * 2**scale) ** 2)) for factor in (0.5, 1.5)
        )
        kernel = centre / centre.sum() - surround / surround.sum()
        full = signal.fftconvolve(image / 255, kernel / np.linalg.norm(kernel), "same")
        responses.append(full[:: 2**scale, :: 2**scale].ravel())
    return np.concatenate(responses)


def test_the_float_responses():
    images = np.stack([IMAGE, IMAGE[::-1]])
    expected = [plain_responses(image, 8) for image in images]
    np.testing.assert_allclose(floating.responses(images, 8), expected, atol=1e-12)


def test_the_golden_responses_are_within_a_grey_level_or_a_hundredth():
    unit = 255 * TAP_UNIT**2 / 2 ** (LINE_SHIFT + SUM_SHIFT)
    found = golden.responses(IMAGE[None], 8)[0] / unit
    np.testing.assert_allclose(found, plain_responses(IMAGE, 8), atol=1 / 255, rtol=0.01)


def test_the_golden_responses_bit_for_bit():
    def blurred(bell, stride):
        line = ndimage.correlate1d(IMAGE.astype(int), bell, axis=0, mode="constant") >> 7
        return (ndimage.correlate1d(line, bell, axis=1, mode="constant") >> 10)[::stride, ::stride]

    expected = [
        blurred(taps(scale)[0], 2**scale) - blurred(taps(scale)[1], 2**scale) for scale in range(8)
    ]
    np.testing.assert_equal(golden.responses(IMAGE[None], 8)[0], np.concatenate(expected, None))


def test_superposing_is_the_transpose_of_responding():
    bank, random = floating.filter_bank(9, 14, 4), np.random.RandomState(0)
    image, amounts = random.randn(9, 14), random.randn(bank.positions)
    expected = bank.respond(image[None])[0] @ amounts
    assert np.vdot(image, bank.superpose(amounts)) == pytest.approx(expected)


def test_the_paper_size_has_87_380_positions():
    assert count_positions(256, 256, 8) == 87_380


@pytest.mark.parametrize("scale", range(8))
def test_taps_have_ten_bits_and_equal_sums(scale):
    centre, surround = taps(scale)
    assert sum(centre) == sum(surround)
    assert 0 <= min(centre + surround) <= max(centre + surround) < 1024


def test_float_cells_fire_by_falling_magnitude_and_equals_in_order():
    responses = np.array([[0.5, -2, 0, 2, 1e-12, -0.7]])
    assert floating.rank(responses, 9).tolist() == [[3, 6, 11, 0, SILENT, SILENT]]
    assert floating.rank(responses, 1).tolist() == [[3]]


def test_golden_cells_fire_by_falling_key_and_equals_from_the_last():
    responses = np.array([[63, -64, 0, 65, 1, 66, -4000, 4031]], np.int32)
    assert golden.rank(responses, 9).tolist() == [[14, 13, 10, 6, 3, 0, 8, SILENT]]
    assert golden.rank(responses, 2).tolist() == [[14, 13]]


def test_keys_rise_without_gaps_and_stay_below_their_limit():
    retina = lower(retina_network(8, 8)).lone_retina
    keys = [golden.sort_key(response) for response in range(5000)]
    assert set(np.diff(keys)) == {0, 1}
    assert golden.sort_key(retina.response_limit) < retina.keys


@pytest.mark.parametrize("backend", ["golden", "float"])
def test_only_cells_that_see_the_border_of_an_even_image_fire(backend):
    retina = SOFTWARE[backend].encoders["retina"](lower(retina_network(9, 9, scales=1)).lone_retina)
    grey, black = retina.rank(np.array([np.full((9, 9), 77), np.zeros((9, 9))], np.uint8))
    inner = np.pad(np.ones((5, 5)), 2)
    assert sorted(grey) == (2 * np.flatnonzero(inner == 0)).tolist()
    assert not len(black)


def test_a_layer_gets_the_first_spikes_spread_over_the_steps():
    images = np.stack([IMAGE, 0 * IMAGE, IMAGE[::-1]])
    alone = golden_retina(lower(retina_network(37, 50, scales=3)).lone_retina).rank(images)
    network = retina_network(37, 50, {}, scales=3, spikes=10, steps=4)
    expected = [(n, rank // 3, alone[n][rank]) for n in (0, 2) for rank in range(10)]
    np.testing.assert_equal(GoldenBackend(lower(network)).encode(images).rows(), expected)
