import csv
import io
import math
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import snnhw
from snnhw.flows.comparison import default_plan
from snnhw.flows.inputs import untrained
from snnhw.flows.precision import trials
from snnhw.flows.precision.answers import Answers
from snnhw.flows.precision.gap import contrast
from snnhw.flows.precision.rounding import quantise, rounded_constants, rounded_tables, with_width
from snnhw.flows.precision.saturation import saturation
from snnhw.flows.training_record import record_training
from snnhw.ir.graph import lower
from snnhw.spec.network import Shape, Stage
from tests.support import (
    REWARD_LAYER,
    conv_layer,
    fresh_model,
    layered_network,
    noisy_images,
    small_network,
    stdp_layer,
)

NETWORK = small_network().with_training(epochs=2, seed=7)
HOMEOSTATIC = layered_network(
    stdp_layer(weight_bits=4, weight_min=-0.7, weight_max=2, homeostasis={"rise": 0.11})
).with_training(epochs=2)
STAGED = layered_network(
    conv_layer(kernel=2), REWARD_LAYER, stages=[{"layers": [0], "images": 450}, {"layers": [1]}]
).with_training(epochs=2)


def dataset_for(network, train=300, test=200):
    whole = snnhw.Split(*noisy_images(network, train + test))
    return snnhw.Dataset(whole[:train], whole[train:])


@pytest.fixture(scope="module")
def data():
    return dataset_for(NETWORK)


@pytest.fixture(scope="module")
def done(data):
    return snnhw.compare(NETWORK, data, seeds=3, widths=[12, 4, 4])


def test_each_figure_is_that_of_a_training_on_its_own(done, data):
    assert done.seeds == (7, 8, 9)
    assert [(width.bits, width.weight_bytes) for width in done.widths] == [
        (4, 105),
        (8, 210),
        (12, 315),
    ]
    for number, seed in enumerate(done.seeds):
        floating = snnhw.train(NETWORK, data, backend="float", seed=seed)
        assert done.in_float.accuracies[number] == floating.accuracy
        for width in done.widths:
            network = replace(NETWORK, layers=(replace(NETWORK.layers[0], weight_bits=width.bits),))
            learned = snnhw.train(network, data, seed=seed)
            rounded = snnhw.evaluate(snnhw.Model(network, floating.model.state), data)
            assert width.learned.accuracies[number] == learned.accuracy
            assert width.quantised.accuracies[number] == rounded.accuracy
    assert len({width.learned.accuracies for width in done.widths}) == 3
    assert (done.learned, done.quantised) == (done.widths[1].learned, done.widths[1].quantised)
    assert done.float_accuracy == done.in_float.accuracies[0]
    assert done.fixed_accuracy == done.learned.accuracies[0]
    assert not any(Path().iterdir())


def test_results_do_not_depend_on_the_threads(done, data, monkeypatch):
    for cores in (1, 8):
        monkeypatch.setattr(trials, "usual_jobs", lambda *_, cores=cores, **__: cores)
        again = snnhw.compare(NETWORK, data, seeds=3, widths=[4, 12])
        assert (again.widths, again.findings) == (done.widths, done.findings)


def test_an_interruption_ends_the_other_trainings(data, monkeypatch):
    finished = []

    def train(*args, **options):
        finished.append(snnhw.train(*args, **options))

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(trials, "train", train)
    monkeypatch.setattr(trials, "record_training", interrupt)
    with pytest.raises(KeyboardInterrupt):
        snnhw.compare(NETWORK, data, epochs=10_000)
    assert not finished


@pytest.mark.parametrize("bits", range(4, 13))
def test_quantising_rounds_to_the_nearest_step_and_stays_within_the_registers(bits):
    model, top = untrained(HOMEOSTATIC), 2 ** (bits - 1) - 1
    weights = model.state["layer0.weights"]
    weights[:] = np.random.RandomState(bits).uniform(-1, 2.3, weights.shape).clip(-0.7, 2)
    model.state["layer0.offsets"][0, :2] = 10, 32767 * 2 / (7 * 2**4)  # The most at 4 bits.

    rounded = quantise(model, with_width(HOMEOSTATIC, bits))
    state = snnhw.load_model(rounded.save("model.npz")).state  # Which checks every bound.
    steps = [[round(Fraction(weight) * top / 2) for weight in row] for row in weights.tolist()]
    assert state["layer0.weights"].tolist() == steps
    assert np.max(steps) == top
    assert state["layer0.gain"].item() == round(0.15 * top / 2 * 2 ** (16 - bits))
    assert state["layer0.offsets"][0, :2].tolist() == [round(5 * top * 2 ** (8 - bits)), 32767]


