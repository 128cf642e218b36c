import json
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from matplotlib.image import imread

import snnhw
from snnhw.cli.main import main
from snnhw.flows import ablation
from snnhw.flows.inputs import network_and_data
from snnhw.spec.neurons import FixedThreshold
from tests.support import layered_network, noisy_images, stdp_layer, write_idx_folder

NETWORK = layered_network(
    stdp_layer(neurons=12, inhibition={"winners": 2}, threshold={"rule": "mean", "gain": 2}),
    stdp_layer(neurons=6, threshold={"rule": "mean", "gain": 2}),
    coding="periodic",
    steps=16,
).with_training(epochs=1)


@pytest.fixture
def data():
    images, labels = noisy_images(NETWORK, 400)
    return write_idx_folder(
        Path("data"), (images[:300], labels[:300]), (images[300:], labels[300:])
    )


def test_three_rows_that_can_be_repeated_and_verified_and_their_pictures(data, capsys):
    Path("net.toml").write_text(snnhw.describe(NETWORK))
    assert main(["ablate", "net.toml", "--data", "data", "--json"]) == 0
    done = json.loads(capsys.readouterr().out)
    fixed, adaptive, whole = (snnhw.load_network(Path(row["description"])) for row in done["rows"])
    assert whole == NETWORK
    assert [layer.threshold.rule for layer in fixed.layers + adaptive.layers] == ["fixed"] * 2 + [
        "mean"
    ] * 2
    assert not any(layer.plasticity.silent for layer in fixed.layers + adaptive.layers)
    for row in done["rows"]:
        again = snnhw.compare(row["description"], data, seeds=1, widths=())
        assert (again.float_accuracy, again.fixed_accuracy) == (
            row["float_accuracy"],
            row["fixed_accuracy"],
        )
        assert (
            snnhw.verify(row["description"], data, sim="amaranth", learn=True, images=2).mismatch
            is None
        )
    assert len(done["pictures"]) == 7
    assert all(imread(path).std() > 0.02 for path in done["pictures"])
    assert list(done["spikes_per_step"]) == ["0", "1", "2"]


def test_the_fixed_threshold_is_chosen_without_the_test_split(data):
    dataset = snnhw.load_data(data)
    other = snnhw.Dataset(dataset.train, replace(dataset.test, images=255 - dataset.test.images))
    found = [snnhw.ablate(NETWORK, data).fixed_thresholds for data in (dataset, other)]
    assert found[0] == found[1]


def test_the_search_for_the_threshold_keeps_the_classes_and_the_preparation(data, monkeypatch):
    named = replace(snnhw.load_data(data), classes=("cat", "dog", "eel"))
    network, dataset = network_and_data(NETWORK, named)
    seen = []
    monkeypatch.setattr(
        ablation, "train", lambda _, data, **__: seen.append(data) or Mock(accuracy=1)
    )
    ablation._best_fixed_thresholds(network, dataset)
    assert (seen[0].classes, seen[0].preparation) == (named.classes, dataset.preparation)


def test_a_network_with_nothing_to_take_away_is_refused(data):
    fixed = replace(NETWORK, layers=(replace(NETWORK.layers[0], threshold=FixedThreshold()),))
    for config, lack in (("edge", 'rule is not "stdp"'), (fixed, 'is "fixed" already')):
        with pytest.raises(snnhw.InputError, match=lack):
            snnhw.ablate(config, data)


def test_weights_are_learned_without_labels(sample):
    """Shuffled labels change the neurons' names, and nothing else."""
    shuffled = replace(
        sample.train, labels=np.random.RandomState(0).permutation(sample.train.labels)
    )
    right, wrong = (
        snnhw.train("unsupervised", snnhw.Dataset(split, sample.test))
        for split in (sample.train, shuffled)
    )
    np.testing.assert_equal(
        right.model.state["layer0.weights"], wrong.model.state["layer0.weights"]
    )
    assert right.accuracy > 0.8 > 0.3 > wrong.accuracy
    assert right.test.fired > 0.9
