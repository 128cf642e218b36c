import hashlib
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings

import snnhw
from snnhw.ir.graph import lower
from snnhw.ir.schedule import Phase, labelling
from snnhw.ir.state import as_float
from tests.model.reference import Reference
from tests.strategies import convolutional_networks, layered_networks, networks
from tests.support import (
    ROOT,
    excitable_model,
    fresh_model,
    layered_network,
    noisy_images,
    small_network,
    stdp_layer,
    write_idx_folder,
)


def assert_equal_to_reference(network, images, labels):
    """Learn, label if need be, and classify."""
    model = excitable_model(network)
    reference, expected, runs = Reference(model), [], []
    with snnhw.open_backend("golden", model) as golden:
        for phase in [
            Phase({}, np.arange(len(labels)), labels),
            *labelling(lower(network), labels[:9]),
        ]:
            golden.load(phase.registers)
            reference.state |= {name: array.tolist() for name, array in phase.registers.items()}
            runs.append(golden.learn(images[phase.order], phase.labels))
            expected += map(reference.present, images[phase.order], phase.labels)
        runs.append(golden.classify(images[:5]))
        expected += map(reference.present, images[:5])
        state = golden.read_state()
    columns = [(run.label, run.neuron, run.step, run.fired) for run in runs]
    assert [row for column in columns for row in zip(*column, strict=True)] == expected
    for name in state.keys() - reference.random.keys():
        assert state[name].tolist() == reference.state[name]


@settings(max_examples=100)
@given(networks())
def test_equal_to_the_documented_semantics(network):
    assert_equal_to_reference(network, *noisy_images(network, 30))


@settings(max_examples=400)
@given(layered_networks() | convolutional_networks())
def test_mixes_of_all_options_are_equal_to_the_documented_semantics(network):
    assert_equal_to_reference(network, *noisy_images(network, 12))


@pytest.mark.parametrize(
    ("preset", "count"), [("edge", 200), ("unsupervised", 60), ("paper", 4), ("conv", 3)]
)
def test_the_presets_are_equal_to_the_documented_semantics_on_digits(sample, preset, count):
    network = snnhw.load_network(preset).for_data(sample.shape)
    assert_equal_to_reference(network, sample.train.images[:count], sample.train.labels[:count])


@settings(max_examples=40)
@given(networks() | layered_networks() | convolutional_networks())
def test_images_that_are_coded_once_teach_what_they_teach_when_shown(network):
    model, (images, labels) = excitable_model(network), noisy_images(network, 8)
    order = np.random.RandomState(0).randint(len(images), size=20)
    with snnhw.open_backend("golden", model) as shown, snnhw.open_backend("golden", model) as coded:
        expected = shown.learn(images[order], labels[order])
        np.testing.assert_equal(
            vars(coded.pre_encode(images)(order, labels[order])), vars(expected)
        )
        np.testing.assert_equal(coded.read_state(), shown.read_state())


def test_a_seed_gives_the_same_bits_on_every_machine(trained, sample):
    def digest(model):
        return hashlib.sha256(model.state["layer0.weights"].astype("<i2").tobytes()).hexdigest()[
            :16
        ]

    assert digest(trained.model) == "9d2695b42820bcc7"
    assert digest(snnhw.train("edge", sample, epochs=3, seed=2).model) != digest(trained.model)


LAYERED = layered_network(
    stdp_layer(refractory=1, homeostasis={}, inhibition={"winners": 2}),
    stdp_layer(),
    coding="periodic",
)


@pytest.mark.parametrize("network", [small_network(), LAYERED], ids=["reward", "stdp"])
def test_the_same_bits_with_the_jit_off(network):
    write_idx_folder(Path("data"), noisy_images(network, 60), noisy_images(network, 9))
    Path("net.toml").write_text(snnhw.describe(network))
    command = "-W error -m snnhw train net.toml --data data --epochs 2 --out plain.npz"
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": str(ROOT)}
    subprocess.run([sys.executable, *command.split()], env=environment, check=True)
    compiled = snnhw.train("net.toml", "data", epochs=2).model.save("compiled.npz")
    assert Path("plain.npz").read_bytes() == compiled.read_bytes()


def test_learning_does_not_depend_on_how_images_are_batched_or_on_a_reload(sample):
    model = fresh_model(snnhw.load_network("edge").for_data(sample.shape))
    images, labels = sample.train.images[:500], sample.train.labels[:500]
    with snnhw.open_backend("golden", model) as golden:
        golden.learn(images, labels)
        at_once = golden.read_state()
    for part in np.split(np.arange(500), [1, 170]):
        with snnhw.open_backend("golden", model) as golden:
            golden.learn(images[part], labels[part])
            golden.classify(images[:3])
            model = snnhw.load_model(replace(model, state=golden.read_state()).save("model.npz"))
    np.testing.assert_equal(model.state, at_once)


def test_stochastic_rounding_is_unbiased_against_float():
    """Steps of 0.3 of a weight's last bit add up to what float gives."""
    rule = {
        "a_plus": 0.3 / 2047,
        "margin": 1,
        "dropout": 0,
        "imprint_fired": 0,
        "imprint_silent": 0,
    }
    encoder = {"jitter": 0, "kernel": [[1]], "steps": 1}
    network = small_network(classes=2, neurons=2, weight_bits=12, plasticity=rule, encoder=encoder)
    images, labels = np.full((2001, 5, 6), 9, np.uint8), np.zeros(2001, np.uint8)
    learned = {}
    for name in ("golden", "float"):
        with snnhw.open_backend(name, snnhw.Model(network, {})) as backend:
            backend.learn(images, labels)
            learned[name] = (
                as_float(lower(network), backend.read_state())["layer0.weights"][0] * 2047
            )
    np.testing.assert_allclose(learned["float"], 600)
    assert abs(learned["golden"].mean() - 2000 * 5 / 16) < 12  # 0.3 is held as 5/16.
    assert learned["golden"].std() > 5
