"""The options beyond `edge`: the gateware must equal the golden model, with learning on."""

from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import strategies as st

import snnhw
from snnhw.fpga.netlist import Wired
from snnhw.ir.graph import lower
from snnhw.ir.schedule import labelling
from snnhw.ir.state import as_fixed, tables
from snnhw.sim.backend import RtlBackend
from snnhw.sim.pysim import AmaranthBench
from tests.model.reference import Reference
from tests.strategies import layered_networks, spread_examples
from tests.support import (
    core_for,
    excitable_model,
    fresh_model,
    layered_network,
    lockstep,
    noisy_images,
    stdp_layer,
    thorough,
    verify_and_estimate,
)

TWO_WINNERS = {"inhibition": {"winners": 2}}
EVERYTHING = layered_network(
    stdp_layer(
        {"silent_bounds": "soft", "silent": 0.9},
        refractory=1,
        homeostasis={},
        weight_min=-0.3,
        **TWO_WINNERS,
    ),
    stdp_layer(threshold={"rule": "peak", "gain": 0.5}, homeostasis={"rise": 0.3}, **TWO_WINNERS),
    coding="periodic",
    floor=-0.5,
    steps=12,
    spread=10,
)


@contextmanager
def simulated(network):
    core = core_for(network, 2)
    with AmaranthBench(Wired(core)) as bench:
        yield RtlBackend(core, bench)


def golden_trace(model, images, labels):
    with snnhw.open_backend("golden", model) as golden:
        return golden.trace(images, labels), golden.read_state()


MIXES = st.tuples(layered_networks(), st.integers(1, 3), st.booleans(), st.sampled_from([0, 0.5]))


@pytest.mark.parametrize("number", [*range(10), *map(thorough, range(10, 18))])
def test_random_mixes_of_all_options(number):
    network, lanes, spram, stall = spread_examples(MIXES, 18)[number]
    model, data = excitable_model(network), noisy_images(network, 4)
    result = lockstep(model, *data, lanes=lanes, spram=spram, stall=stall, overlap=number % 2)
    assert (result.mismatch, result.images) == (None, 4)


def test_a_lone_image_has_its_own_cycles_and_not_those_of_labelling():
    model, (images, labels) = fresh_model(EVERYTHING), noisy_images(EVERYTHING, 1)
    learning, classifying = (
        lockstep(model, images, shown, sim="cxxrtl") for shown in (labels, None)
    )
    assert learning.labelling_images == 1
    assert learning.cycles_per_image > 1.5 * classifying.cycles_per_image


@pytest.mark.parametrize("stall", [0, 0.9])
def test_all_options_at_once_over_many_images(stall):
    images, labels = noisy_images(EVERYTHING, 3000)
    images[::50], images[1::50] = 0, 255
    result = lockstep(fresh_model(EVERYTHING), images, labels, sim="cxxrtl", stall=stall)
    assert (result.mismatch, result.images, result.labelling_images) == (None, 3000, 300)

    trace, state = golden_trace(fresh_model(EVERYTHING), images, labels)
    spikes_per_image = np.bincount(trace.layers[0].spikes[:, 0])
    assert spikes_per_image.min() == 0
    assert spikes_per_image.max() > 4  # Both winners, again and again.
    assert set(trace.decisions.fired) == {0, 1}
    assert {-38, 127} <= set(trace.layers[0].writes[:, 4])
    assert state["layer0.offsets"].min() > 0


def test_a_hidden_layer_in_front_of_the_reward_rule():
    last = {"neurons": 4, "plasticity": {"a_plus": 0.2, "margin": 0.5}}
    last["threshold"] = {"rule": "fixed", "gain": 2}
    network = layered_network(stdp_layer(refractory=0, **TWO_WINNERS), last)
    images, labels = noisy_images(network, 12)
    assert lockstep(fresh_model(network), images, labels).mismatch is None
    assert set(golden_trace(fresh_model(network), images, labels)[0].decisions.learned) >= {1, 2}


def test_the_most_steps_and_the_widest_window_under_periodic_coding():
    layer = stdp_layer({"window": 255, "rate": 0.02}, refractory=100, threshold={"rule": "mean"})
    network = layered_network(layer, steps=256, coding="periodic", floor=0)
    result = lockstep(fresh_model(network), *noisy_images(network, 20), sim="cxxrtl")
    assert result.mismatch is None
    assert result.weights_changed


