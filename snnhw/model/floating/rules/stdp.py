"""Two-sided STDP in floating point."""

from typing import NamedTuple

import numpy as np

from snnhw.ir.arrays import Integers, Reals, State
from snnhw.ir.layer import LayerNode
from snnhw.ir.rules.rule import Outcome
from snnhw.ir.rules.stdp import StdpRule
from snnhw.model.floating.synapses import Synapses, change
from snnhw.model.lfsr import draw
from snnhw.model.plasticity import Episode


class Stdp(NamedTuple):
    synapses: Synapses
    table: Reals
    random: Integers
    dropout: int
    window: int
    soft_pairs: bool
    depresses_silent: bool
    soft_silent: bool

    def learn(self, episode: Episode) -> Outcome:
        """dw = sum over all pairs in the window of A+ exp(-dt / tau+) or -A- exp(dt / tau-)."""
        synapses, table, window = self.synapses, self.table, self.window
        sources, pres = episode.inputs.sources, episode.inputs.starts[episode.sample]
        fired, posts = episode.outputs.sources, episode.outputs.starts[episode.sample]
        inputs, steps = len(synapses.weights), len(pres) - 1
        for post in range(steps):
            for neuron in fired[posts[post] : posts[post + 1]]:
                if self.dropout and draw(self.random) >> 8 < self.dropout:
                    continue
                silent = np.ones(inputs, np.bool_)
                for pre in range(max(post - window, 0), min(post + window + 1, steps)):
                    for source in sources[pres[pre] : pres[pre + 1]]:
                        change(
                            synapses, neuron, source, table[window + post - pre], self.soft_pairs
                        )
                        silent[source] = False
                for source in range(inputs if self.depresses_silent else 0):
                    if silent[source]:
                        change(synapses, neuron, source, table[-1], self.soft_silent)
        return Outcome.UPDATED if posts[-1] > posts[0] else Outcome.UNCHANGED


def build(layer: LayerNode, registers: State) -> Stdp:
    rule = layer.rule
    assert isinstance(rule, StdpRule)
    return Stdp(
        synapses=Synapses.of(layer, registers),
        table=registers["table"][0],
        random=registers["random"][0],
        dropout=rule.dropout,
        window=rule.window,
        soft_pairs=rule.soft_pairs,
        depresses_silent=rule.depresses_silent,
        soft_silent=rule.soft_silent,
    )
