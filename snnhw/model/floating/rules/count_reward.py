"""The reward rule on spike counts, in floating point."""

from typing import NamedTuple

from snnhw.ir.arrays import State
from snnhw.ir.layer import LayerNode
from snnhw.ir.rules.count_reward import CountRewardRule
from snnhw.ir.rules.rule import Outcome
from snnhw.model.competition import Competition, judge
from snnhw.model.firing import NONE
from snnhw.model.floating.synapses import Synapses, change, forget
from snnhw.model.plasticity import Episode


class CountReward(NamedTuple):
    synapses: Synapses
    competition: Competition
    rate: float  # These two are for one spike.
    imprint: float
    margin: float
    count_limit: int
    forgotten: float

    def learn(self, episode: Episode) -> Outcome:
        """dw = rate * count for the target, and -dw for its competitor."""
        inputs = episode.inputs
        first, end = inputs.starts[episode.sample]
        spikes = inputs.times[first:end].sum()
        outcome, target, competitor = judge(self.competition, episode, spikes, self.margin * spikes)
        if outcome == Outcome.UPDATED and competitor == NONE:
            forget(self.synapses, self.competition, target, self.forgotten)
        for at in range(first, first if outcome == Outcome.UNCHANGED else end):
            source, count = inputs.sources[at], min(inputs.times[at], self.count_limit)
            entry = self.imprint if outcome == Outcome.IMPRINTED else self.rate
            change(self.synapses, target, source, entry * count, False)
            if competitor != NONE:
                change(self.synapses, competitor, source, -self.rate * count, False)
        return outcome


def build(layer: LayerNode, registers: State) -> CountReward:
    rule = layer.rule
    assert isinstance(rule, CountRewardRule)
    return CountReward(
        synapses=Synapses.of(layer, registers),
        competition=Competition.of(rule, registers),
        rate=registers["table"].item() / 2**rule.count_shift,
        imprint=registers["imprint"].item() / 2**rule.count_shift,
        margin=registers["margin"].item(),
        count_limit=rule.count_limit,
        forgotten=rule.forgotten.exact,
    )
