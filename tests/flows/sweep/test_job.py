import csv
import json
import shlex
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from PIL import Image

import snnhw
from snnhw.cli.main import main
from snnhw.data.splitting import held_places
from snnhw.flows import run as run_flow
from snnhw.flows.estimation import Size
from snnhw.flows.hardware import Built
from snnhw.flows.inputs import network_and_data
from snnhw.flows.sweep import job, scoring, steps
from snnhw.flows.sweep.folder import locked
from snnhw.flows.sweep.outputs import Outputs
from snnhw.flows.sweep.table import as_csv
from tests.pages import read_page
from tests.sweeps import figures, files_in


def check_against_its_description(point, data, seed):
    network, prepared = network_and_data(point.description, data)
    assert network == point.network
    usual = network_and_data("edge", data)[1]  # Every input is scored on the same pictures.
    rest, held = (prepared.train[places] for places in held_places(usual.train, 0.2, seed))
    trained = snnhw.train(network, replace(prepared, train=rest))
    assert point.model.read_bytes() == trained.model.save("model.npz").read_bytes()
    with snnhw.open_backend("golden", trained.model) as golden:
        assert point.accuracy == np.mean(golden.classify(held.images).label == held.labels) > 0.2


def test_a_point_scores_as_its_description_does_on_held_out_images(quick, digits):
    for point in quick("neurons=10,30", seed=7).points:
        check_against_its_description(point, digits, seed=7)


@pytest.mark.parametrize("vary", [{"input.height": [7, 10]}, {"adapt.max_pixels": [49, 100]}])
def test_each_size_of_input_gets_its_own_images(quick, digits, vary):
    done = quick(vary | {"neurons": [10], "lanes": [2]})
    assert [point.network.shape for point in done.points] == [(7, 7, 10), (10, 10, 10)]
    for point in done.points:
        check_against_its_description(point, digits, seed=1)


def test_the_test_split_changes_nothing(quick, digits):
    other = snnhw.Split(255 - digits.test.images, np.roll(digits.test.labels, 1))
    quick("neurons=10,20", out="one")
    Path("one").rename("kept")
    quick("neurons=10,20", out="one", data=replace(digits, test=other))
    assert files_in("one") == files_in("kept")


def test_lanes_and_boards_share_a_training_and_the_longest_goes_first(quick, inline):
    done = quick({"neurons": [10, 40], "lanes": [1, 4], "board": ["icebreaker", "ulx3s-25f"]})
    assert inline.trained() == [40, 10]
    slow, slow_ecp5, fast, _ = done.points[4:]
    assert slow.accuracy == fast.accuracy and (slow.lanes, fast.lanes) == (1, 4)
    assert fast.images_per_second > 2 * slow.images_per_second
    assert slow_ecp5.images_per_second == pytest.approx(slow.images_per_second * 75 / 42, rel=0.05)
    assert "--board ulx3s-25f --lanes 1" in slow_ecp5.command


def test_settings_that_come_to_the_same_design_are_one_point(quick):
    done = quick({"neurons": [10], "plasticity.rule": ["reward", "stdp"], "rate": [0.1, 0.2]})
    assert [list(point.settings.values())[1:] for point in done.points] == [
        ["reward"],
        ["stdp", 0.1],
        ["stdp", 0.2],
    ]


def test_bad_points_are_recorded_and_only_accidents_are_tried_again(quick, inline):
    inline.fails = lambda step, network: step == "learn" and network.layers[0].neurons == 30
    vary = {"neurons": [5, 10, 20, 30, 4000], "lanes": [12], "weight_bits": [4]}
    done = quick(vary)
    assert [point.status for point in done.points] == [
        "invalid", "invalid", "scored", "failed", "too large",
    ]  # fmt: skip
    causes = ["one for each class", "lanes must be from 1 to 10", "", "power went", "SPRAMs"]
    assert all(
        said in (point.reason or "") for said, point in zip(causes, done.points, strict=True)
    )
    assert inline.trained() == [20] and [point.number for point in done.front] == [3]

    inline.fails = lambda step, network: False
    assert quick(vary).points[3].status == "scored"
    assert [step for step, _ in inline.taken] == ["learn", "speed"]


