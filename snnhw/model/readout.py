"""From the last layer's activity to a class. Nothing is rounded here, so both models use it."""

import numpy as np

from snnhw.ir.arrays import Integers, State
from snnhw.ir.numbers import WORD_MAX
from snnhw.ir.readout import Readout
from snnhw.model.jit import compiled
from snnhw.model.plasticity import NO_LABEL


def read_out(
    readout: Readout, levels: np.ndarray, shown: Integers, state: State
) -> tuple[Integers, Integers, np.ndarray]:
    """Each sample's class, its highest neuron, and that neuron's lead over all other classes.

    The samples that have a label in `shown` then vote for their winner's class.
    """
    if readout.labels_neurons:
        return _read_out(levels, shown, *(state[name][0] for name in ("labels", "votes", "tally")))
    labels, no_votes = np.arange(readout.neurons, dtype=np.int32) % readout.classes, shown[:0]
    return _read_out(levels, np.full_like(shown, NO_LABEL), labels, no_votes, no_votes)


@compiled
def _read_out(
    levels: np.ndarray, shown: Integers, labels: Integers, votes: Integers, tally: Integers
) -> tuple[Integers, Integers, np.ndarray]:
    classes, winners = np.empty(len(levels), np.int32), np.empty(len(levels), np.int32)
    leads = np.zeros(len(levels), levels.dtype)
    for sample in range(len(levels)):
        top = bottom = levels[sample, 0]
        for neuron in range(len(labels)):
            top, bottom = max(top, levels[sample, neuron]), min(bottom, levels[sample, neuron])
        winner = 0
        while levels[sample, winner] != top:  # Of equals, the first.
            winner += 1
        label, runner_up, others = labels[winner], bottom, 0
        for neuron in range(len(labels)):
            runner_up = max(
                runner_up, bottom if labels[neuron] == label else levels[sample, neuron]
            )
            others += labels[neuron] != label
        classes[sample], winners[sample], leads[sample] = (
            label,
            winner,
            (top - runner_up) * (others > 0),
        )
        if shown[sample] != NO_LABEL and tally[winner] < WORD_MAX:
            tally[winner] += 1
            if tally[winner] > votes[winner]:
                votes[winner], labels[winner] = tally[winner], shown[sample]
    return classes, winners, leads
