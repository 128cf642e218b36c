from pathlib import Path

import numpy as np
import pytest

import snnhw
from snnhw.cli.main import main
from snnhw.data.dataset import Split
from snnhw.flows.estimation import estimate_cycles, estimate_size
from snnhw.fpga.boards import BOARDS, find_board
from snnhw.spec.layer import Layer
from snnhw.spec.network import Network, Shape
from snnhw.spec.plasticity import Frozen
from tests.support import (
    REWARD_LAYER,
    fresh_model,
    layered_network,
    noisy_images,
    small_network,
    stdp_layer,
)

ICEBREAKER = BOARDS["icebreaker"]


def test_a_model_with_no_tool_at_hand(cli, trained, monkeypatch):
    trained.model.save("model.npz")
    monkeypatch.delattr("subprocess.Popen")
    done = cli("estimate model.npz --board ulx3s-25f")
    assert (done["fits"], done["tight"], done["advice"]) == (True, False, None)
    assert (done["lanes"], done["weight_bits"], done["sprams"]) == (24, 120 * 784 * 8, 0)
    learning, classifying = done["learning"], done["classifying"]
    # The filter alone takes a cycle for each place of the padded image.
    assert 30 * 30 <= classifying["cycles_per_image"] < learning["cycles_per_image"]
    assert classifying["images_per_second"] == pytest.approx(75e6 / classifying["cycles_per_image"])


def test_a_description_is_learned_in_stages_and_trained_as_verify_does():
    stages = [{"layers": [0], "images": 5}, {"layers": [1], "images": 20}]
    network = layered_network(stdp_layer(inhibition={"winners": 2}), REWARD_LAYER, stages=stages)
    split = Split(*noisy_images(network, 8))
    data = snnhw.Dataset(split, split)
    done = snnhw.estimate(network, data, lanes=2)
    for speed, learn in ((done.learning, True), (done.classifying, False)):
        simulated = snnhw.verify(network, data, sim="amaranth", learn=learn, images=8, lanes=2)
        assert speed.cycles_per_image == pytest.approx(simulated.cycles_per_image, rel=0.15)


def test_what_does_not_fit_fails_with_advice(cli, capsys):
    Path("wide.toml").write_text("[[layers]]\nneurons = 300\n")
    done = cli("estimate wide.toml", status=1)
    assert (done["fits"], done["sprams"], done["classifying"]) == (False, 8, None)
    assert main(["estimate", "wide.toml"]) == 1
    *_, verdict, advice = capsys.readouterr().out.splitlines()
    assert verdict.endswith("need 8 SPRAMs, and the iCE40 UP5K has 4")
    assert advice.endswith("neurons = 166, or weight_bits = 4, or --board ulx3s-85f")


@pytest.mark.parametrize(
    ("layers", "cause"),
    [
        ((Layer(neurons=300),), "need 8 SPRAMs"),
        ((Layer(plasticity=Frozen()), Layer(neurons=400)), "its weights need"),
    ],
)
def test_too_many_weights_are_refused_without_elaborating(monkeypatch, layers, cause):
    monkeypatch.delattr("snnhw.fpga.resources.Fragment")
    size = estimate_size(Network(layers=layers).for_data(Shape(28, 28, 10)), ICEBREAKER)
    assert (size.fits, size.logic_cells) == (False, None)
    assert cause in size.shortage


def test_logic_near_the_limit_is_left_to_synthesis(cli):
    done = cli("estimate paper --lanes 3")
    assert (done["fits"], done["tight"]) == (True, True)


def test_far_too_much_logic_is_refused():
    assert "logic cells" in estimate_size(small_network(), find_board("icestick")).shortage


def test_a_retina_without_layers(cli):
    """The figures are those of simulation, and of place and route."""
    done = cli("estimate retina-64")
    assert (done["block_rams"], done["sprams"], done["learning"]) == (9, 2, None)
    assert done["logic_cells"] == pytest.approx(2486, rel=0.2)
    assert done["classifying"]["cycles_per_image"] == pytest.approx(181_212, rel=0.05)


def test_bad_input(refused):
    assert "lanes must be from 1 to 120, not 0" in refused("estimate edge --lanes 0")
    assert "there is no board" in refused("estimate edge --board breadboard")
    model = fresh_model(small_network())
    for shape, message in (((0, 5, 6), "there are no images"), ((2, 6, 5), "must have shape")):
        with pytest.raises(snnhw.InputError, match=message):
            estimate_cycles(model, ICEBREAKER, np.zeros(shape, np.uint8))
