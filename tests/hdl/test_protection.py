"""Spare classes, and how the old ones are protected from them."""

from dataclasses import replace

import numpy as np
import pytest

import snnhw
from snnhw.ir.field import deployed
from tests.model.test_golden import assert_equal_to_reference
from tests.readings import feature_network, fitted_model, noisy_readings
from tests.support import fresh_model, lockstep, noisy_images, small_network

IMAGES = small_network(neurons=6, plasticity={"spare_classes": 2, "new_high": 0.7, "margin": 0.6})
# Imprints, then runs of one new class, new classes in turn, and an old class among them.
LABELS = np.array([0, 0, 1, 1, 2, 2, 1, 1, 1, 2, 2, 1, 2, 0, 1, 0, 2, 2], np.uint8)


def readings_model():
    network = feature_network()
    (layer,) = network.layers
    rule = replace(layer.plasticity, spare_classes=2, new_low=-0.1, new_high=0.8, margin=1)
    network = replace(network, layers=(replace(layer, neurons=6, plasticity=rule),))
    samples, _ = noisy_readings(network, len(LABELS))
    return fitted_model(network, samples), samples


def images_model():
    return fresh_model(IMAGES), noisy_images(IMAGES, len(LABELS))[0]


def test_the_golden_model_follows_the_semantics():
    assert_equal_to_reference(IMAGES, images_model()[1], LABELS)


@pytest.mark.parametrize("make", [images_model, readings_model])
def test_the_gateware_equals_the_golden_model(make):
    assert lockstep(*make(), LABELS).mismatch is None


@pytest.mark.parametrize("backend", ["golden", "float"])
@pytest.mark.parametrize("make", [images_model, readings_model])
def test_a_new_class_changes_no_old_neuron_and_on_its_own_no_other_new_one(make, backend):
    model, samples = make()
    with snnhw.open_backend(backend, model, prepared=True) as core:
        core.learn(samples[:7], LABELS[:7])
        before = core.read_state()["layer0.weights"]
        core.learn(samples, np.ones_like(LABELS))
        alone = core.read_state()["layer0.weights"]
        core.learn(samples, 1 + np.arange(len(LABELS)) % 2)
        in_turn = core.read_state()["layer0.weights"]
    assert np.flatnonzero((alone != before).any(axis=1)).tolist() == [1, 4]
    assert set(np.flatnonzero((in_turn != alone).any(axis=1)) % 3) == {1, 2}


def test_an_unused_neuron_loses_even_to_negative_potentials():
    model, images = images_model()
    model.state["layer0.unused"][0, 0] = 3  # Only neuron 0 is used.
    model.state["layer0.weights"][0] = -100
    model.state.update(deployed(model.graph, model.state))
    with snnhw.open_backend("golden", model) as golden:
        assert not golden.classify(images).neuron.any()
