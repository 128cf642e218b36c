"""What released versions stored gives the same answers, and retrains to the same integers.

Each folder holds what one release wrote for every preset, with fewer neurons: the description, the
model that it trained on the data below, and its answers in both models.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import snnhw

MODELS = sorted(Path(__file__).parent.glob("*/*.npz"))


@pytest.fixture(scope="module")
def small_digits(sample):
    train, test = sample.train[:200], sample.test[:50]
    return snnhw.Dataset(
        *(snnhw.Split(split.images[:, ::2, ::2].copy(), split.labels) for split in (train, test))
    )


def answers(evaluation):
    return "".join(map(str, evaluation.predictions))


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name} {path.stem}")
def test_a_stored_model_and_its_description(path, small_digits):
    expected = json.loads(path.with_name("answers.json").read_text())[path.stem]
    model, description = snnhw.load_model(path), path.with_suffix(".toml")
    assert answers(snnhw.evaluate(model, small_digits)) == expected["golden"]
    retrained = snnhw.train(description, small_digits).model
    with np.load(path) as stored:
        for name in set(stored) - {"header"}:
            np.testing.assert_array_equal(retrained.state[name], stored[name], name)
    assert (
        answers(snnhw.train(description, small_digits, backend="float").test) == expected["float"]
    )


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_stored_retina_is_the_preset(release):
    stored = Path(__file__).parent / release / "retina-64.toml"
    assert snnhw.load_network(stored) == snnhw.load_network("retina-64")
