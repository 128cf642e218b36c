"""Cases that random data almost never meets, each of which a planted fault would get through."""

import numpy as np
import pytest
from amaranth import Module, ResetInserter, Signal
from amaranth.sim import Simulator

import snnhw
from snnhw.fpga.boards import BOARDS
from snnhw.fpga.netlist import Wired
from snnhw.fpga.resources import weight_needs
from snnhw.hdl.streams import moves
from snnhw.hdl.synapse.synapses import Synapses
from snnhw.ir.graph import lower
from snnhw.ir.mapping import Datapath, WeightLayout, map_graph
from snnhw.ir.rules.rule import Outcome
from snnhw.sim.backend import RtlBackend
from snnhw.sim.bench import Job
from snnhw.sim.pysim import AmaranthBench
from tests.support import (
    core_for,
    fresh_model,
    layered_network,
    lockstep,
    noisy_images,
    small_network,
    stdp_layer,
)


def decisions_of_both(model, images, labels):
    assert lockstep(model, images, labels).mismatch is None
    with snnhw.open_backend("golden", model) as golden:
        return golden.learn(images, labels)


def test_periodic_coding_with_one_step_uses_the_last_bucket():
    network = layered_network(stdp_layer(), steps=1, coding="periodic")
    assert decisions_of_both(fresh_model(network), *noisy_images(network, 3)).fired.any()


def test_among_several_winners_a_level_equal_to_the_threshold_does_not_fire():
    layer = stdp_layer(leak=0, inhibition={"winners": 2})
    network = layered_network(layer, steps=1)
    for weight in (40, 41):
        model = fresh_model(network, weight)
        model.state["layer0.gain"][:] = 40 << 8
        assert decisions_of_both(model, *noisy_images(network, 1)).fired.item() == weight - 40


def test_a_lead_equal_to_the_margin_is_enough():
    network = small_network(plasticity={"dropout": 0})
    for margin, outcome in ((0, Outcome.UNCHANGED), (1 << 8, Outcome.UPDATED)):
        model = fresh_model(network, 20)
        model.state["layer0.unused"][:], model.state["layer0.margin"][:] = 7, margin
        assert decisions_of_both(model, *noisy_images(network, 1)).learned.item() == outcome


def test_an_access_one_cycle_after_an_image_is_offered_waits_for_it():
    core, order = core_for(small_network(2, 2, neurons=3), 1), []

    async def testbench(ctx):
        for wire in (core.pixel.valid, core.result.ready, core.reply.ready):
            ctx.set(wire, 1)
        await ctx.tick()
        ctx.set(core.access.valid, 1)
        for _ in range(300):
            order.extend(port for port in ("result", "reply") if ctx.get(getattr(core, port).valid))
            await ctx.tick()

    simulator = Simulator(core)
    simulator.add_clock(1e-6)
    simulator.add_testbench(testbench)
    simulator.run()
    assert order[:2] == ["result", "reply"]


def test_a_reset_in_the_middle_of_stdp_leaves_no_input_marked():
    network = layered_network(stdp_layer({"silent": 0.3}), kernel=[[1]], jitter=0)
    core, m, edits = core_for(network, 2), Module(), Signal(32)
    design, edit = Wired(core), moves(core.layers[0].rule.edit)
    m.d.sync += edits.eq(edits + edit)
    m.submodules.design, design.module = ResetInserter(edit & (edits == 15))(design.module), m
    model, data = fresh_model(network), noisy_images(network, 2)
    with AmaranthBench(design) as bench, snnhw.open_backend("golden", model) as golden:
        rtl = RtlBackend(core, bench)
        rtl.load(model.state)
        white = Job({"pixel": np.full((20, 3), [255, 1, 0])}, {"result": 1}, patience=300)
        assert bench.run(white).hung
        rtl.load(model.state)
        rtl.learn(*data)
        assert golden.learn(*data).fired.any()
        np.testing.assert_equal(rtl.read_state(), golden.read_state())


@pytest.mark.parametrize("gap", range(1, 8))
def test_edits_at_any_distance_share_the_single_port(gap):
    layer = core_for(small_network(), 2).layers[0].node
    weights = np.arange(7 * 30).reshape(7, 30) % 100
    synapses, written = Synapses(layer, Datapath(2), weights), []

    async def send(ctx):
        for n in range(6):
            ctx.set(synapses.edit.payload, {"neuron": n, "source": n, "change": 3})
            ctx.set(synapses.edit.valid, 1)
            await ctx.tick().until(synapses.edit.ready)
            ctx.set(synapses.edit.valid, 0)
            for _ in range(gap - 1):
                await ctx.tick()
        await ctx.tick().repeat(20)

    async def watch(ctx):
        async for *_, valid, edited in ctx.tick().sample(synapses.edited.valid, synapses.edited.p):
            written.extend([edited.weight] * valid)

    simulator = Simulator(synapses)
    simulator.add_clock(1e-6)
    simulator.add_testbench(send)
    simulator.add_testbench(watch, background=True)
    simulator.run()
    assert written == (weights.diagonal()[:6] + 3).tolist()


@pytest.mark.parametrize(
    ("neurons", "lanes", "fold", "overlap"), [(10, 8, 4, False), (8, 7, 4, True), (13, 3, 2, False)]
)
def test_packed_rows_learn_the_same(monkeypatch, neurons, lanes, fold, overlap):
    monkeypatch.setattr("snnhw.ir.mapping.SPRAM_DEPTH", 1)  # So that a toy's rows are packed.
    network = small_network(3, 5, neurons=neurons)
    model = fresh_model(network, np.random.RandomState(0).randint(-40, 90, (neurons, 15)))
    model.state["layer0.unused"][:] += neurons - 4
    assert WeightLayout.of(model.graph.layers[0], Datapath(lanes, True)).fold == fold
    result = lockstep(model, *noisy_images(network, 8), lanes=lanes, spram=True, overlap=overlap)
    assert (result.mismatch, result.weights_changed > 0) == (None, True)


def test_fifty_neurons_in_eight_lanes_take_the_room_of_fifty():
    network = small_network(50, 52, neurons=50)  # Padded to 56, these would be 145,600 weights.
    graph, board = lower(network), BOARDS["icebreaker"]
    assert weight_needs(graph, map_graph(graph, 8, spram=True), board.chip) == (0, 4)


def test_a_read_right_after_a_write_of_another_weight():
    core = core_for(network := small_network(), 2, state=fresh_model(network, 5).state)
    number = lower(network).registers["layer0.weights"].number
    write_then_read = np.array([(1, number, 0, 0, 9), (0, number, 1, 1, 0)])
    with AmaranthBench(Wired(core)) as bench:
        captured = bench.run(Job({"access": write_then_read}, {"reply": 1}, patience=100))
    assert captured.payloads["reply"].item() == 5
