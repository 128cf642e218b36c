"""The rule of docs/rules.md, added from outside the package."""

import runpy
from dataclasses import replace
from pathlib import Path

import pytest

import snnhw
from snnhw.flows import own_rules
from snnhw.model.layer import run_layer
from snnhw.spec.plasticity import Stdp
from tests.docs.pages import blocks
from tests.support import ROOT, fresh_model, lockstep, noisy_images, small_network


@pytest.fixture(scope="module")
def added():
    runpy.run_path(str(ROOT / "examples/perceptron.py"))
    yield
    own_rules.ADDED.clear()
    for package in ("ir", "hdl", "float", "golden"):
        del getattr(own_rules, f"{package}_rules").RULES["perceptron"]


def test_the_example_learns_and_its_gateware_equals_its_golden_model(added, sample):
    Path("perceptron.toml").write_text(blocks(ROOT / "docs/rules.md", "toml")[-1][1])
    compiled_before = list(run_layer.signatures)
    for backend in ("float", "golden"):
        assert snnhw.train("perceptron.toml", sample, backend=backend).accuracy > 0.8
    assert run_layer.signatures == compiled_before, "the cache on disk would hold the user's code"

    rule = snnhw.load_network("perceptron.toml").layers[0].plasticity
    small = small_network()
    small = replace(small, layers=(replace(small.layers[0], plasticity=replace(rule, step=0.2)),))
    result = lockstep(fresh_model(small), *noisy_images(small, 12))
    assert result.mismatch is None
    assert result.weights_changed


def test_a_built_in_rule_cannot_be_replaced():
    with pytest.raises(snnhw.InputError, match='a name of its own, not "stdp"'):
        snnhw.add_rule(Stdp, lower=print, floating=print, golden=print, gateware=print)
