"""Reward-gated STDP in floating point."""

from typing import NamedTuple

from snnhw.ir.arrays import Reals, State
from snnhw.ir.layer import LayerNode
from snnhw.ir.rules.reward import RewardRule
from snnhw.ir.rules.rule import Outcome
from snnhw.model.competition import Competition, judge
from snnhw.model.firing import NONE
from snnhw.model.floating.synapses import Synapses, change, forget
from snnhw.model.plasticity import Episode


class Reward(NamedTuple):
    synapses: Synapses
    competition: Competition
    table: Reals
    margin: float
    imprint_fired: float
    imprint_silent: float
    forgotten: float

    def learn(self, episode: Episode) -> Outcome:
        """dw = A exp(-(t_post - t_pre) / tau) for the target, and -dw for its competitor."""
        sources, starts = episode.inputs.sources, episode.inputs.starts[episode.sample]
        spikes, post = starts[-1] - starts[0], episode.last_step
        outcome, target, competitor = judge(self.competition, episode, spikes, self.margin * spikes)
        if outcome == Outcome.UPDATED and competitor == NONE:
            forget(self.synapses, self.competition, target, self.forgotten)
        if outcome == Outcome.IMPRINTED:
            template = self.synapses.weights[:, target]
            template[:] = self.imprint_silent
            for source in sources[starts[0] : starts[post + 1]]:
                template[source] = self.imprint_fired
        for pre in range(post + 1 if outcome == Outcome.UPDATED else 0):
            for source in sources[starts[pre] : starts[pre + 1]]:
                change(self.synapses, target, source, self.table[post - pre], False)
                if competitor != NONE:
                    change(self.synapses, competitor, source, -self.table[post - pre], False)
        return outcome


def build(layer: LayerNode, registers: State) -> Reward:
    rule = layer.rule
    assert isinstance(rule, RewardRule)
    return Reward(
        synapses=Synapses.of(layer, registers),
        competition=Competition.of(rule, registers),
        table=registers["table"][0],
        margin=registers["margin"].item(),
        imprint_fired=rule.imprint_fired.exact,
        imprint_silent=rule.imprint_silent.exact,
        forgotten=rule.forgotten.exact,
    )
