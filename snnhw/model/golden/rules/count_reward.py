"""The reward rule on spike counts, in integers."""

from typing import NamedTuple

from snnhw.ir.arrays import State
from snnhw.ir.layer import LayerNode
from snnhw.ir.rules.count_reward import CountRewardRule
from snnhw.ir.rules.rule import Outcome
from snnhw.model.competition import Competition, judge
from snnhw.model.firing import NONE
from snnhw.model.golden.synapses import Synapses, forget, rounded, store
from snnhw.model.lfsr import draw
from snnhw.model.plasticity import Episode


class CountReward(NamedTuple):
    synapses: Synapses
    competition: Competition
    rate: int
    imprint: int
    margin: int
    count_limit: int
    count_shift: int
    forgotten: int

    def learn(self, episode: Episode) -> Outcome:
        """Each input that fired moves the target's weight up, and its competitor's down."""
        synapses, weights, inputs = self.synapses, self.synapses.weights, episode.inputs
        first, end = inputs.starts[episode.sample]
        spikes = int(inputs.times[first:end].sum())
        margin = spikes * self.margin >> synapses.fraction_bits
        outcome, target, competitor = judge(self.competition, episode, spikes, margin)
        if outcome == Outcome.UPDATED and competitor == NONE:
            forget(synapses, episode, self.competition, target, self.forgotten)
        if outcome == Outcome.UNCHANGED:
            return outcome
        entry = self.imprint if outcome == Outcome.IMPRINTED else self.rate
        for at in range(first, end):
            source, count = inputs.sources[at], min(int(inputs.times[at]), self.count_limit)
            scaled = count * entry >> self.count_shift
            change = rounded(synapses, scaled, draw(self.competition.random))
            store(synapses, episode, target, source, int(weights[source, target]) + change)
            if competitor != NONE:
                lowered = int(weights[source, competitor]) - change
                store(synapses, episode, competitor, source, lowered)
        return outcome


def build(layer: LayerNode, registers: State) -> CountReward:
    rule = layer.rule
    assert isinstance(rule, CountRewardRule)
    return CountReward(
        synapses=Synapses.of(layer, registers),
        competition=Competition.of(rule, registers),
        rate=registers["table"].item(),
        imprint=registers["imprint"].item(),
        margin=registers["margin"].item(),
        count_limit=rule.count_limit,
        count_shift=rule.count_shift,
        forgotten=int(rule.forgotten),
    )
