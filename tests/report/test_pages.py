import csv
import html
import io
import json
import re
import shlex
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import snnhw
from snnhw.cli.main import main
from snnhw.report.confusion import confusion
from snnhw.report.raster import raster
from snnhw.report.weights import weight_maps, weight_sheet
from tests.pages import read_page
from tests.support import (
    REWARD_LAYER,
    conv_layer,
    fresh_model,
    layered_network,
    noisy_images,
    retina_network,
    small_network,
    stdp_layer,
    write_idx_folder,
)

NAMES = ('"><script>alert(1)</script>', r"$\frac{$ & {{ 7 * 7 }}", "猫 " + "long " * 60 + "cat")


def dataset_for(network, train, test, classes=()):
    whole = snnhw.Split(*noisy_images(network, train + test))
    return snnhw.Dataset(whole[:train], whole[train:], classes)


def test_the_command_on_the_page_gives_the_same_files(capsys):
    network, config, folder = small_network(), "-it's <b>.toml", Path("my $data")
    write_idx_folder(folder, noisy_images(network, 200), noisy_images(network, 50))
    Path(config).write_text(snnhw.describe(network))
    options = ["--data", str(folder), "--epochs", "2", "--seeds", "2", "--widths", "4,6", "--json"]
    assert main(["compare", f"./{config}", *options]) == 0
    done = json.loads(capsys.readouterr().out)
    assert [width["bits"] for width in done["widths"]] == [4, 6, 8]

    text = read_page(done["report"]).text
    gap_table = " ".join(done["findings"][: done["findings"].index("")])
    figures = re.findall(r"[+-]?\d+\.\d+[%*]?", gap_table)
    assert figures and all(figure.replace("-", "\N{MINUS SIGN}") in text for figure in figures)
    assert "No RTL was simulated" in text
    with Path(done["predictions_file"]).open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert np.mean([row["fixed"] == row["label"] for row in rows]) == done["fixed_accuracy"]
    assert np.mean([row["fixed"] == row["float"] for row in rows]) == done["agreement"]
    assert Counter(row["right"] for row in rows) == Counter(done["answers"])

    command = text.partition("To reproduce this snnhw ")[2].partition(" Seed ")[0]
    assert main([*shlex.split(command), "--out", "again"]) == 0
    assert "Findings" in capsys.readouterr().out
    for file in map(Path, (done["report"], done["predictions_file"])):
        assert Path("again", file.name).read_bytes() == file.read_bytes()


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize(
    "network",
    [
        layered_network(
            conv_layer(kernel=2, pool=2) | {"weight_bits": 5},
            REWARD_LAYER,
            stages=[{"layers": [0], "images": 50}, {"layers": [1]}],
            polarity="on-off",
        ),
        layered_network(
            stdp_layer(inhibition={"winners": 2}, threshold={"rule": "mean", "gain": 2}),
            stdp_layer(homeostasis={"rise": 0.1}, refractory=2),
            coding="periodic",
            steps=200,
        ),
        retina_network(8, 7, REWARD_LAYER, scales=2),
    ],
    ids=["convolution", "unsupervised", "retina"],
)
def test_every_kind_of_network_has_a_page_on_which_names_stay_text(network):
    data = dataset_for(network, 60, 20, NAMES)
    done = snnhw.compare(network, data, epochs=2, seeds=1, widths=[4], out=".")
    page = read_page(done.report)
    assert all(name in page.text for name in NAMES)
    assert b"Threshold" in page.picture("The last layer's potentials")
    assert "The data came from Python" in page.text
    shown = re.findall(r'"description"><code>(.*)</code>', done.report.read_text("utf-8"), re.S)
    Path("network.toml").write_text(html.unescape(*shown))
    assert snnhw.load_network("network.toml") == done.fixed.model.network
    assert Image.open(io.BytesIO(weight_maps(done.fixed.model))).width < 1600


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
def test_the_most_classes_and_one_blank_test_image():
    network = small_network(classes=256, neurons=256)
    data = dataset_for(network, 300, 1, tuple(f"c{value}" for value in range(256)))
    data = replace(data, test=snnhw.Split(0 * data.test.images, data.test.labels))
    done = snnhw.compare(network, data, epochs=1, seeds=2, widths=(), out=".")
    page = read_page(done.report)
    assert Image.open(io.BytesIO(page.picture("Confusion matrix"))).size == (256, 256)
    assert not done.learned.clear
    assert "Guessing the commonest class gets 100.00%" in page.text


def test_a_class_with_many_neurons_takes_several_rows():
    model = replace(fresh_model(small_network(classes=2, neurons=120)), classes=("cat", "dog"))
    sheet = weight_sheet(model)
    assert sheet.names == ["cat"] * 3 + ["dog"] * 3
    assert sheet.title == "Learned weights of 120 neurons"


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_plot_of_the_weights_takes_any_names():
    plain = fresh_model(small_network())
    assert weight_maps(replace(plain, classes=NAMES)) != weight_maps(plain)


def test_confusion_has_a_row_for_each_true_class():
    matrix = confusion(np.array([0, 0, 0, 1, 1]), np.array([0, 2, 2, 0, 1]), 3)
    assert matrix.counts.tolist() == [[1, 0, 2], [1, 1, 0], [0, 0, 0]]
    assert matrix.commonest_mistakes(10) == [(0, 2), (1, 0)]


def test_the_raster_tells_what_the_model_decides(trained, sample):
    with snnhw.open_backend("golden", trained.model) as golden:
        decided = golden.classify(sample.test.images[:100])
    for index in (decided.fired.argmax(), decided.fired.argmin()):
        seen = raster(trained.model, sample.test.images[index])
        expected = decided.neuron[index], decided.step[index], decided.fired[index]
        assert (seen.neuron, seen.step, seen.fired) == expected
