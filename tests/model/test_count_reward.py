"""The rule count-reward against docs/semantics.md in plain Python."""

import numpy as np

from snnhw.ir.state import as_fixed
from snnhw.model.floating.backend import FloatBackend
from snnhw.model.golden.backend import GoldenBackend
from tests.model.reference import random_words
from tests.readings import fitted_model, noisy_readings, signal_network

NETWORK = signal_network(lags=[0, 1], levels=3, bins=1)
SAMPLES, LABELS = noisy_readings(NETWORK, 60)


def trained(kind):
    model = fitted_model(NETWORK, SAMPLES)
    backend = kind(model.graph)
    backend.load(model.state)
    return model.state, backend, backend.learn(SAMPLES, LABELS)


def test_the_golden_model_follows_the_documented_semantics():
    state, golden, decisions = trained(GoldenBackend)
    weights, unused = state["layer0.weights"].astype(int), [0, 1, 2]
    draws = random_words(state["layer0.random"])
    rate, imprint, margin = (
        state[f"layer0.{name}"].item() for name in ("table", "imprint", "margin")
    )
    sample, _, source = golden.encode(SAMPLES).rows().T
    for number, label in enumerate(LABELS.tolist()):
        counts = np.bincount(source[sample == number], minlength=weights.shape[1])
        potentials = weights @ counts
        assert decisions.neuron[number] == potentials.argmax()
        present = [neuron for neuron in range(5) if next(draws) >> 8 >= 32]
        sides = [[n for n in present if (n % 3 == label) == own] for own in (True, False)]
        signs, entry = {}, rate
        if unused[label] < 5:
            signs, entry = {unused[label]: 1}, imprint
            unused[label] += 3
        elif all(sides):
            target, competitor = (max(side, key=potentials.__getitem__) for side in sides)
            if potentials[target] - potentials[competitor] < counts.sum() * margin // 256:
                signs = {target: 1, competitor: -1}
        for fired in np.flatnonzero(counts) if signs else ():
            change = (counts[fired] * entry // 2 + next(draws) // 256) // 256
            for neuron, sign in signs.items():
                weights[neuron, fired] = np.clip(weights[neuron, fired] + sign * change, -127, 127)
    np.testing.assert_equal(golden.read_state()["layer0.weights"], weights)
    assert set(decisions.learned) == {0, 1, 2}
    assert abs(weights).max() == 127


def test_the_float_model_imprints_the_same_up_to_rounding():
    model, learned = fitted_model(NETWORK, SAMPLES), []
    for backend in (GoldenBackend(model.graph), FloatBackend(model.graph)):
        backend.load(model.state)
        backend.learn(SAMPLES[:3], np.arange(3, dtype=np.uint8))
        learned.append(as_fixed(model.graph, backend.read_state())["layer0.weights"])
    assert learned[0].max() > 10
    np.testing.assert_allclose(*learned, atol=1)
