"""Layers that scan while they add, and edit two banks at once, must equal the golden model too."""

import numpy as np
import pytest

from snnhw.fpga.boards import BOARDS
from snnhw.fpga.fit import choose_mapping
from snnhw.ir.graph import lower
from snnhw.ir.mapping import Datapath
from tests.support import (
    REWARD_LAYER,
    fresh_model,
    layered_network,
    lockstep,
    noisy_images,
    small_network,
    stdp_layer,
)

REFIRES = stdp_layer(refractory=0, inhibition={"winners": 2})
CASES = {
    "one neuron in the last word": (small_network(), 3, False),
    "no leak and one step": (small_network(leak=0, encoder={"steps": 1}), 2, False),
    "a leak of several terms, and empty steps": (
        small_network(3, 3, leak=0.3, encoder={"steps": 12}), 5, False,
    ),
    "banks of four lanes": (small_network(3, 4, weight_bits=4, neurons=17), 16, True),
    "offsets and learned labels": (layered_network(stdp_layer(homeostasis={})), 2, False),
    "a hidden layer": (layered_network(stdp_layer(), REWARD_LAYER), (2, 2), False),
    "inputs that repeat": (layered_network(REFIRES, REWARD_LAYER), (2, 2), False),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_learning_equals_the_golden_model(case):
    network, lanes, spram = CASES[case]
    images, labels = noisy_images(network, 20)
    images[5], images[6] = 0, 255
    result = lockstep(fresh_model(network), images, labels, lanes=lanes, spram=spram, overlap=True)
    assert (result.mismatch, result.weights_changed > 0) == (None, True)


def test_four_banks_learn_the_same_in_fewer_cycles():
    network = small_network(8, 8, neurons=40)
    model = fresh_model(network, np.random.RandomState(0).randint(-20, 60, (40, 64)))
    model.state["layer0.unused"][:] += 36
    data = noisy_images(network, 6)
    plain, overlapped = (
        lockstep(model, *data, lanes=8, spram=True, overlap=overlap) for overlap in (False, True)
    )
    assert (plain.mismatch, overlapped.mismatch) == (None, None)
    assert overlapped.cycles_per_image < 0.9 * plain.cycles_per_image


def test_a_board_with_logic_to_spare_overlaps():
    mapping = choose_mapping(lower(small_network(neurons=40)), BOARDS["icebreaker"])
    assert mapping.layers == (Datapath(8, spram=True, overlap=True),)
