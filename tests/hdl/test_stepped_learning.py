"""The last layer of an imported network, once it has a learning rule."""

import numpy as np
import pytest

import snnhw
from snnhw.flows.plastic import with_rule
from tests.stepped import random_samples, stepped_layer, stepped_model
from tests.support import lockstep


def imported(**last):
    layers = stepped_layer(6, 0.1, potential_max=8), stepped_layer(3, 0.1, potential_max=8, **last)
    model = stepped_model({"height": 3, "width": 3}, {"rule": "current", "steps": 5}, *layers)
    return model, snnhw.Split(random_samples(model, 9), np.arange(9) % 3)


@pytest.mark.parametrize("last", [{}, {"fires": False, "readout": "sum"}], ids=["spikes", "sum"])
def test_it_answers_as_before_and_learns_on_the_chip_as_in_the_golden_model(last):
    model, data = imported(**last)
    plastic = with_rule(model, data)
    assert snnhw.classify(plastic, data.images) == snnhw.classify(model, data.images)
    labels = np.where(np.arange(9) == 4, 200, data.labels).astype(np.uint8)  # One isn't learned.
    result = lockstep(plastic, data.images, labels, lanes=(2, 3))
    assert result.mismatch is None
    assert result.weights_changed


@pytest.mark.parametrize("backend", ["golden", "float"])
def test_learn_changes_only_the_last_layer(backend):
    model, data = imported(fires=False, readout="sum")
    rarest = np.bincount(snnhw.classify(model, data.images), minlength=3).argmin()
    done = snnhw.learn(model, data.images, [rarest] * 9, backend=backend, rate=4)
    assert done.needs_bitstream
    assert done.accuracy > done.accuracy_before
    with snnhw.open_backend(backend, model) as before:
        first = before.read_state()["layer0.weights"]
    np.testing.assert_array_equal(done.model.state["layer0.weights"], first)


def test_a_recurrent_last_layer_is_refused():
    with pytest.raises(snnhw.InputError, match="only if it is not recurrent"):
        snnhw.learn(*imported(recurrent=True))
