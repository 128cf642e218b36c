from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from skimage.data import cat

import snnhw


def test_wrong_answers_and_cats_are_held_back_and_few_right_ones(trained):
    assert 0.03 < trained.test.held_back < 0.15
    assert 1 - trained.test.sure_accuracy < 0.8 * (1 - trained.accuracy)
    grey = Image.fromarray(cat()).convert("L")
    corners = [(left, top) for left in range(0, 250, 25) for top in range(0, 100, 25)]
    cats = np.stack([grey.crop((x, y, x + 200, y + 200)).resize((28, 28)) for x, y in corners])
    with snnhw.open_backend("golden", trained.model, prepared=True) as golden:
        assert golden.classify(cats).unsure.mean() > 0.7


def test_a_lower_gain_brings_spikes_at_no_cost(sample):
    few, edge = snnhw.Dataset(sample.train[:200], sample.test), snnhw.load_network("edge")
    plain = snnhw.train(replace(edge, training=replace(edge.training, calibrate_gain=False)), few)
    calibrated = snnhw.train(edge, few)
    assert calibrated.test.fired > 3 * plain.test.fired
    assert calibrated.accuracy == pytest.approx(plain.accuracy, abs=0.01)
    np.testing.assert_equal(*(run.model.state["layer0.weights"] for run in (plain, calibrated)))


def test_the_test_split_has_no_say(sample):
    tests = sample.test[:50], snnhw.Split(255 - sample.test.images[:50], sample.test.labels[:50])
    runs = [
        snnhw.train("edge", snnhw.Dataset(sample.train[:150], test), epochs=2) for test in tests
    ]
    np.testing.assert_equal(*(run.model.state for run in runs))
    assert runs[0].model.state["min_lead"].item() > 0
