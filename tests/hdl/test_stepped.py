"""Layers with dynamics, in lockstep with the golden model."""

import numpy as np
import pytest

from snnhw.model.golden.backend import GoldenBackend
from tests.stepped import random_samples, stepped_layer, stepped_model
from tests.support import lockstep

ALL_OWN = ["bias", "drift", "decay", "current_decay", "threshold", "reset"]
TIGHT = {"potential_max": 2}

# The input, the encoder, the layers and their lanes. Between them they have every option.
DESIGNS = {
    "recurrent counts": (
        {"inputs": 5, "largest": 3},
        {"rule": "spikes"},
        [
            stepped_layer(
                7, 0.1, 16, current_leak=0.45, recurrent=True, per_neuron=["bias"], **TIGHT
            ),
            stepped_layer(3, 0.3, reset="subtract", recurrent=True, **TIGHT),
        ],
        (3, 3),
    ),
    "signed values, and every parameter each neuron's own": (
        {"inputs": 3, "largest": 100, "fraction_bits": 5},
        {"rule": "spikes"},
        [
            stepped_layer(4, current_leak=0, recurrent=True, per_neuron=ALL_OWN, **TIGHT),
            stepped_layer(2, 0.2, 4, fires=False, readout="peak", **TIGHT),
        ],
        (1, 2),
    ),
    "held current": (
        {"height": 3, "width": 4},
        {"rule": "current", "steps": 5},
        [
            stepped_layer(5, 0.05, reset="subtract-delayed", per_neuron=["threshold"], **TIGHT),
            stepped_layer(3, 1, 12, reset="zero-delayed", readout="sum", per_neuron=["reset"]),
        ],
        (2, 1),
    ),
    "replayed current": (
        {"height": 2, "width": 5},
        {"rule": "current", "steps": 4, "hold": False},
        [stepped_layer(2, reset="subtract", recurrent=True, readout="potential", **TIGHT)],
        (2,),
    ),
    "convolutions of events": (
        {"height": 5, "width": 6},
        {"rule": "frames", "microseconds": 100},
        [
            stepped_layer(
                4, per_neuron=["bias"], convolution={"kernel": 3, "padding": 1, "pool": 2}, **TIGHT
            ),
            stepped_layer(
                4, 0.25, reset="subtract", convolution={"kernel": 2, "stride": 2, "padding": 1}
            ),
            stepped_layer(2, fires=False),
        ],
        (4, 2, 1),
    ),
    "a pooled line at a rate": (
        {"height": 1, "width": 13},
        {"rule": "rate", "steps": 6, "pool": 2},
        [stepped_layer(3, convolution={"kernel": 3, "stride": 2}, **TIGHT), stepped_layer(1)],
        (2, 1),
    ),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_the_gateware_equals_the_golden_model_also_in_saturation(name, monkeypatch):
    monkeypatch.setattr("snnhw.ir.mapping.NEURONS_PER_UNIT", 4)  # So that toys get several units.
    source, encoder, layers, lanes = DESIGNS[name]
    model = stepped_model(source, encoder, *layers)
    samples = random_samples(model, 20, longest=6)
    assert lockstep(model, samples, lanes=lanes).mismatch is None
    assert lockstep(model, samples[:3], lanes=lanes[0], stall=0.6).mismatch is None

    golden = GoldenBackend(model.graph)
    golden.load(model.state)
    trace = golden.trace(samples, None)
    assert golden.state["layer0.saturations"] > 0
    for keys, layer in zip(layers, trace.layers, strict=True):
        assert len(np.unique(layer.potentials[:, 2:])) > 5
        assert len(layer.spikes) > 5 or keys["threshold"]["rule"] == "off"
