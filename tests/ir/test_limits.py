"""What is too large is refused before the long work, and still opens."""

import numpy as np
import pytest

import snnhw
from snnhw.flows.estimation import estimate_size
from snnhw.fpga.boards import BOARDS
from tests.support import noisy_images, small_network

WIDE = small_network(128, 128, neurons=300)
HUGE = small_network(128, 128, neurons=4096, encoder={"polarity": "on-off"})
SPLIT = snnhw.Split(noisy_images(WIDE, 6)[0], np.arange(6) % 3)


def test_gateware_past_its_limit_is_refused():
    message = "39,321,600 bits of weights, and the limit .* is 16,777,216.* 300 x 16,384"
    with pytest.raises(snnhw.InputError, match=message):
        snnhw.verify(WIDE, snnhw.Dataset(SPLIT, SPLIT))
    with pytest.raises(snnhw.InputError, match=message):
        snnhw.export(WIDE, "out")


def test_a_new_model_past_its_limit_is_refused_but_can_be_estimated():
    with pytest.raises(snnhw.InputError, match=r"134,217,728 weights, .* is 67,108,864"):
        snnhw.train(HUGE, snnhw.Dataset(SPLIT, SPLIT))
    assert not estimate_size(HUGE, BOARDS["ulx3s-85f"]).fits