def test_stored_steps_are_used_again_only_for_the_same_inputs(quick, inline, digits, monkeypatch):
    first = quick("neurons=10")
    assert inline.trained() == [10]
    assert figures(quick("neurons=10")) == figures(first) and not inline.taken
    assert quick("neurons=20,10").trained == 1 and inline.trained() == [20]

    images = digits.train.images.copy()
    images[3, 6, 6] ^= 1
    touched = replace(digits, train=snnhw.Split(images, digits.train.labels))
    renamed = replace(digits, classes=tuple("abcdefghij"))
    for change in ({"data": touched}, {"data": renamed}, {"seed": 2}, {"epochs": 2}):
        assert quick("neurons=10", **change).trained == 1
    other_board = quick("neurons=10", board="ulx3s-25f")
    assert other_board.trained == 0 and other_board.best.area != first.best.area

    for entry in Path("sweep/sweep-cache").glob("*.zip"):
        entry.write_bytes(entry.read_bytes()[:-30])
    repaired = quick("neurons=10")
    assert (repaired.trained, figures(repaired)) == (1, figures(first))

    monkeypatch.setattr(scoring, "code_version", lambda: "newer")
    assert quick("neurons=10").trained == 1


def test_optuna_resumes_the_same_way_after_an_accident(quick, inline):
    options = {"search": "optuna", "trials": 10, "generation": 4}
    vary = {"neurons": [10], "lanes": [2], "gain": "0.1..0.4"}
    whole = quick(vary, out="whole", **options)
    gain = whole.points[2].network.layers[0].threshold.gain
    inline.fails = lambda step, network: network.layers[0].threshold.gain == gain
    assert quick(vary, jobs=3, **options).points[2].status == "failed"
    inline.fails = lambda step, network: False
    assert figures(quick(vary, jobs=2, **options)) == figures(whole)
    assert figures(quick(vary, seed=2, **options | {"trials": 1}))[0][0] != whole.points[0].settings


def test_a_new_sweep_removes_the_old_ones_files_and_none_of_the_users(quick):
    Path("sweep").mkdir()
    Path("sweep/sweep.csv").write_text("mine")
    old = quick("neurons=10,20,30,40")
    assert [path.read_text() for path in old.set_aside] == ["mine"]
    gone, edited, annotated, begun_from = (point.description for point in old.points)
    edited.write_text("edited")
    annotated.with_name("notes.txt").write_text("notes")

    new = quick("neurons=50", config=begun_from)
    assert not gone.parent.exists() and not new.set_aside
    theirs = [*old.set_aside, edited, annotated.with_name("notes.txt"), begun_from]
    ours = [new.best.description, new.best.model, new.table, new.report]
    assert {Path("sweep", path) for path in files_in("sweep")} == {*theirs, *ours}


