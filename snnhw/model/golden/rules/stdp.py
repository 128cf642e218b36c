"""Two-sided STDP in integers."""

from typing import NamedTuple

import numpy as np

from snnhw.ir.arrays import Integers, State
from snnhw.ir.layer import LayerNode
from snnhw.ir.numbers import WORD_MAX
from snnhw.ir.rules.rule import Outcome
from snnhw.ir.rules.stdp import StdpRule
from snnhw.model.golden.synapses import Synapses, rounded
from snnhw.model.jit import compiled
from snnhw.model.lfsr import advance, draw, pack, unpack
from snnhw.model.plasticity import Episode


class Stdp(NamedTuple):
    synapses: Synapses
    table: Integers
    random: Integers
    dropout: int
    window: int
    soft_pairs: bool
    depresses_silent: bool
    soft_silent: bool

    def learn(self, episode: Episode) -> Outcome:
        """Pair each output spike with the input spikes in its window, then depress the others."""
        synapses, table, random, window = self.synapses, self.table, self.random, self.window
        sources, starts = episode.inputs.sources, episode.inputs.starts[episode.sample]
        fired, fired_starts = episode.outputs.sources, episode.outputs.starts[episode.sample]
        if fired_starts[-1] == fired_starts[0]:
            return Outcome.UNCHANGED
        weights, steps, span = synapses.weights, len(starts) - 1, 1 << synapses.bits
        low, high = synapses.low, synapses.high
        room = np.empty((3, len(weights)), np.int32)
        words, values, made = room[0], room[1], room[2]

        def adjust(neuron: int, inputs: Integers, entry: int, soft: bool) -> None:
            """In passes, so that the arithmetic is vectorised: branches would be mispredicted."""
            state = unpack(random)
            for at in range(len(inputs)):
                state = advance(state)
                words[at], values[at] = state & WORD_MAX, weights[np.uint16(inputs[at]), neuron]
            pack(state, random)
            for at in range(len(inputs)):
                # A soft change is made in full, but only if a random stride stays in bounds.
                reach = np.int32(values[at] + (words[at] & span - 1) - span * (entry < 0))
                made[at] = (not soft) | (low <= reach) & (reach <= high)
                moved = np.int32(values[at] + made[at] * rounded(synapses, entry, words[at]))
                values[at] = min(max(moved, np.int32(low)), np.int32(high))
            for at in range(len(inputs)):
                weights[np.uint16(inputs[at]), neuron] = values[at]
            for at in range(len(inputs) if episode.tracing else 0):
                if made[at]:
                    episode.writes.append((episode.sample, neuron, inputs[at], values[at]))

        for post in range(steps):
            for neuron in fired[fired_starts[post] : fired_starts[post + 1]]:
                if self.dropout and draw(random) >> 8 < self.dropout:
                    continue
                first, end = max(post - window, 0), min(post + window + 1, steps)
                for pre in range(first, end):
                    entry = int(table[window + post - pre])
                    adjust(neuron, sources[starts[pre] : starts[pre + 1]], entry, self.soft_pairs)
                if self.depresses_silent:
                    silent = _all_but(sources[starts[first] : starts[end]], len(weights))
                    adjust(neuron, silent, int(table[-1]), self.soft_silent)
        return Outcome.UPDATED


@compiled
def _all_but(sources: Integers, inputs: int) -> Integers:
    missing, others, count = np.ones(inputs, np.uint8), np.empty(inputs, np.int16), np.uint64(0)
    for source in sources:
        missing[np.uint16(source)] = 0
    for source in range(inputs):
        others[count] = source
        count += missing[source]
    return others[:count]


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
