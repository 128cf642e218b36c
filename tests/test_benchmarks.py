"""The benchmarks take hours, so these test their runner, and that their catalogue is sound."""

import inspect
import json
import pkgutil
import re
import sys
from pathlib import Path

import brian2
import numpy as np
import pytest

import snnhw
from benchmarks import variants
from benchmarks.__main__ import choose, main
from benchmarks.catalogue import PARTS
from benchmarks.commands import watched
from benchmarks.part import BenchmarkError, Part, Target
from benchmarks.peers import brian2_networks
from benchmarks.peers.timing import run_layer
from benchmarks.subject import Subject
from snnhw.ir.graph import lower
from snnhw.model.floating.backend import FloatBackend
from tests.support import ROOT


def gives(_, *values):
    for value in values:
        yield "ratio", 1 / value


def part(name, *values, **targets):
    return Part(name, 1, f"{__name__}:gives", values, targets)


@pytest.mark.parametrize(
    ("value", "status"), [(1, 0), (0.5, 0), (1.01, 1), (0.49, 1), (float("nan"), 1)]
)
def test_the_exit_status_follows_the_target(value, status, capsys):
    assert main([], [part("only", value, ratio=Target(1, 2))]) == status
    assert ("MISSES 1 to 2" in capsys.readouterr().out) == bool(status)


def test_a_failed_part_stops_no_other_and_all_is_saved():
    parts = [part("broken", 4, 0), part("silent", ratio=Target(1)), part("sound", 2)]
    assert main(["--save", "results.json"], parts) == 1
    saved = json.loads(Path("results.json").read_text())["parts"]
    assert [[figure["value"] for figure in each["figures"]] for each in saved.values()] == [
        [0.25],
        [],
        [0.5],
    ]
    assert "ZeroDivisionError" in saved["broken"]["failure"]
    assert "no such figure" in saved["silent"]["failure"]
    assert saved["sound"]["failure"] is None


@pytest.mark.parametrize("words", [["nothing"], ["--save", "."], ["--skip", "sound"]])
def test_bad_options_are_refused_before_any_work(words, capsys):
    assert main(words, [part("sound", 2)]) == 2
    printed = capsys.readouterr()
    assert printed.err.count("\n") == 1
    assert not printed.out


def test_parts_are_chosen_by_whole_words():
    def names(wanted, skipped=()):
        return [part.name for part in choose(PARTS, wanted, skipped)]

    assert names(["Conv.cycles"]) == ["conv.cycles.icebreaker"]
    assert names(["edge.accuracy"], ["float"]) == ["edge.accuracy.fixed"]
    assert all(names([part.name]) == [part.name] for part in PARTS)


# PyTorch is too large to install for the tests.
@pytest.mark.parametrize("part", choose(PARTS, [], ["snntorch"]), ids=lambda part: part.name)
def test_each_part_can_be_called(part):
    inspect.signature(pkgutil.resolve_name(part.function)).bind(None, *part.arguments)


def test_the_manual_names_only_parts_that_exist():
    text = " ".join(page.read_text() for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    commands = re.findall(r"python -m benchmarks((?:\s[a-z][\w.-]*)+)", text)
    assert len(commands) > 10
    assert all(choose(PARTS, command.split(), []) for command in commands)


def test_every_variant_is_a_description_of_its_own():
    for preset, rows in (("conv", variants.CONV.values()), ("paper", [variants.PAPER])):
        for row in rows:
            networks = {variants.varied(snnhw.load_network(preset), cell) for cell in row.values()}
            assert len(networks) == len(row)
            assert snnhw.load_network(preset) in networks


def test_validation_takes_nothing_from_the_test_split(sample):
    split = Subject("sample").validation
    assert (
        split.train.images.tobytes() + split.test.images.tobytes() == sample.train.images.tobytes()
    )


def test_memory_is_summed_over_all_processes():
    holds = "import sys, subprocess; held = b'x' * 2**26; subprocess.run(sys.argv[1:])"
    last = "import time; time.sleep(1); print('{}')"
    ran = watched(*[sys.executable, "-c", holds] * 2, sys.executable, "-c", last)
    assert 128 < ran.mebibytes < 192
    with pytest.raises(BenchmarkError, match="ended with 3"):
        watched(sys.executable, "-c", "raise SystemExit(3)")


@pytest.mark.parametrize("setup", brian2_networks.SETUPS)
def test_brian2_learns_what_the_float_model_learns(setup, sample, monkeypatch):
    monkeypatch.setitem(brian2.prefs, "codegen.target", "numpy")
    network = variants.varied(brian2_networks.SETUPS[setup].network(), {"layers.0.neurons": 10})
    model = FloatBackend(lower(network.for_data(sample.shape)))
    images = sample.train.images[: min(60, 1600 // network.encoder.steps)]
    spikes, before = model.encode(images), model.read_state()["layer0.weights"]
    theirs = brian2_networks.weights_of(brian2_networks.simulate(setup, model, spikes))
    record = run_layer(model, spikes, np.zeros(len(images), np.uint8))
    assert len(set(record.spikes.rows()[:, 1])) > 1  # Winners fire in several steps.
    assert abs(theirs - before).mean() > 0.05
    np.testing.assert_allclose(theirs, model.read_state()["layer0.weights"], atol=1e-9)
