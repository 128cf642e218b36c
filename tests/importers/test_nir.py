"""Imported graphs against their own equations, and graphs that must be refused."""

from pathlib import Path

import nir
import numpy as np
import pytest

import snnhw
from tests.graphs import DT, Random, chain, pool, simulate

make, FLATTEN = Random(), nir.Flatten(np.array([1]), 0)
IMAGE = 2, 9, 9

# Each graph with its reset rule, and which of its layers stay convolutions.
GRAPHS = {
    "recurrent": (
        chain(
            [6],
            *(make.affine(9, 6), make.neurons("CubaLIF", 9), make.affine(3, 9)),
            *(nir.Scale(np.array([1, 2, 0.5])), make.neurons("CubaLI", 3)),
            loops=[(1, make.affine(9, 9))],
        ),
        "zero",
        [False, False],
    ),
    "shapeless and without weights": (
        chain([4], make.neurons("IF"), make.affine(3, 4), make.neurons("LIF")),
        "subtract-delayed",
        [False, False],
    ),
    "pools after neurons": (
        chain(
            IMAGE,
            *(make.conv(3, 2, (3, 3), padding=1), make.neurons("LIF"), pool(nir.SumPool2d, 2)),
            *(make.conv(4, 3, (3, 3), 2, 2), make.neurons("IF", (4, 1, 1))),
            *(pool(nir.AvgPool2d, 2), FLATTEN, make.affine(2, 4), make.neurons("LI", 2)),
        ),
        "subtract",
        [True, True, False],
    ),
    "pools before neurons, dilation and groups": (
        chain(
            IMAGE,
            *(pool(nir.SumPool2d, 2, 1), make.conv(4, 2, (2, 2), dilation=2, groups=2)),
            *(pool(nir.AvgPool2d, 2), make.neurons("CubaLIF")),
            *(FLATTEN, make.affine(2, 36), make.neurons("LIF", 2)),
        ),
        "zero-delayed",
        [True, False],
    ),
    "a line": (
        chain(
            [2, 11],
            *(make.conv(3, 2, 4, 2, 1), make.neurons("LIF")),
            *(FLATTEN, make.affine(2, 15), make.neurons("LI")),
        ),
        "zero",
        [True, False],
    ),
    "convolutions that must be unrolled": (
        chain(
            IMAGE,
            *(pool(nir.AvgPool2d, 2), make.conv(2, 2, (1, 3)), make.neurons("LIF")),
            *(make.conv(2, 2, (2, 2), padding=1), make.neurons("LIF", (2, 5, 3))),
        ),
        "zero",
        [False, False],
    ),
}


def counts(graph, steps=30):
    inputs = graph.nodes["in"].input_type["input"].prod()
    return np.random.RandomState(1).poisson(0.4, (steps, inputs))


@pytest.mark.parametrize("name", GRAPHS)
def test_float_follows_the_equations_and_fixed_point_follows_float(name):
    graph, reset, convolutions = GRAPHS[name]
    nir.write("graph.nir", graph)
    model = snnhw.import_nir("graph.nir", dt=DT, reset=reset).model
    model = snnhw.load_model(model.save("model.npz"))
    assert [bool(layer.convolution) for layer in model.network.layers] == convolutions

    floating, fixed = (snnhw.trace(model, counts(graph), backend=b) for b in ("float", "golden"))
    assert np.array_equal(floating["input"], counts(graph))
    for number, (potentials, spikes) in enumerate(simulate(graph, counts(graph), reset)):
        assert 0.01 < spikes.mean() < 0.9 or number == len(convolutions) - 1
        np.testing.assert_allclose(floating[f"layer{number}.potentials"], potentials, atol=1e-9)
        np.testing.assert_array_equal(floating[f"layer{number}.spikes"], spikes)
        errors = np.abs(fixed[f"layer{number}.potentials"] - potentials)
        assert np.quantile(errors, 0.9) < 0.02
    assert fixed.saturations == [0] * len(convolutions)


@pytest.mark.parametrize("readout", ["spikes", "potential", "peak", "sum"])
def test_the_highest_score_decides(readout):
    graph = chain([5], Random(3).affine(6, 5), Random(3).neurons("LIF", 6), dt=DT, reset="zero")
    samples = np.random.RandomState(0).normal(size=(20, 8, 5)).round(1)
    model = snnhw.import_nir(graph, input="values", readout=readout).model
    v, spikes = np.swapaxes([simulate(graph, sample, "zero")[0] for sample in samples], 0, 1)
    scores = {"spikes": spikes.sum(1), "potential": v[:, -1], "peak": v.max(1), "sum": v.sum(1)}
    for backend in ("float", "golden"):
        assert snnhw.classify(model, samples, backend=backend) == list(scores[readout].argmax(1))


def test_a_nested_graph_is_its_nodes():
    flat, reset, _ = GRAPHS["recurrent"]
    inner = chain([9], flat.nodes["1"], loops=[(0, flat.nodes["back1"])])
    nested = chain([6], flat.nodes["0"], chain([9], inner), *(flat.nodes[n] for n in "234"))
    nir.write("nested.nir", nested)
    done, wanted = (snnhw.import_nir(graph, dt=DT, reset=reset) for graph in ("nested.nir", flat))
    assert (done.nodes, done.model.network) == (("1.0.0", "4"), wanted.model.network)
    assert np.array_equal(done.model.state["layer0.weights"], wanted.model.state["layer0.weights"])