@pytest.mark.parametrize(("weight", "limit"), [(127, 10_200), (-127, -10_200)])
def test_potentials_settle_at_the_leaks_limit_without_wrapping(weight, limit):
    """The threshold's product is far too wide for the potentials, and must not wrap either."""
    layer = {"neurons": 3, "leak": 0.25, "plasticity": {"rule": "off"}}
    layer["threshold"] = {"rule": "peak", "gain": 52}
    network = layered_network(layer, steps=32, coding="periodic", kernel=[[1]])
    white = np.full((1, 4, 5), 255, np.uint8)
    trace, _ = golden_trace(fresh_model(network, weight), white, None)
    assert trace.layers[0].potentials[-1, 2] == pytest.approx(limit, rel=0.01)
    assert lockstep(fresh_model(network, weight), white).mismatch is None


def test_offsets_and_tallies_saturate():
    rule, homeostasis = {"rate": 0, "silent": 0}, {"rise": 16, "fall": 0.5}
    layer = stdp_layer(rule, neurons=3, leak=0, homeostasis=homeostasis, threshold={"gain": 0})
    network = layered_network(layer, steps=1, height=16, width=17, kernel=[[1]], jitter=0)
    model = fresh_model(network, np.array([[0], [0], [127]]))
    model.state["layer0.offsets"][:] = 10, 100, 32_000
    model.state["tally"][:] = 65_534
    model.state["learners"][:] = 0b11
    images, labels = np.full((2, 16, 17), 255, np.uint8), np.full(2, 1, np.uint8)
    _, state = golden_trace(model, images, labels)
    assert state["layer0.offsets"].tolist() == [[0, 36, 32_767]]
    assert state["tally"].tolist() == [[65_534, 65_534, 65_535]]
    with simulated(network) as rtl:
        rtl.load(model.state)
        rtl.learn(images, labels)
        np.testing.assert_equal(rtl.read_state(), state)


def test_labelling_gives_each_neuron_the_class_that_it_wins_most_and_changes_nothing_else():
    network = layered_network(stdp_layer(neurons=4, homeostasis={}), classes=4, jitter=0)
    (images, labels), model = noisy_images(network, 200), fresh_model(network)
    with snnhw.open_backend("golden", model) as golden:
        wins = np.zeros((4, 4), int)
        np.add.at(wins, (golden.classify(images).neuron, labels), 1)
        for phase in labelling(lower(network), labels):
            golden.load(phase.registers)
            golden.learn(images[phase.order], phase.labels)
        state = golden.read_state()
    assert (wins.max(axis=1) < wins.sum(axis=1) / 2).any()  # Not by a majority.
    np.testing.assert_equal(state.pop("labels")[0], wins.argmax(axis=1))
    np.testing.assert_equal(state.pop("votes")[0], wins.max(axis=1))
    np.testing.assert_equal(state, {name: model.state[name] for name in state})


def test_every_register_starts_as_described_and_reads_back():
    random = np.random.RandomState(0)
    with simulated(EVERYTHING) as rtl:
        np.testing.assert_equal(rtl.read_state(), fresh_model(EVERYTHING).state)
        registers = lower(EVERYTHING).registers.items()
        state = {
            name: random.randint(register.low, register.high + 1, register.shape)
            for name, register in registers
        }
        rtl.load(state)
        np.testing.assert_equal(rtl.read_state(), state)


@pytest.mark.parametrize(
    ("preset", "images", "cycles"), [("unsupervised", 1500, 5250), ("paper", 60, 140_000)]
)
def test_presets_on_digits(sample, preset, images, cycles):
    learning = verify_and_estimate(preset, sample, learn=True, images=images)
    assert (learning.mismatches, learning.images) == (0, images)
    assert learning.weights_changed > 20_000
    assert learning.cycles_per_image < cycles  # 8,000 and 300 images/s at 42 MHz.


def test_neurons_that_read_fewer_bits_under_homeostasis_that_decays():
    homeostasis = {"rise": 0.3, "fall": 0.2, "decays": True}
    layer = stdp_layer({"start_low": -0.5}, read_bits=3, homeostasis=homeostasis)
    model = fresh_model(network := layered_network(layer, steps=3))
    first = model.state["layer0.rates"]
    model.state.update(as_fixed(model.graph, tables(model.graph, epoch=12)))
    assert model.state["layer0.rates"] == pytest.approx(first * 0.94**12, abs=1)
    images, labels = noisy_images(network, 6)
    assert lockstep(model, images, labels).mismatch is None

    reference = Reference(model)
    for image, label in zip(images, labels, strict=True):
        reference.present(image, label)
    with snnhw.open_backend("golden", model) as golden:
        potentials = golden.trace(images, labels).layers[0].potentials
        state = golden.read_state()
    assert not (potentials[potentials[:, 1] == 0, 2:] % 32).any()
    for name in ("layer0.weights", "layer0.offsets"):
        assert state[name].tolist() == reference.state[name] != model.state[name].tolist()
