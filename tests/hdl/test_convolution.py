"""Convolutions of awkward shapes: the gateware equals the golden model, or they are refused."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import snnhw
from snnhw.hdl.conv import patches
from snnhw.hdl.conv.pool import Pool
from tests.strategies import convolutional_networks
from tests.support import (
    REWARD_LAYER,
    conv_layer,
    excitable_model,
    fresh_model,
    layered_network,
    lockstep,
    noisy_images,
    plant,
    stdp_layer,
)

SHAPES = {
    "kernel 1": {"kernel": 1, "threshold": 0.3, "pool": 2},
    "stride past the kernel": {"kernel": 2, "stride": 3},
    "pool 1": {"kernel": 3},
    "a pool that leaves a rest": {"kernel": 2, "pool": 2},
    "pools that overlap": {"kernel": 1, "threshold": 0.3, "pool": 3, "pool_stride": 1},
    "a pool past the map": {"kernel": 3, "pool": 9},
    "one feature": {"kernel": 3, "neurons": 1},
    "features that lanes leave a rest of": {"kernel": 3, "neurons": 5, "min_spikes": 6},
    "the most padding": {"kernel": 3, "padding": 2, "stride": 2, "pool": 3},
    "one patch": {"kernel": 4, "stride": 2},
}


def network_of(*convolutions, **options):
    return layered_network(
        *convolutions, REWARD_LAYER, **{"steps": 3, "polarity": "on-off"} | options
    )


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_shapes_on_images_that_are_not_square(shape):
    network = network_of(conv_layer(**shape))
    images, labels = noisy_images(network, 4)
    result = lockstep(fresh_model(network), images, labels, lanes=min(shape.get("neurons", 2), 2))
    assert (result.mismatch, result.images) == (None, 4)
    with snnhw.open_backend("golden", fresh_model(network)) as golden:
        assert all(len(layer.writes) for layer in golden.trace(images, labels).layers)


@settings(max_examples=12)
@given(convolutional_networks(), st.integers(1, 3), st.booleans())
def test_random_convolutions(network, lanes, spram):
    result = lockstep(excitable_model(network), *noisy_images(network, 2), lanes=lanes, spram=spram)
    assert (result.mismatch, result.images) == (None, 2)


@pytest.mark.parametrize("stall", [0, 0.9])
def test_two_convolutions_that_learn_in_turn_over_many_images(stall):
    first = conv_layer(4, {"dropout": 0.5}, kernel=3, padding=1, pool=2) | {"homeostasis": {}}
    second = conv_layer(3, kernel=2, padding=1, min_spikes=2) | {"inhibition": {"winners": 2}}
    stages = [{"layers": [n]} for n in range(3)]
    network = network_of(first, second, height=7, width=6, stages=stages)
    images, labels = noisy_images(network, 600)
    images[::50], images[1::50] = 0, 255
    result = lockstep(fresh_model(network), images, labels, sim="cxxrtl", stall=stall)
    assert (result.mismatch, result.images) == (None, 600)
    assert result.weights_changed > 200


def test_a_mismatch_in_a_convolution_names_the_layer_after_it_or_the_patch(monkeypatch):
    network = network_of(conv_layer(kernel=2, pool=2))
    model, data = fresh_model(network), noisy_images(network, 4)
    with monkeypatch.context() as patch:
        plant(patch, Pool, "elaborate", "self.i.p.step < read.data", "1")
        assert lockstep(model, *data).mismatch.layer == 1
    plant(monkeypatch, patches, "plan_walk", "(1, 0, line)", "(1, 0, line + 1)")
    assert re.match(
        r"image 0, layer 0, patch \d+, step \d, neuron", str(lockstep(model, *data).mismatch)
    )


def test_each_stage_changes_only_its_own_layers():
    def trained(*stages, epochs):
        network = network_of(conv_layer(kernel=3), stages=stages).with_training(epochs=epochs)
        split = snnhw.Split(*noisy_images(network, 30))
        return snnhw.train(network, snnhw.Dataset(split, split)).model.state

    stages = {"layers": [0], "images": 45}, {"layers": [1]}
    short, long = trained(*stages, epochs=1), trained(*stages, epochs=3)
    np.testing.assert_equal(short["layer0.weights"], long["layer0.weights"])
    assert (short["layer1.weights"] != long["layer1.weights"]).any()
    fewer = trained(stages[0] | {"images": 44}, stages[1], epochs=1)
    assert (short["layer0.weights"] != fewer["layer0.weights"]).any()
    assert short["learners"].item() == 0b10


def test_verify_is_not_limited_to_the_first_stages_images():
    network = network_of(
        conv_layer(kernel=4), stages=[{"layers": [0], "images": 1}, {"layers": [1]}]
    )
    split = snnhw.Split(*noisy_images(network, 4))
    result = snnhw.verify(
        network, snnhw.Dataset(split, split), sim="amaranth", learn=True, images=4
    )
    assert (result.mismatch, result.images) == (None, 4)


@pytest.mark.parametrize(
    ("layers", "options", "cause"),
    [
        ([conv_layer(kernel=5)], {}, "kernel is 5, which is more than its padded input of 4x5"),
        ([conv_layer(kernel=2, padding=2)], {}, "padding must be less than kernel, 2, not 2"),
        ([conv_layer(kernel=2, min_spikes=5)], {}, "min_spikes must be at most 4"),
        ([conv_layer(kernel=2, pool=2, pool_stride=3)], {}, "pool_stride must be at most pool, 2"),
        ([conv_layer(4096, kernel=1)], {}, "81,920 outputs, and the limit is 32,768"),
        ([conv_layer(kernel=2) | {"refractory": 1}], {}, "refractory must be unset"),
        ([stdp_layer(), conv_layer(kernel=1)], {}, "needs a map as its input"),
        ([conv_layer(kernel=2)], {"coding": "periodic"}, 'encoder.coding must be "single"'),
        ([conv_layer(kernel=2)], {"floor": -0.5}, 'floor must be at least 0 with "on-off"'),
        ([conv_layer(kernel=2)], {"stages": [{"layers": [1]}]}, "can learn, [0, 1], not [1]"),
    ],
)
def test_what_cannot_be_built_is_refused_with_the_cause(layers, options, cause):
    with pytest.raises(snnhw.InputError, match=re.escape(cause)):
        fresh_model(network_of(*layers, **options))


def test_several_winners_among_one_bit_kernels_go_a_patch_at_a_time():
    layer = conv_layer(kernel=2, pool=2, pool_stride=1, threshold=0.3)
    layer |= {"read_bits": 1, "weight_min": 0, "inhibition": {"winners": 2}}
    model = fresh_model(network := network_of(layer, steps=1))
    result = lockstep(model, *noisy_images(network, 3))
    assert (model.graph.layers[0].binary, result.mismatch, result.images) == (False, None, 3)


def test_a_convolution_cannot_decide_the_class():
    with pytest.raises(snnhw.InputError, match="is in the last layer: add a layer after it"):
        layered_network(conv_layer(kernel=2))
