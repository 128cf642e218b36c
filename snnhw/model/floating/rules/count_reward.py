"""The reward rule on spike counts, in floating point."""

from typing import NamedTuple

from snnhw.ir.arrays import State
from snnhw.ir.layer import LayerNode
from snnhw.ir.rules.count_reward import CountRewardRule
from snnhw.ir.rules.rule import Outcome
from snnhw.model.competition import Competition, judge
from snnhw.model.floating.synapses import Synapses, change
from snnhw.model.plasticity import Episode


class CountReward(NamedTuple):
    synapses: Synapses
    competition: Competition
    rate: float  # These two are for one spike.
    imprint: float
    margin: float
    count_limit: int

    def learn(self, episode: Episode) -> Outcome:
        """dw = rate * count for the target, and -dw for its competitor."""
        inputs = episode.inputs
        first, end = inputs.starts[episode.sample]
        spikes = inputs.times[first:end].sum()
        outcome, target, competitor = judge(self.competition, episode, spikes, self.margin * spikes)
        for at in range(first, first if outcome == Outcome.UNCHANGED else end):
            source, count = inputs.sources[at], min(inputs.times[at], self.count_limit)
            if outcome == Outcome.IMPRINTED:
                change(self.synapses, target, source, self.imprint * count, False)
            else:
                change(self.synapses, target, source, self.rate * count, False)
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
    )
