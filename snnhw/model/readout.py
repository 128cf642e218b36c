"""From the last layer's activity to a class. Nothing is rounded here, so both models use it."""

import numpy as np

from snnhw.ir.arrays import Integers, State
from snnhw.ir.backend import Decisions
from snnhw.ir.numbers import WORD_MAX
from snnhw.ir.readout import Readout
from snnhw.model.jit import compiled
from snnhw.model.plasticity import NO_LABEL
from snnhw.model.record import Record


def decide(readout: Readout, record: Record, shown: Integers, state: State) -> Decisions:
    """The samples that have a label in `shown` also vote for their winner's class."""
    winners = record.levels.argmax(axis=1)  # Of equals, the first.
    classes = winners % readout.classes
    if readout.labels_neurons:
        classes = _vote(winners, shown, *(state[name][0] for name in ("labels", "votes", "tally")))
    fired = (record.spikes.counts() > 0).astype(np.int32)
    return Decisions(classes, winners, record.deciding_step, fired, record.outcome)


@compiled
def _vote(
    winners: Integers, shown: Integers, labels: Integers, votes: Integers, tally: Integers
) -> Integers:
    """Gives each winner's class from before its sample's vote."""
    classes = winners.copy()
    for sample, neuron in enumerate(winners):
        classes[sample] = labels[neuron]
        if shown[sample] != NO_LABEL and tally[neuron] < WORD_MAX:
            tally[neuron] += 1
            if tally[neuron] > votes[neuron]:
                votes[neuron], labels[neuron] = tally[neuron], shown[sample]
    return classes