@pytest.mark.parametrize("recurrent", [False, True])
def test_pixels_are_a_current_from_0_to_1(recurrent):
    loops = [(1, Random().affine(4, 4))] * recurrent
    graph = chain([9], Random().affine(4, 9), Random().neurons("LIF", 4), loops=loops)
    model = snnhw.import_nir(graph, dt=DT, reset="zero", input="current", steps=7).model
    image = np.arange(0, 255, 30, np.uint8).reshape(3, 3)
    ((potentials, _),) = simulate(graph, np.tile(image.ravel() / 255, (7, 1)), "zero")
    recorded = snnhw.trace(model, image, backend="float")
    np.testing.assert_allclose(recorded["layer0.potentials"], potentials, atol=1e-9)


def test_a_pixel_fires_in_as_many_of_256_steps_as_its_value():
    graph = chain([9], Random().affine(2, 9), Random().neurons("LI"))
    model = snnhw.import_nir(graph, dt=DT, input="rate", steps=256).model
    image = np.arange(0, 255, 30, np.uint8).reshape(3, 3)
    assert np.array_equal(snnhw.trace(model, image)["input"].sum(axis=0), image.ravel())


def test_events_are_counted_in_frames():
    graph = chain([2, 2, 3], FLATTEN, Random().affine(2, 12), Random().neurons("LI"))
    model = snnhw.import_nir(graph, dt=DT, input="events", frame=100).model
    events = np.array([(2, 0, 1, 0), (2, 0, 1, 99), (0, 1, 0, 100), (1, 1, 1, 350)])
    frames = np.zeros((4, 2, 2, 3))
    np.add.at(frames, (events[:, 3] // 100, events[:, 2], events[:, 1], events[:, 0]), 1)
    recorded = snnhw.trace(model, events, backend="float")
    assert np.array_equal(recorded["input"], frames.reshape(4, 12))
    np.testing.assert_allclose(recorded["layer0.potentials"], simulate(graph, frames, "zero")[0][0])


def test_the_measures_count_what_is_not_zero():
    sinabs = nir.IF(np.ones(2), np.ones(2))
    graph = chain([3], nir.Linear(np.array([[2.0, 0, 0], [0.5, 0.4, 0]])), sinabs)
    model = snnhw.import_nir(graph, reset="zero", bits=8).model
    measures = snnhw.trace(model, [[1, 0, 1], [0, 1, 0], [0, 0, 0], [1, 1, 0]]).measures
    assert (measures.effective_acs, measures.effective_macs, measures.dense_operations) == (
        6,
        0,
        24,
    )
    assert (measures.connection_sparsity, measures.activation_sparsity) == (0.5, 1 - 3 / 8)
    assert snnhw.trace(model, [[3, 0, 1]]).measures.effective_macs == 2


def lif(tau=5e-4, r=5.0, threshold=1.0, shape=2):
    return nir.LIF(*(np.full(shape, value) for value in (tau, r, 0, threshold)))


WEIGHTS, GIVEN = nir.Linear(np.ones((2, 2))), {"dt": 1e-4, "reset": "zero"}
BRANCHED = chain([2], WEIGHTS, lif(), WEIGHTS, lif())
BRANCHED.edges.append(("0", "3"))


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (chain([2], lif()), {}, r'"0" suggests --dt 0.0001, as snnTorch.*give --reset'),
        (chain([2], lif(0.0025, 24.019737)), {"reset": "zero"}, "--dt 0.0001, as Rockpool"),
        (chain([2], lif(r=1), reset="zero"), {}, "allow up to 0.0005"),
        (chain([2], lif(), dt=1e-4), {}, "doesn't store the reset rule"),
        (chain([2], lif()), GIVEN | {"dt": 1e-3}, r'"0" \(LIF\) has a tau .* shorter than'),
        (chain([2], lif(-1)), {}, "must be above 0"),
        (chain([2], lif(threshold=np.nan)), GIVEN, "v_threshold that is NaN"),
        (chain([2], lif(shape=3)), GIVEN, r"shape \(3,\), but its input has the shape \(2,\)"),
        (chain([3], WEIGHTS, lif()), GIVEN, r"\(Linear\) .* doesn't fit its input of \(3,\)"),
        (chain([2], nir.Delay(np.ones(2)), lif()), GIVEN, r'"0" \(Delay\) is not supported'),
        (chain([2], lif(), WEIGHTS), GIVEN, "has no neurons after it"),
        (chain([2], Random().neurons("LI"), lif()), GIVEN, "doesn't fire"),
        (BRANCHED, GIVEN, r'"0" \(Linear\) leads to 2 nodes'),
        (chain([2], lif()), GIVEN | {"reset": "soft"}, "reset must be one of"),
        (chain([2], lif()), GIVEN | {"steps": 5}, "--steps is for images"),
    ],
)
def test_a_refusal_names_the_node_and_the_way_on(graph, options, message):
    nir.write("graph.nir", graph)
    with pytest.raises(snnhw.InputError, match=message):
        snnhw.import_nir("graph.nir", **options)


def test_a_damaged_file_is_refused():
    nir.write(path := Path("graph.nir"), chain([2], WEIGHTS, lif()))
    whole = path.read_bytes()
    for content in (b"", b"text", whole[: len(whole) // 2]):
        path.write_bytes(content)
        with pytest.raises(snnhw.InputError, match=r"graph\.nir: it is damaged"):
            snnhw.import_nir(path, **GIVEN)
