"""Which two neurons a label rewards and punishes. Comparisons only, so both models use it."""

from typing import NamedTuple

import numpy as np

from snnhw.ir.arrays import Integers, State
from snnhw.ir.numbers import WORD_BITS
from snnhw.ir.rules.rule import Outcome
from snnhw.ir.rules.supervised import FORGETTING_BITS, SupervisedRule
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
    old_classes: int
    last_label: Integers
    forgetting: int

    @staticmethod
    def of(rule: SupervisedRule, registers: State) -> "Competition":
        unused, random = registers["unused"][0], registers["random"][0]
        if rule.protection is None:
            return Competition(unused, random, rule.dropout, rule.classes, np.zeros(1, np.int32), 0)
        old_classes, last_label = registers["old_classes"].item(), registers["last_label"][0]
        return Competition(
            unused, random, rule.dropout, old_classes, last_label, registers["forgetting"].item()
        )


@inlined
def judge(
    competition: Competition, episode: Episode, spikes: int, margin: float
) -> tuple[Outcome, int, int]:
    """What is to be learned from a sample with so many spikes, by which target, and against whom.

    A neuron that is to be imprinted counts as used from here on, and has no competitor. Nor has
    the target of a new class against an old one, and that target is to forget before it learns.
    """
    levels, label, unused = episode.levels, episode.label, competition.unused
    classes, old_classes = len(unused), competition.old_classes
    # A class that is shown on its own would wear the other new ones away, so it leaves them out.
    alone = label >= old_classes and label == competition.last_label[0]
    competition.last_label[0], rivals = label, old_classes if alone else classes
    target, competitor = _target_and_competitor(
        levels, label, classes, rivals, competition.dropout, competition.random
    )
    if spikes and unused[label] < len(levels):
        target = int(unused[label])
        unused[label] += classes
        return Outcome.IMPRINTED, target, NONE
    if spikes and NONE not in (target, competitor) and levels[target] - levels[competitor] < margin:
        protected = competitor % classes < old_classes <= label
        return Outcome.UPDATED, target, NONE if protected else competitor
    return Outcome.UNCHANGED, NONE, NONE


@inlined
def forgets(competition: Competition) -> bool:
    """Whether the target forgets its next weight."""
    return draw(competition.random) >> WORD_BITS - FORGETTING_BITS < competition.forgetting


@compiled_with("lfsr.py")
def _target_and_competitor(
    levels: np.ndarray, label: int, classes: int, rivals: int, dropout: int, generator: Integers
) -> tuple[int, int]:
    """The best neuron of the label's class and the best of any other below `rivals`.

    Neurons that drop out take no part.
    """
    target = competitor = NONE
    target_level = competitor_level = -np.inf
    its_class = 0
    for neuron in range(len(levels)):
        dropped = dropout > 0 and draw(generator) >> 8 < dropout
        level = levels[neuron] - HANDICAP[int(dropped)]  # A branch would be mispredicted.
        if its_class == label:
            if level > target_level:
                target, target_level = neuron, level
        elif level > competitor_level and its_class < rivals:
            competitor, competitor_level = neuron, level
        its_class = its_class + 1 if its_class + 1 < classes else 0
    return target, competitor
