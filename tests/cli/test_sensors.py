"""Each kind of sensor through the commands that need no gateware."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import snnhw
from snnhw.cli.main import main
from snnhw.data.sensors.synthetic import synthetic_data
from snnhw.spec.input import Input
from snnhw.spec.kinds import InputKind

SENSORS = [kind for kind in InputKind if kind not in (InputKind.IMAGE, InputKind.SPIKES)]


@pytest.mark.parametrize("kind", SENSORS)
def test_a_preset_learns_its_synthetic_data_and_says_so(kind, cli):
    done = snnhw.compare(str(kind), seeds=1, widths=[], epochs=4, out="out")
    test, model = done.fixed.test, done.fixed.model
    assert min(test.recall.values()) >= 0.8
    page = Path("out/compare.html").read_text()
    assert f"80 synthetic test {kind.noun}s" in page and "Spike counts" in page
    assert not re.search(r"\bimages?\b", re.sub(r"<style>.*</style>|<[^>]*>", "", page, flags=re.S))

    model.save("model.npz")
    scored = cli("eval model.npz")
    assert (scored["accuracy"], scored["held_back"]) == (test.accuracy, test.held_back)
    raw = list(synthetic_data(kind, Input())[0].test.images)
    assert snnhw.classify("model.npz", raw) == [model.classes[n] for n in test.predictions]
    with snnhw.open_backend("golden", model) as network:
        for samples in (raw, snnhw.prepare_images(model, raw)):
            np.testing.assert_array_equal(network.classify(samples).label, test.predictions)


def test_a_long_recording_gets_a_timeline(cli, capsys):
    def shaking(*strengths):
        noise = np.random.RandomState(len(strengths)).normal(size=2560 * len(strengths))
        frame = pd.DataFrame({"time": np.arange(len(noise)) / 100, "z": noise})
        return frame.assign(z=frame.z * np.repeat(strengths, 2560))

    labelled = shaking(0.01, 2, 0.01, 2).assign(label=np.repeat(["still", "shaken"] * 2, 2560))
    labelled.to_csv("labelled.csv", index=False)
    shaking(0.01, 2).to_csv("new.csv", index=False)
    assert cli("train signal --data labelled.csv --out model.npz")["sure_accuracy"] == 1

    windows = cli("predict model.npz new.csv")["predictions"]
    assert [(one["first_row"], one["start_time"]) for one in windows[:2]] == [(1, 0), (65, 0.64)]
    labels = [window["label"] for window in windows]
    assert labels[:39] == ["still"] * 39 and labels[40:] == ["shaken"] * 39
    assert windows[39]["lead"] < min(window["lead"] for window in windows[:39])

    main(["predict", "model.npz", "new.csv"])
    _, *lines = capsys.readouterr().out.splitlines()
    assert re.match(r" +0\.00 to \S+ +still", lines[0]) and "to 51.19" in lines[-1]
    counts = [int((re.findall(r"(\d+) in a row", line) or [1])[0]) for line in lines]
    assert sum(counts) == len(windows) > 3 * len(lines)
    assert sum(n for n, line in zip(counts, lines, strict=True) if "unsure" in line) == sum(
        window["unsure"] for window in windows
    )

    assert snnhw.classify("model.npz", [shaking(2), shaking(0.01).z]) == ["shaken", "still"]
    model = snnhw.load_model("model.npz")
    cli("export model.npz --out rtl")
    (offset,), (scale,) = model.preparation.sensor.offsets, model.preparation.sensor.scales
    assert f"| 0 | z | {offset} | {scale} |" in Path("rtl/registers.md").read_text()
