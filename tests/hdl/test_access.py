import numpy as np
import pytest
from amaranth import Module, ResetInserter, Signal

import snnhw
from snnhw.fpga.netlist import Wired
from snnhw.ir.graph import lower
from snnhw.sim.backend import RtlBackend
from snnhw.sim.bench import Job
from snnhw.sim.pysim import AmaranthBench
from tests.support import core_for, fresh_model, noisy_images, small_network

NETWORK = small_network()
REGISTERS = lower(NETWORK).registers


@pytest.fixture
def rtl():
    core = core_for(NETWORK, 3)
    with AmaranthBench(Wired(core)) as bench:
        yield RtlBackend(core, bench)


def access(rtl, *rows):
    reads = sum(not write for write, *_ in rows)
    job = Job({"access": np.array(rows)}, {"reply": reads}, patience=100)
    return rtl.runner.bench.run(job).payloads["reply"].ravel().tolist()


def test_registers_start_as_described(rtl):
    np.testing.assert_equal(rtl.read_state(), fresh_model(NETWORK).state)


def test_every_register_reads_back_what_was_written(rtl):
    random = np.random.RandomState(0)
    for pick in (
        lambda register: register.low,
        lambda register: register.high,
        lambda register: random.randint(register.low, register.high, register.shape),
    ):
        state = {
            name: np.broadcast_to(pick(register), register.shape)
            for name, register in REGISTERS.items()
        }
        rtl.load(state)
        np.testing.assert_equal(rtl.read_state(), state)


def test_a_weight_reads_back_right_after_its_write(rtl):
    assert access(rtl, (1, 0x10, 4, 7, 99), (0, 0x10, 4, 7, 0)) == [99]


def test_accesses_outside_the_map_change_nothing_and_read_zero(rtl):
    rtl.load(fresh_model(NETWORK, weights=3).state)
    before = rtl.read_state()
    places = [(0xEE, 0, 0)]
    for register in REGISTERS.values():
        places += [
            (register.number, register.rows, 0),
            (register.number, 0, register.count),
            (register.number, 256, 1024),
        ]
    access(rtl, *((1, *place, 1) for place in places))
    assert access(rtl, *((0, *place, 0) for place in places)) == [0] * len(places)
    np.testing.assert_equal(rtl.read_state(), before)


def test_an_access_waits_for_the_images_before_it(rtl):
    images, labels = noisy_images(NETWORK, 2)
    pixels = [
        (value, 1, label)
        for image, label in zip(images, labels, strict=True)
        for value in image.flat
    ]
    rtl.runner.bench.run(Job({"pixel": np.array(pixels)}, {"result": 0}, patience=500))
    read = np.array([(0, REGISTERS["layer0.unused"].number, 0, labels[1], 0)])
    captured = rtl.runner.bench.run(Job({"access": read}, {"result": 0, "reply": 1}, patience=500))
    assert captured.cycles["reply"][0] > captured.cycles["result"][-1]
    assert captured.payloads["reply"].item() == labels[1] + 3 * np.sum(labels == labels[1])


@pytest.mark.parametrize("cycle", [725, 750, 780, 810, 840])
def test_a_reset_in_the_middle_of_images_leaves_nothing_behind(cycle):
    core, m, timer, reset = core_for(NETWORK, 3), Module(), Signal(32), Signal()
    design = Wired(core)
    m.d.sync += [timer.eq(timer + 1), reset.eq(timer == cycle)]
    m.submodules.design, design.module = ResetInserter(reset)(design.module), m
    model = fresh_model(NETWORK, np.random.RandomState(1).randint(-50, 90, (7, 30)))
    images, _ = noisy_images(NETWORK, 6)
    with AmaranthBench(design) as bench, snnhw.open_backend("golden", model) as golden:
        rtl = RtlBackend(core, bench)
        rtl.load(model.state)
        assert 650 < rtl.runner.cycle < 700
        # Results are not taken, so the core is still full when the reset comes.
        bench.run(Job({"pixel": np.full((30, 3), [200, 0, 0])}, {}, patience=99))
        bench.run(Job({}, {"reply": 1}, patience=cycle + 5 - bench.cycle))
        found, expected = rtl.trace(images, None).trace, golden.trace(images, None)
    np.testing.assert_array_equal(found.input_spikes, expected.input_spikes)
    np.testing.assert_array_equal(found.layers[0].potentials, expected.layers[0].potentials)
