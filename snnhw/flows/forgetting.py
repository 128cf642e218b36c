"""Fitting how much a new class's neurons forget, which decides how strong they get."""

import numpy as np

from snnhw.data.dataset import Split
from snnhw.ir.arrays import State
from snnhw.ir.field import old_classes
from snnhw.ir.graph import Graph
from snnhw.ir.rules.supervised import SupervisedRule
from snnhw.model.golden.backend import GoldenBackend

COMPARED_SAMPLES = 1000
ABOVE_OLD, ABOVE_NEW = 1.12, 1.5  # Chosen on validation data of digits, speech and motion.


def fitted_forgetting(graph: Graph, state: State, samples: Split) -> State:
    """The register `forgetting`, from samples of old or of new classes.

    A new neuron tends to a multiple of its class's mean input. That multiple must lift it a little
    above what an old neuron reaches on its own class, and well above what it reaches on a new one.
    """
    layer, rule = graph.layers[-1], graph.layers[-1].rule
    if not (isinstance(rule, SupervisedRule) and rule.protection and rule.protection.calibrates):
        return {}
    golden, old = GoldenBackend(graph), old_classes(graph, state)
    golden.load(state)
    samples = samples[np.random.RandomState(0).permutation(len(samples))[:COMPARED_SAMPLES]]
    spikes, labels = last_inputs(golden, samples), samples.labels
    weights = golden.state[f"{layer.name}.weights"][np.arange(layer.size) % layer.classes < old]
    low = rule.protection.forgotten.exact
    to_reach = (spikes @ weights.T).max(axis=1) / layer.weights.scale - low * spikes.sum(axis=1)
    means = {label: spikes[labels == label].mean(axis=0) for label in np.unique(labels)}
    overlaps = np.array([row @ means[label] for row, label in zip(spikes, labels, strict=True)])
    spans = to_reach * np.where(labels < old, ABOVE_OLD, ABOVE_NEW) / overlaps.clip(1)
    high = low + float(np.median(spans)) * 2 ** getattr(rule, "count_shift", 0)
    return {f"{layer.name}.forgetting": np.array([[rule.protection.forgetting(high)]], np.int32)}


def last_inputs(golden: GoldenBackend, samples: Split) -> np.ndarray:
    """For each sample, the spikes of each of the last layer's inputs."""
    inputs, rows = golden.graph.layers[-1].inputs, []
    for batch in golden.batches(samples.images, None):
        sample, _, source = batch.last.inputs.rows().T
        counts = np.bincount(
            sample * inputs + source, minlength=len(batch.decisions.label) * inputs
        )
        rows.append(counts.reshape(-1, inputs))
    return np.concatenate(rows)