def test_the_front_is_placed_until_it_stands(quick, monkeypatch):
    """The most accurate point misses timing, so the one that it had beaten takes its place."""
    monkeypatch.setattr(steps, "estimate_size", lambda *_: Size(2, 1, 1, 0, 3000, None))
    monkeypatch.setattr(steps, "estimate_cycles", lambda *_, **__: 1000)
    vary = {"neurons": [10], "floor": [0.2, 0.6, 0.95]}
    first, second, third = sorted(
        quick(vary).points, key=lambda point: point.objectives, reverse=True
    )

    def synth(model, folder, **_):
        if model.network == first.network:
            Path(folder, "failed-build.log").write_text("log")
            raise snnhw.CheckError(f"timing is not met (the tools' log is {folder})")
        Path(folder, "snnhw.bin").write_text("bits")
        counts = {"logic_cells": 100, "block_rams": 1, "sprams": 0}
        resources = {name: {"used": count, "available": 5280} for name, count in counts.items()}
        return Built(None, None, 0, 42, 50.0, resources, 2, 1)

    monkeypatch.setattr(steps, "synth", synth)
    monkeypatch.setattr(steps, "_compile_tools", lambda family: None)
    done = quick(vary, synth=True)
    missed = done.points[first.number - 1]
    assert (missed.status, missed.reason) == ("not built", "timing is not met")
    assert missed.description.with_name("failed-build.log").read_text() == "log"
    assert [(point.number, point.area) for point in done.front] == [(second.number, 116)]
    assert done.best.bitstream.read_text() == "bits"
    assert not done.points[third.number - 1].placed
    assert quick(vary, synth_all=True).points[third.number - 1].placed
    assert not quick(vary).best.placed and not done.best.bitstream.exists()


def test_the_table_holds_no_formula(quick):
    point = quick({"neurons": [10], "floor": [-0.5], "kernel": [[[1]]]}).best
    text = as_csv([replace(point, reason="=1+1", model=Path("@x"))], list(point.settings))
    (row,) = csv.DictReader(text.decode("utf-8-sig").splitlines())
    assert (row["reason"], row["model"], row["encoder.floor"]) == ("'=1+1", "'@x", "-0.5")
    assert (row["encoder.kernel"], float(row["accuracy"])) == ("[[1]]", point.accuracy)


def test_the_report(inline, digits):
    named = replace(digits, classes=("<script>", "my test image", *"abcdefgh"))
    done = job.sweep("edge", named, vary="neurons=5,20,4000", epochs=1, out="<b>")
    page = done.report.read_text()
    assert "<script>" not in page and "&lt;script&gt;" in page and "&lt;b&gt;/points" in page
    for said in (f"{done.best.accuracy:.2%}", f"~{done.best.area:,}", "one for each", "SPRAMs"):
        assert said in page
    assert "validation image" in page and page.count("test image") == page.count("my test image")
    assert "my validation image" not in page and "Test " not in page

    prepared = network_and_data("edge", digits)[1]
    rest, held = (prepared.train[places] for places in held_places(prepared.train, 0.2, 1))
    validation = replace(prepared, train=rest, test=held)
    pair = snnhw.compare(done.best.network, validation, seeds=1, widths=())
    text = read_page(done.report).text
    assert f"Learned in float {pair.float_accuracy:.2%}" in text
    assert f"The same answer {pair.agreement:.1%}" in text


def test_the_command_and_the_one_on_its_page(inline, capsys, monkeypatch):
    command = "sweep --vary neurons=10,20 --vary lanes=2 --epochs 1 --json --out 'my sweep'"
    assert main(shlex.split(command)) == 0
    done = json.loads(capsys.readouterr().out)
    assert done["validation_images"] == 800 and len(done["points"]) == 2
    assert done["front"][0]["accuracy"] == max(point["accuracy"] for point in done["points"])

    page = Path(done["report"]).read_text().replace("&#39;", "'")
    again = page[page.index("<code>snnhw sweep") + len("<code>snnhw") :].partition("</code>")[0]
    monkeypatch.setattr(Outputs, "_report", lambda self: b"report")
    assert main([*shlex.split(again), "--out", "my sweep"]) == 0
    printed = capsys.readouterr().out
    assert "2 scored; 0 networks trained" in printed
    assert f"{done['front'][0]['accuracy']:.2%}" in printed


