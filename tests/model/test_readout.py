"""The lead and the unsure flag, against the potentials in a trace."""

import numpy as np
import pytest

from snnhw.flows.backends import SOFTWARE
from tests.support import (
    fresh_model,
    layered_network,
    lockstep,
    noisy_images,
    small_network,
    stdp_layer,
)

LABELLED = layered_network(stdp_layer(inhibition={"winners": 2}))


def model_with_a_limit(network):
    model, random = fresh_model(network), np.random.RandomState(0)
    weights = model.state["layer0.weights"]
    weights[:], model.state["min_lead"][:] = random.randint(-40, 90, weights.shape), 5 << 8
    if "labels" in model.state:
        model.state["labels"][:] = 2, 2, 0, 1, 2
    return model


@pytest.mark.parametrize("network", [small_network(), LABELLED], ids=["modulo", "labelled"])
def test_the_lead_is_over_the_best_neuron_of_any_other_class(network):
    model, (images, _) = model_with_a_limit(network), noisy_images(network, 30)
    images[0] = 0
    golden = SOFTWARE["golden"](model.graph)
    golden.load(model.state)
    trace = golden.trace(images, None)
    classes = model.state.get("labels", [np.arange(7) % 3])[0]
    levels = {(image, step): row for image, step, *row in trace.layers[0].potentials.tolist()}
    decided = trace.decisions
    for image, (label, step) in enumerate(zip(decided.label, decided.step, strict=True)):
        row, spikes = np.array(levels[image, step]), np.sum(trace.input_spikes[:, 0] == image)
        assert decided.lead[image] == row.max() - row[classes != label].max()
        assert decided.unsure[image] == (decided.lead[image] <= 5 * spikes)
    assert decided.unsure[0]
    assert 3 < decided.unsure.sum() < 27
    assert lockstep(model, images[:16], stall=0.3).mismatch is None

    floating = SOFTWARE["float"](model.graph)
    floating.load(model.state)
    assert np.median(abs(floating.classify(images).lead - decided.lead)) <= 2
