"""Which two neurons a label rewards and punishes. Comparisons only, so both models use it."""

from typing import NamedTuple

import numpy as np

from snnhw.ir.arrays import Integers, State
from snnhw.ir.rules.rule import Outcome
from snnhw.ir.rules.supervised import SupervisedRule
from snnhw.model.firing import NONE
from snnhw.model.jit import compiled_with, inlined
from snnhw.model.lfsr import draw
from snnhw.model.plasticity import Episode

HANDICAP = np.array([0, np.inf])


class Competition(NamedTuple):
    """The registers and constants of a rule that learns with labels."""

    unused: Integers
    random: Integers
    dropout: int

    @staticmethod
    def of(rule: SupervisedRule, registers: State) -> "Competition":
        return Competition(registers["unused"][0], registers["random"][0], rule.dropout)


@inlined
def judge(
    competition: Competition, episode: Episode, spikes: int, margin: float
) -> tuple[Outcome, int, int]:
    """What is to be learned from a sample with so many spikes, by which target, and against whom.

    A neuron that is to be imprinted counts as used from here on, and has no competitor.
    """
    levels, label, unused = episode.levels, episode.label, competition.unused
    target, competitor = _target_and_competitor(
        levels, label, len(unused), competition.dropout, competition.random
    )
    if spikes and unused[label] < len(levels):
        target = int(unused[label])
        unused[label] += len(unused)
        return Outcome.IMPRINTED, target, NONE
    if spikes and NONE not in (target, competitor) and levels[target] - levels[competitor] < margin:
        return Outcome.UPDATED, target, competitor
    return Outcome.UNCHANGED, NONE, NONE


@compiled_with("lfsr.py")
def _target_and_competitor(
    levels: np.ndarray, label: int, classes: int, dropout: int, generator: Integers
) -> tuple[int, int]:
    """The best neuron of the label's class and the best of any other, of those not dropped out."""
    target = competitor = NONE
    target_level = competitor_level = -np.inf
    its_class = 0
    for neuron in range(len(levels)):
        dropped = dropout > 0 and draw(generator) >> 8 < dropout
        level = levels[neuron] - HANDICAP[int(dropped)]  # A branch would be mispredicted.
        if its_class == label:
            if level > target_level:
                target, target_level = neuron, level
        elif level > competitor_level:
            competitor, competitor_level = neuron, level
        its_class = its_class + 1 if its_class + 1 < classes else 0
    return target, competitor