def test_a_points_command_rebuilds_it_from_large_pictures_into_its_own_folder(
    quick, sample, monkeypatch
):
    folder = Path("my 'pictures'")
    for number in np.flatnonzero(sample.train.labels < 3)[:60]:
        path = folder / f"digit {sample.train.labels[number]}" / f"{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(255 - sample.train.images[number]).resize((200, 150)).save(path)
    point = quick({"neurons": [6], "lanes": [2]}, data=str(folder), out="-a b").best
    assert point.network.shape.width < 50

    def verify(net, *_, lanes, **__):
        assert lanes == 2
        figures = {"cycles_per_image": 1, "stage_cycles": (), "images": 1, "head_start": 0}
        return Mock(mismatch=None, mismatches=0, paths=(), **figures)

    def synth(model, out, *, board, lanes):
        return Built(out / "snnhw.bin", None, 0, 42, 50.0, {}, lanes, 1)

    export = Mock()
    stand_ins = {"verify": verify, "synth": synth, "export": export}
    for name, stand_in in (stand_ins | {"render": lambda *_, origin, **__: origin.command}).items():
        monkeypatch.setattr(run_flow, name, stand_in)
    before = files_in("-a b")
    assert main(shlex.split(point.command)[1:]) == 0
    out = point.description.with_name("run")
    rebuilt, scored = map(snnhw.load_model, (out / "model.npz", point.model))
    assert rebuilt.network == point.network
    assert (rebuilt.classes, rebuilt.preparation) == (scored.classes, scored.preparation)
    assert export.call_args.kwargs["lanes"] == 2
    assert (out / "report.html").read_text().endswith("--lanes 2")
    assert before.items() < files_in("-a b").items() and not Path("out").exists()


def test_more_logic_than_the_chip_has_is_on_the_front_only_once_it_is_built(
    quick, monkeypatch, capsys
):
    cells = {10: 5000, 40: 5281}  # Of 5,280.

    def estimate_size(network, *_):
        return Size(2, 1, 1, 0, cells[network.layers[0].neurons], None)

    resources = {"logic_cells": {"used": 4500, "available": 5280}}
    monkeypatch.setattr(steps, "estimate_size", estimate_size)
    built = Mock(fmax_mhz=50, resources=resources, clock_mhz=42)
    monkeypatch.setattr(steps, "synth", lambda *_, **__: built)
    monkeypatch.setattr(steps, "_compile_tools", lambda family: None)
    tight, over = quick("neurons=10,40").points
    assert over.accuracy > tight.accuracy and (tight.on_front, tight.is_tight) == (True, True)
    assert (over.status, over.on_front, over.command) == ("doubtful", False, None)
    assert "about 5,281 logic cells" in over.reason

    built = quick("neurons=10,40", synth=True).best
    assert (built.number, built.status, built.reason, built.is_tight) == (2, "scored", None, False)

    assert main(["sweep", "--vary", "neurons=10,40,5,6", "--epochs", "1"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "1: near the limit" in printed
    assert "Invalid point 3: layers[0].neurons must be" in printed
    assert "Doubtful point 2: it needs about 5,281" in printed


def test_if_nothing_succeeds_it_says_why(inline, capsys):
    assert main(["sweep", "--vary", "neurons=5,4000"]) == 1
    said = capsys.readouterr().err
    assert "1 invalid (point 1: layers[0].neurons must be" in said and "1 too large" in said
    assert "No point succeeded" in Path("sweep/sweep.html").read_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--vary nuerons=1", "did you mean"),
        ("--vary epochs=1,2 --epochs 3", "leave out --epochs"),
        ("--trials 5", "is for --search optuna"),
        ("--search optuna --trials 0", "trials must be from 1"),
        ("--search luck", "grid and optuna"),
        ("--jobs 0", "jobs must be"),
        ("retina-64", "nothing to learn"),
    ],
)
def test_bad_options_are_refused_before_any_file(options, cause, capsys):
    assert main(["sweep", *options.split()]) == 2
    assert cause in capsys.readouterr().err and not list(Path().iterdir())


def test_two_sweeps_do_not_share_a_folder(quick):
    with locked(Path("sweep")), pytest.raises(snnhw.InputError, match="another sweep"):
        quick("neurons=10")
