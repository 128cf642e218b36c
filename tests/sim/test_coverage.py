"""`verify --learn` must run every path of every learning rule, and say which ones ran."""

import json
from pathlib import Path

import pytest

import snnhw
from snnhw.cli.main import main
from snnhw.hdl.learn.reward import Reward
from tests.support import (
    REWARD_LAYER,
    conv_layer,
    fresh_model,
    layered_network,
    lockstep,
    noisy_images,
    plant,
    small_network,
    stdp_layer,
    write_idx_folder,
)

NETWORK = small_network(3, 3, neurons=21)  # Its first images only imprint, as those of `edge` do.


def dataset(network, count):
    split = snnhw.Split(*noisy_images(network, count))
    return snnhw.Dataset(split, split)


def counts(result):
    return {(path.layer, path.path): path.count for path in result.paths}


def test_a_slow_simulator_finds_a_fault_in_an_update_that_the_first_images_miss(
    monkeypatch, capsys
):
    write_idx_folder(Path("data"), noisy_images(NETWORK, 40), noisy_images(NETWORK, 5))
    Path("net.toml").write_text(snnhw.describe(NETWORK))
    command = ["verify", "net.toml", "--data", "data", "--sim", "amaranth", "--learn"]
    assert main([*command, "--json"]) == 0
    done = json.loads(capsys.readouterr().out)
    assert done["images"] == 10 < done["head_start"]
    assert [path["path"] for path in done["paths"] if path["count"]] == ["imprints", "updates"]

    plant(monkeypatch, Reward, "elaborate", "eq(-change)", "eq(~change)")
    assert main([*command, "--images", "4"]) == 0
    said = "reward imprints: 4, reward updates: 0; so reward updates were NOT CHECKED"
    assert said in capsys.readouterr().out
    assert main(command) == 1
    assert ": weight " in capsys.readouterr().out


def test_a_model_without_unused_neurons_imprints_too_and_few_images_are_shown_again():
    data = dataset(NETWORK, 6)
    model = fresh_model(NETWORK)
    model.state["layer0.unused"][:] = 21
    result = snnhw.verify(model, data, sim="amaranth", learn=True)
    assert result.mismatch is None
    assert all(counts(result).values())


def test_every_stage_is_reached_through_heavy_dropout():
    stages = [{"layers": [0]}, {"layers": [1]}]
    convolution = conv_layer(kernel=3, plasticity={"dropout": 0.99})
    network = layered_network(convolution, REWARD_LAYER, height=3, width=4, stages=stages, steps=2)
    result = snnhw.verify(network, dataset(network, 30), sim="amaranth", learn=True)
    assert result.mismatch is None
    assert list(counts(result)) == [(0, "updates"), (1, "imprints"), (1, "updates")]
    assert all(counts(result).values())
    assert result.head_start > 10


def test_an_update_that_writes_no_weight_does_not_count():
    network = layered_network(stdp_layer({"dropout": 0.99}), height=2, width=2, steps=2)
    model, data = fresh_model(network), noisy_images(network, 3)
    with snnhw.open_backend("golden", model) as golden:
        assert golden.learn(*data).learned.any()
    result = lockstep(model, *data)
    assert (result.weights_changed, counts(result)) == (0, {(0, "updates"): 0})


@pytest.mark.parametrize("command", ["verify", "eval", "estimate"])
def test_a_model_on_the_wrong_data_suggests_the_option(command, capsys):
    fresh_model(NETWORK).save("model.npz")
    assert main([command, "model.npz"]) == 2
    assert "with --data" in capsys.readouterr().err
