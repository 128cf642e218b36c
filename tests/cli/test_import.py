"""An imported model under every command."""

from pathlib import Path

import nir
import numpy as np
import pytest

import snnhw
from tests.graphs import DT, Random, chain, simulate

MAKE = Random(2)
# Each hidden neuron mostly follows one input, and each output two of them, so all classes come up.
FIRST, BACK, SECOND = (
    nir.Affine(mostly + MAKE.uniform(-0.2, 0.2, mostly.shape), MAKE.uniform(0, 0.05, len(mostly)))
    for mostly in (2 * np.eye(6), np.zeros((6, 6)), np.eye(3).repeat(2, axis=1))
)
GRAPH = chain([6], FIRST, MAKE.neurons("CubaLIF", 6), SECOND, MAKE.neurons("LI"), loops=[(1, BACK)])
IMPORT = f"import graph.nir --dt {DT} --reset zero --out model.npz"


@pytest.fixture(autouse=True)
def files():
    """Data with the labels that the graph's own equations give."""
    random = np.random.RandomState(0)
    samples = (random.rand(120, 40, 6) < random.rand(120, 1, 6) ** 3).astype(np.uint8)
    labels = np.array([simulate(GRAPH, sample, "zero")[-1][0][-1].argmax() for sample in samples])
    names = np.array(["a", "b", "c"])[labels]
    np.savez(
        "data.npz", x_train=samples[:90], y_train=names[:90], x_test=samples[90:], y_test=names[90:]
    )
    np.save("one.npy", samples[0])
    nir.write("graph.nir", GRAPH)
    return names[0]


def test_the_models_take_it(cli, files):
    done = cli(f"{IMPORT} --data data.npz")
    assert (done["float_accuracy"], done["classes"]) == (1, ["a", "b", "c"])
    assert (done["fixed_accuracy"], done["saturations"]) == (1, [0, 0])
    assert cli("eval model.npz --data data.npz")["accuracy"] == 1
    assert cli("predict model.npz one.npy")["predictions"][0]["label"] == files
    widths = cli("compare model.npz --data data.npz --widths 4 16")["widths"]
    assert widths[0]["agreement"] < widths[1]["agreement"] == 1
    assert "Other widths" in Path("comparison/compare.html").read_text()
    assert cli("trace model.npz one.npy --out trace.npz")["label"] == files
    assert np.load("trace.npz")["layer1.potentials"].shape == (40, 3)
    assert Path("trace.png").read_bytes().startswith(b"\x89PNG")


def test_the_gateware_and_a_board_take_it(cli):
    cli(f"{IMPORT} --data data.npz --bits 8")
    verified, estimate = (
        cli(f"{verb} model.npz --data data.npz") for verb in ("verify", "estimate")
    )
    assert verified["mismatches"] == 0
    assert estimate["classifying"]["cycles_per_image"] == pytest.approx(
        verified["cycles_per_image"], rel=0.1
    )
    golden, rtl = (snnhw.trace("model.npz", "one.npy", backend=name) for name in ("golden", "rtl"))
    np.testing.assert_equal(rtl.arrays, golden.arrays)
    assert "layer0.bias" in Path(cli("export model.npz --out rtl")["registers"]).read_text()
    with snnhw.virtual_board("model.npz", "port") as board:
        on_board = snnhw.evaluate("model.npz", "data.npz", backend="board", port=str(board.link))
    assert np.array_equal(on_board.predictions, snnhw.evaluate("model.npz", "data.npz").predictions)


def test_what_cannot_be_done_is_refused(cli, refused):
    assert "--dt" in refused("import graph.nir --out model.npz")
    assert "snnhw import" in refused("verify graph.nir")
    cli(IMPORT)
    np.save("wide.npy", np.ones((5, 7)))
    assert "(steps, 6), not (5, 7)" in refused("predict model.npz wide.npy")
    np.save("real.npy", np.full((5, 6), 0.5))
    assert "--input values" in refused("trace model.npz real.npy --out trace.npz")
    assert "is an input" in refused("trace model.npz one.npy --out model.npz")
    assert "without --learn" in refused("verify model.npz --learn")
    Path("network.toml").write_text(snnhw.describe(snnhw.load_model("model.npz").network))
    assert "don't learn here" in refused("train network.toml --out other.npz")


def test_a_model_that_learned_here_is_traced_too(trained, sample):
    images, model = sample.test.images[:50], trained.model
    with snnhw.open_backend("golden", model) as golden:
        decided = golden.classify(images)
    first = decided.fired.argmax()
    done, step, neuron = (
        snnhw.trace(model, images[first]),
        decided.step[first],
        decided.neuron[first],
    )
    assert np.argwhere(done["layer0.spikes"]).tolist() == [[step, neuron]]
    assert done["layer0.potentials"][step].argmax() == neuron
    assert np.isnan(done["layer0.potentials"][step + 1 :]).all()
    reached = done["input"][: step + 1] @ (model.state["layer0.weights"] != 0).T
    assert done.measures.effective_acs == reached.sum()