def test_the_interval_over_seeds_is_the_paired_t_tests():
    fixed, floating = np.random.RandomState(0).rand(2, 5, 300) < [[[0.8]], [[0.9]]]
    expected = stats.ttest_rel(fixed.mean(axis=1), floating.mean(axis=1)).confidence_interval()
    found = contrast(fixed, floating)
    assert found.over_seeds == pytest.approx(tuple(expected))
    assert found.clear
    assert contrast(fixed[:1], floating[:1]).over_seeds is None


@pytest.mark.parametrize("images", [3, 30, 1000])
def test_the_interval_over_images_holds_the_true_gap(images):
    """Only float is right for 6% of all images, and only fixed point for 2%."""
    draws = np.random.RandomState(images).rand(500, 1, images)
    found = [contrast(draw > 0.06, draw < 0.98).over_images for draw in draws]
    held = np.mean([interval.low <= -0.04 <= interval.high for interval in found])
    assert 0.93 < held <= (0.98 if images == 1000 else 1)


def test_a_gap_must_stand_out_from_both_noises():
    right = np.ones((3, 1000), bool)
    one_bad_seed, few_bad_images = right.copy(), right.copy()
    one_bad_seed[0, :300] = few_bad_images[:, :3] = False
    assert contrast(one_bad_seed, right).over_images.excludes_zero
    assert not contrast(one_bad_seed, right).clear
    assert contrast(few_bad_images, right).over_seeds.excludes_zero
    assert not contrast(few_bad_images, right).clear
    assert not contrast(few_bad_images[:2], right[:2]).over_seeds.excludes_zero


def test_the_tables_follow_the_numbers(done):
    def row(title, comparison):
        (line,) = (line for line in comparison.findings if line.startswith(title))
        return line.removeprefix(title).split()

    right = np.ones((3, 200), bool)
    worse = np.arange(200) >= [[19], [20], [21]]
    loss, gain, same = (
        replace(done, learned=contrast(*pair))
        for pair in ((worse, right), (right, worse), (right, right))
    )
    gaps = [row("gap, in points", comparison)[-1] for comparison in (loss, gain, same)]
    assert gaps == ["-10.00*", "+10.00*", "+0.00"]
    # The seeds' gaps are half a point apart, and t is 4.303 for two degrees of freedom.
    assert row("95% over seeds", loss)[-3:] == ["-11.24", "to", "-8.76"]
    assert row("accuracy", loss)[::2] == [f"{done.in_float.mean:.2%}", "90.00%"]
    narrow = done.widths[0]
    assert row("4 ", done)[::2] == [f"{narrow.quantised.mean:.2%}", f"{narrow.learned.mean:.2%}"]
    assert any("snnhw sweep" in line for line in done.findings)


def test_saturation_is_found_where_it_was_put():
    encoder = {"kernel": [[1]], "polarity": "on-off"}
    network = small_network(encoder=encoder, neurons=4, leak=0, gain=1)
    weights = np.full((4, 5, 6, 2), -3)
    weights[0, 1, 2], weights[:3, 4, 0, 1] = 127, -127
    model = fresh_model(network, weights.reshape(4, -1))
    (layer,) = saturation(fresh_model(network), model, np.full((1, 5, 6), 255, np.uint8))
    assert (layer.fixed.at_upper, layer.fixed.at_lower) == (2 / 240, 3 / 240)
    assert layer.floating.at_bounds == 0
    assert np.argwhere(layer.fixed.places).tolist() == [[1, 2], [4, 0]]
    assert layer.fixed.places[4, 0] == 3 / 8
    # All 30 ON inputs fire. They could give 30 x 127, which takes 13 bits with the sign.
    assert (layer.potential_peak, layer.potential_bits, layer.spare_bits) == (90, 13, 5)


