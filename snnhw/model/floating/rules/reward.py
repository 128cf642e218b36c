"""Reward-gated STDP in floating point."""

from typing import NamedTuple

from snnhw.ir.arrays import Integers, Reals, State
from snnhw.ir.layer import LayerNode
from snnhw.ir.rules.reward import RewardRule
from snnhw.ir.rules.rule import Outcome
from snnhw.model.competition import target_and_competitor
from snnhw.model.firing import NONE
from snnhw.model.floating.synapses import Synapses, change
from snnhw.model.plasticity import Episode


class Reward(NamedTuple):
    synapses: Synapses
    table: Reals
    random: Integers
    unused: Integers
    margin: float
    dropout: int
    imprint_fired: float
    imprint_silent: float

    def learn(self, episode: Episode) -> Outcome:
        """dw = A exp(-(t_post - t_pre) / tau) for the target, and -dw for its competitor."""
        label, v, post, classes = episode.label, episode.levels, episode.last_step, len(self.unused)
        sources, starts = episode.inputs.sources, episode.inputs.starts[episode.sample]
        target, competitor = target_and_competitor(v, label, classes, self.dropout, self.random)
        count = starts[-1] - starts[0]
        if not count:
            return Outcome.UNCHANGED

        if self.unused[label] < len(v):
            template = self.synapses.weights[:, self.unused[label]]
            template[:] = self.imprint_silent
            for source in sources[starts[0] : starts[post + 1]]:
                template[source] = self.imprint_fired
            self.unused[label] += classes
            return Outcome.IMPRINTED

        if NONE in (target, competitor) or v[target] - v[competitor] >= self.margin * count:
            return Outcome.UNCHANGED
        for pre in range(post + 1):
            for source in sources[starts[pre] : starts[pre + 1]]:
                change(self.synapses, target, source, self.table[post - pre], False)
                change(self.synapses, competitor, source, -self.table[post - pre], False)
        return Outcome.UPDATED


def build(layer: LayerNode, registers: State) -> Reward:
    rule = layer.rule
    assert isinstance(rule, RewardRule)
    return Reward(
        synapses=Synapses.of(layer, registers),
        table=registers["table"][0],
        random=registers["random"][0],
        unused=registers["unused"][0],
        margin=registers["margin"].item(),
        dropout=rule.dropout,
        imprint_fired=rule.imprint_fired.exact,
        imprint_silent=rule.imprint_silent.exact,
    )
