"""Reward-gated STDP in integers."""

from typing import NamedTuple

from snnhw.ir.arrays import Integers, State
from snnhw.ir.layer import LayerNode
from snnhw.ir.rules.reward import RewardRule
from snnhw.ir.rules.rule import Outcome
from snnhw.model.competition import Competition, judge
from snnhw.model.firing import NONE
from snnhw.model.golden.synapses import Synapses, forget, rounded, store
from snnhw.model.lfsr import draw
from snnhw.model.plasticity import Episode


class Reward(NamedTuple):
    synapses: Synapses
    competition: Competition
    table: Integers
    margin: int
    imprint_fired: int
    imprint_silent: int
    forgotten: int

    def learn(self, episode: Episode) -> Outcome:
        """Imprint an unused neuron, or potentiate the target and depress its competitor."""
        synapses, weights, step = self.synapses, self.synapses.weights, episode.last_step
        sources, starts = episode.inputs.sources, episode.inputs.starts[episode.sample]
        spikes = int(starts[-1] - starts[0])
        margin = spikes * self.margin >> synapses.fraction_bits
        outcome, target, competitor = judge(self.competition, episode, spikes, margin)
        if outcome == Outcome.UPDATED and competitor == NONE:
            forget(synapses, episode, self.competition, target, self.forgotten)
        if outcome == Outcome.IMPRINTED:
            for source in range(len(weights)):
                store(synapses, episode, target, source, self.imprint_silent)
            for source in sources[starts[0] : starts[step + 1]]:
                store(synapses, episode, target, source, self.imprint_fired)
        for pre in range(step + 1 if outcome == Outcome.UPDATED else 0):
            for source in sources[starts[pre] : starts[pre + 1]]:
                entry = int(self.table[step - pre])
                change = rounded(synapses, entry, draw(self.competition.random))
                store(synapses, episode, target, source, weights[source, target] + change)
                if competitor != NONE:
                    lowered = weights[source, competitor] - change
                    store(synapses, episode, competitor, source, lowered)
        return outcome


def build(layer: LayerNode, registers: State) -> Reward:
    rule = layer.rule
    assert isinstance(rule, RewardRule)
    return Reward(
        synapses=Synapses.of(layer, registers),
        competition=Competition.of(rule, registers),
        table=registers["table"][0],
        margin=registers["margin"].item(),
        imprint_fired=int(rule.imprint_fired),
        imprint_silent=int(rule.imprint_silent),
        forgotten=int(rule.forgotten),
    )