def test_offsets_at_their_limit_are_counted():
    model = fresh_model(HOMEOSTATIC)
    model.state["layer0.offsets"][0, :2] = 32767, 16000
    (layer,) = saturation(fresh_model(HOMEOSTATIC), model, noisy_images(HOMEOSTATIC, 1)[0])
    assert (layer.fixed.offsets_at_limit, layer.fixed.highest_offset) == (1 / 5, 1)
    assert (layer.floating.offsets_at_limit, layer.floating.highest_offset) == (0, 0)


def test_what_rounding_does_to_constants_and_tables():
    rule = {"a_plus": 0.2, "tau_plus": 0.4, "imprint_fired": 0.2, "imprint_silent": 0}
    network = small_network(plasticity=rule, weight_bits=4, leak=0.0004).with_training(epochs=40)
    leak, imprint, *_ = rounded_constants(network)
    assert (leak.key, leak.held, leak.error) == ("layers[0].leak", 0, -1)
    assert (imprint.key, imprint.held) == ("layers[0].plasticity.imprint_fired", 1 / 7)
    for table, epoch in zip(
        rounded_tables(lower(network), lower(network).layers[0]), (1, 40), strict=True
    ):
        steps = [7 * 0.2 * 0.94 ** (epoch - 1) * math.exp(-age / 0.4) for age in range(5)]
        assert (table.epoch, table.entries) == (epoch, 5)
        assert table.below_one_step == sum(step < 1 for step in steps)
        assert table.lost == sum(step < 2**-13 for step in steps) > 0
    staged = lower(STAGED)
    assert [table.epoch for table in rounded_tables(staged, staged.layers[0])] == [1]


def test_answers_by_image_and_as_text_in_a_spreadsheet():
    answers = Answers(*np.array([[0, 1, 2, 3, 4], [0, 1, 0, 0, 4], [0, 0, 2, 1, 0], [0] * 5]))
    assert answers.counts == {"both": 1, "only_float": 2, "only_fixed": 1, "neither": 1}
    assert replace(answers, labels=np.array([2, 0, 2, 1, 2])).baseline == 3 / 5
    assert answers.examples("only_float", 9) == [1, 4]
    file = answers.as_csv(("=1+1", "-1", " @猫", 'a,"b"', "x;+A1")).decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(file)))
    assert [row["label"] for row in rows] == ["'=1+1", "-1", "' @猫", 'a,"b"', "x;'+A1"]
    assert list(rows[1].values()) == ["1", "-1", "-1", "'=1+1", "'=1+1", "only_float"]


@pytest.mark.parametrize("backend", ["golden", "float"])
@pytest.mark.parametrize("network", [NETWORK, HOMEOSTATIC, STAGED])
def test_a_learning_curve_changes_nothing_and_ends_at_the_result(network, backend):
    data = dataset_for(network)
    watched, alone = (
        record_training(network, data, backend),
        snnhw.train(network, data, backend=backend),
    )
    np.testing.assert_equal(watched.trained.model.state, alone.model.state)
    history = watched.history
    assert history.accuracy[-1] == alone.accuracy
    if network is STAGED:
        assert history.shown[-3:].tolist() == [450, 750, 1050]
        assert np.array_equal(np.isnan(history.accuracy), history.shown <= 450)
        assert (history.moved[-3] > 0).tolist() == [True, False]
        return
    assert history.shown[0] == 75
    for point in (1, -2):  # Within the first batch, and after it.
        stage = Stage(layers=(0,), images=int(history.shown[point]))
        short = replace(network, training=replace(network.training, stages=(stage,)))
        assert history.accuracy[point] == snnhw.train(short, data, backend=backend).accuracy


def test_a_learning_curve_counts_repeats():
    network = replace(STAGED, training=replace(STAGED.training, repeats=3))
    record = record_training(network, dataset_for(network))
    assert record.history.stage_ends == (450, 450 + 2 * 3 * 300)
    assert record.history.shown[-1] == 450 + 2 * 3 * 300
    assert record.history.accuracy[-1] == record.trained.accuracy


def test_long_trainings_are_repeated_less():
    edge, conv = (snnhw.load_network(name).for_data(Shape(28, 28, 10)) for name in ("edge", "conv"))
    assert default_plan(edge, 60_000) == default_plan(conv, 4000) == (5, (4, 5, 6, 8, 12))
    assert default_plan(conv, 60_000) == (3, (4, 6))
