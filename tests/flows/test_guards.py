"""What would otherwise give a wrong result without a word."""

import io
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

import snnhw
from snnhw.flows.inputs import untrained
from snnhw.fpga.boards import BOARDS
from snnhw.fpga.fit import fitting_mapping
from snnhw.ir.graph import lower
from snnhw.ir.mapping import Datapath, map_graph
from snnhw.report.weights import weight_maps
from snnhw.spec.description import PRESETS
from tests.support import (
    REWARD_LAYER,
    conv_layer,
    fresh_model,
    layered_network,
    lockstep,
    noisy_images,
    small_network,
    stdp_layer,
)

IMAGES, LABELS = noisy_images(small_network(), 4)


def dataset_for(network):
    split = snnhw.Split(*noisy_images(network, 9))
    return snnhw.Dataset(split, split)


@pytest.mark.parametrize("backend", ["golden", "float", "rtl"])
def test_a_back_end_refuses_arrays_that_it_would_misread(backend):
    with snnhw.open_backend(backend, fresh_model(small_network())) as learner:
        for images, labels, cause in (
            (IMAGES.transpose(0, 2, 1), LABELS, r"shape \(n, 5, 6\), not \(4, 6, 5\)"),
            (IMAGES / 255, LABELS, "images must be whole numbers from 0 to 255"),
            (IMAGES, LABELS[:3], "4 images but labels of shape"),
            (IMAGES, LABELS.astype(int) - 2, "the label -2 is no class"),
        ):
            with pytest.raises(snnhw.InputError, match=cause):
                learner.learn(images, labels)
        learner.learn(IMAGES, LABELS)
        wide = learner.classify(IMAGES.astype(int))
        np.testing.assert_equal(wide.neuron, learner.classify(IMAGES).neuron)


def test_a_frozen_hidden_layer_is_not_trained_from_scratch():
    network = layered_network({"neurons": 3, "plasticity": {"rule": "off"}}, REWARD_LAYER)
    with pytest.raises(snnhw.InputError, match="no spike gets past it"):
        snnhw.train(network, dataset_for(network))


def test_epochs_that_no_stage_would_use_are_refused():
    network = layered_network(stdp_layer(), stages=[{"layers": [0], "images": 5}])
    with pytest.raises(snnhw.InputError, match="epochs has no effect"):
        snnhw.train(network, dataset_for(network), epochs=3)


def test_a_kernel_larger_than_a_declared_input_is_refused_on_reading():
    Path("net.toml").write_text(
        snnhw.describe(layered_network(conv_layer(kernel=3), REWARD_LAYER)).replace(
            "kernel = 3", "kernel = 9"
        )
    )
    with pytest.raises(snnhw.InputError, match=r"net\.toml: layers\[0\]\.convolution\.kernel is 9"):
        snnhw.load_network("net.toml")


def test_a_large_image_with_one_patch_is_not_taken_for_a_hang():
    layers = conv_layer(1, kernel=1, stride=128), REWARD_LAYER
    network = layered_network(*layers, height=64, width=64, steps=1, kernel=[[1]], jitter=0)
    assert lockstep(fresh_model(network), *noisy_images(network, 1), lanes=1).mismatch is None


def test_a_later_layer_gets_no_more_lanes_than_spram_feeds():
    layers = conv_layer(4, kernel=3, pool=4), REWARD_LAYER | {"neurons": 200}
    network = layered_network(*layers, height=28, width=28)
    assert map_graph(lower(network), 1, spram=True).layers[1] == Datapath(8, spram=True)
    assert map_graph(lower(network), (1, 3), spram=True).layers[1] == Datapath(3, spram=True)


def test_logic_far_past_the_chips_is_refused_before_synthesis():
    kernel = np.random.RandomState(0).randint(-127, 128, (7, 7)).tolist()
    network = layered_network(*[stdp_layer(neurons=3)] * 4, kernel=kernel)
    with pytest.raises(snnhw.CheckError, match=r"needs about [\d,]+ logic cells, and the iCE40"):
        fitting_mapping(network, BOARDS["icebreaker"], lanes=1)


def test_every_preset_that_learns_has_a_plot(sample):
    for network in filter(lambda network: network.layers, map(snnhw.load_network, PRESETS)):
        shape = sample.shape if network.kind.size_keys[0] else sample.shape._replace(height=1)
        shape = shape._replace(width=8000) if network.kind == "audio" else shape
        assert imread(io.BytesIO(weight_maps(untrained(network.for_data(shape))))).size


def test_the_plot_shows_on_less_off():
    def plot(on, off):
        weights = np.tile([on, off], 30)
        return weight_maps(fresh_model(small_network(encoder={"polarity": "on-off"}), weights))

    assert plot(70, 0) != plot(0, 70)
    assert plot(70, 70) == plot(0, 0)
