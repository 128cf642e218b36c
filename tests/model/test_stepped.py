"""The golden model's layers with dynamics, against docs/semantics.md in plain Python."""

import pytest

from snnhw.ir.state import as_fixed, of_layer
from snnhw.model.golden.backend import GoldenBackend
from snnhw.spec.dynamics import PARAMETERS, RESETS
from snnhw.spec.schema import DescriptionError
from tests.stepped import random_samples, stepped_layer, stepped_model


def by_the_manual(registers, steps, reset, f, g, p, limit):
    """Each step's potentials, and the saturations."""
    own = {name: values[0].tolist() for name, values in registers.items()}
    weights = registers["weights"].tolist()
    bias, drift, threshold = (
        [word << p for word in own[n]] for n in ("bias", "drift", "threshold")
    )
    currents, potentials, fired = ([0] * len(weights) for _ in range(3))
    table, saturations = [], 0

    def after_reset(n, v):
        return v - threshold[n] if "subtract" in reset else own["reset"][n] << p

    for step in steps.tolist():
        inputs = step + [spike << g for spike in fired]
        table.append([])
        for n, row in enumerate(weights):
            drive = (sum(w * x for w, x in zip(row, inputs, strict=True)) << f >> g) + bias[n]
            current = (currents[n] * own["current_decay"][n] + 2**14 >> 15) + drive
            currents[n] = min(max(current, -limit), limit)
            exact = (potentials[n] * own["decay"][n] + 2**14 >> 15) + currents[n] + drift[n]
            exact = after_reset(n, exact) if fired[n] and "delayed" in reset else exact
            table[-1].append(v := min(max(exact, -limit), limit))
            saturations += (current, exact) != (currents[n], v)
            fired[n] = int(v > threshold[n])
            potentials[n] = after_reset(n, v) if fired[n] and "delayed" not in reset else v
    return table, saturations


@pytest.mark.parametrize("reset", RESETS)
@pytest.mark.parametrize(("bits", "f", "p", "limit"), [(8, 2, 0, 2**10 - 1), (16, 7, 8, 2**23 - 1)])
def test_the_arithmetic_is_the_manuals(reset, bits, f, p, limit):
    own = [name for name in PARAMETERS if name != "reset" or "zero" in reset]
    keys = {"current_leak": 0, "recurrent": True, "fraction_bits": f, "potential_max": 2}
    layer = stepped_layer(5, bits=bits, reset=reset, per_neuron=own, **keys)
    model = stepped_model(
        {"inputs": 4, "largest": 50, "fraction_bits": 4}, {"rule": "spikes"}, layer
    )
    samples, golden = random_samples(model, 1, seed=3, longest=60), GoldenBackend(model.graph)
    golden.load(model.state)
    potentials = golden.trace(samples, None).layers[0].potentials[:, 2:]
    registers = of_layer(as_fixed(model.graph, model.state), 0)
    table, saturations = by_the_manual(registers, samples[0], reset, f, 4, p, limit)
    assert potentials.tolist() == table
    assert golden.state["layer0.saturations"] == saturations > 0


@pytest.mark.parametrize(
    ("encoder", "layer", "message"),
    [
        ({}, stepped_layer(2), "encoder.rule must be"),
        ({"rule": "rate"}, {"neurons": 2}, r"layers\[0\].dynamics must be given"),
        ({"rule": "rate"}, stepped_layer(2) | {"refractory": 1}, "refractory must be left out"),
        ({"rule": "current"}, stepped_layer(2, recurrent=True), "encoder.hold must be false"),
        ({"rule": "rate"}, stepped_layer(2, fires=False, readout="spikes"), "must fire"),
        ({"rule": "rate"}, stepped_layer(2, potential_max=1e9), "the limit is 32"),
    ],
)
def test_choices_that_dont_go_together_are_refused(encoder, layer, message):
    with pytest.raises(DescriptionError, match=message):
        stepped_model({"height": 2, "width": 2}, encoder, layer)
