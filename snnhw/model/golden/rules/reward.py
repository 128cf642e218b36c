"""Reward-gated STDP in integers."""

from typing import NamedTuple

from snnhw.ir.arrays import Integers, State
from snnhw.ir.layer import LayerNode
from snnhw.ir.rules.reward import RewardRule
from snnhw.ir.rules.rule import Outcome
from snnhw.model.competition import target_and_competitor
from snnhw.model.firing import NONE
from snnhw.model.golden.synapses import Synapses, rounded, store
from snnhw.model.lfsr import draw
from snnhw.model.plasticity import Episode


class Reward(NamedTuple):
    synapses: Synapses
    table: Integers
    random: Integers
    unused: Integers
    margin: int
    dropout: int
    imprint_fired: int
    imprint_silent: int

    def learn(self, episode: Episode) -> Outcome:
        """Imprint an unused neuron, or potentiate the target and depress its competitor."""
        synapses, label, levels, step = (
            self.synapses,
            episode.label,
            episode.levels,
            episode.last_step,
        )
        weights, classes = synapses.weights, len(self.unused)
        sources, starts = episode.inputs.sources, episode.inputs.starts[episode.sample]
        target, competitor = target_and_competitor(
            levels, label, classes, self.dropout, self.random
        )
        count, unused = int(starts[-1] - starts[0]), int(self.unused[label])
        if not count:
            return Outcome.UNCHANGED

        if unused < len(levels):
            for source in range(len(weights)):
                store(synapses, episode, unused, source, self.imprint_silent)
            for source in sources[starts[0] : starts[step + 1]]:
                store(synapses, episode, unused, source, self.imprint_fired)
            self.unused[label] += classes
            return Outcome.IMPRINTED

        margin = count * self.margin >> synapses.fraction_bits
        if NONE in (target, competitor) or levels[target] - levels[competitor] >= margin:
            return Outcome.UNCHANGED
        for pre in range(step + 1):
            for source in sources[starts[pre] : starts[pre + 1]]:
                change = rounded(synapses, int(self.table[step - pre]), draw(self.random))
                store(synapses, episode, target, source, weights[source, target] + change)
                store(synapses, episode, competitor, source, weights[source, competitor] - change)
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
        imprint_fired=int(rule.imprint_fired),
        imprint_silent=int(rule.imprint_silent),
    )
