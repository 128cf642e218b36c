"""Registers that are set on validation data: when an answer is unsure, and the threshold's gain.

A stand-in learns from most of the training split and is measured on the rest, so the model itself
still learns from all of it.
"""

import numpy as np

from snnhw.data.dataset import Split
from snnhw.flows.validation import learned_in_software, validation_splits
from snnhw.ir.arrays import State
from snnhw.ir.graph import Graph
from snnhw.ir.numbers import GAIN_MAX
from snnhw.model.golden.backend import GoldenBackend

MOST_SAMPLES = 5000  # That the stand-in learns from.
HELD_BACK = 0.05  # The share of the right answers that count as unsure.
GAIN_STEP, GAIN_STEPS = 0.93, 30
WANTED_FIRED = 0.6  # Beyond this share, spikes come so early that they miss evidence.
MOST_CHANGED = 0.002  # The share of the answers that a lower gain may change.
COMPARED_SAMPLES = 500  # Of each part, for the gain.


def calibrate(graph: Graph, train: Split) -> State:
    """The registers to set after training, as the chip's integers."""
    splits = validation_splits(train, graph.training.seed, MOST_SAMPLES)
    if splits is None or not graph.learns:
        return {}
    rest, held = splits
    stand_in, registers = learned_in_software(graph, rest), {}
    # With more samples the model gets stronger than its stand-in, and fires by itself.
    if graph.training.calibrate_gain and len(rest) + len(held) == len(train) <= MOST_SAMPLES:
        registers = _lower_gain(stand_in, rest[:COMPARED_SAMPLES], held[:COMPARED_SAMPLES])
        stand_in.load(registers)
    return registers | {"min_lead": np.array([[_min_lead(stand_in, held)]], np.int32)}


def _min_lead(stand_in: GoldenBackend, held: Split) -> int:
    decisions, spikes = [], []
    for batch in stand_in.batches(held.images, None):
        decisions.append(batch.decisions)
        spikes.append(batch.last.inputs.counts())
    right = np.concatenate([part.label for part in decisions]) == held.labels
    leads = np.concatenate([part.lead for part in decisions]) / np.concatenate(spikes).clip(1)
    if not right.any():
        return 0
    # Just below that lead, so that a lead which many samples share is not held back.
    least = np.quantile(leads[right], HELD_BACK, method="lower")
    fine = np.ceil(least * 2 ** stand_in.graph.layers[-1].weights.fraction_bits) - 1
    return int(np.clip(fine, 0, GAIN_MAX))


def _lower_gain(stand_in: GoldenBackend, learned: Split, held: Split) -> State:
    """Lower the last layer's gain until most answers come from a spike, or that would cost any."""
    name = f"{stand_in.graph.layers[-1].name}.gain"
    if name not in stand_in.state:
        return {}
    samples, labels = np.concatenate([held.images, learned.images]), held.labels
    best = first = stand_in.read_state()[name]
    before = stand_in.classify(samples)
    fired = before.fired
    for step in range(1, GAIN_STEPS):
        if fired[: len(held)].mean() >= WANTED_FIRED:
            break
        stand_in.load({name: (gain := (first * GAIN_STEP**step).astype(np.int32))})
        now = stand_in.classify(samples)
        right_before, right_now = (
            np.sum(run.label[: len(held)] == labels) for run in (before, now)
        )
        if right_now < right_before or np.mean(now.label != before.label) > MOST_CHANGED:
            break
        best, fired = gain, now.fired
    return {name: best}
