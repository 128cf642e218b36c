"""One of a sensor's samples in the golden model: its spike counts, and the potentials they give."""

from dataclasses import dataclass

import numpy as np

from snnhw.ir.arrays import Integers
from snnhw.model.file import Model
from snnhw.model.golden.backend import GoldenBackend
from snnhw.report.figures import FAINT, INK, chart, svg
from snnhw.report.weights import printable

NAMED_CLASSES = 12


@dataclass(frozen=True)
class Counts:
    counts_chart: str
    potentials_chart: str
    input_spikes: int
    inputs_fired: int
    neuron: int  # The one that decided.
    lead: int
    unsure: bool


def spike_counts(model: Model, sample: np.ndarray) -> Counts:
    """`sample` is a batch of one."""
    backend = GoldenBackend(model.graph)
    backend.load(model.state)
    trace = backend.trace(sample, None)
    counts = np.bincount(trace.input_spikes[:, 2], minlength=model.graph.encoder.output.sources)
    decided = trace.decisions
    return Counts(
        _counts_chart(counts),
        _potentials_chart(model, trace.layers[0].potentials[-1, 2:], decided.neuron.item()),
        int(counts.sum()),
        int(np.count_nonzero(counts)),
        decided.neuron.item(),
        decided.lead.item(),
        bool(decided.unsure.item()),
    )


def _counts_chart(counts: Integers) -> str:
    with chart() as figure:
        axes, fired = figure.subplots(), np.flatnonzero(counts)
        width = float(np.clip(200 / len(counts), 0.4, 6))
        axes.vlines(fired, 0, counts[fired], INK, linewidth=width, rasterized=True)
        axes.set(xlabel="Input", ylabel="Spikes", xlim=(-1, len(counts)), ylim=(0, None))
        axes.locator_params(integer=True)
        return svg(figure)


def _potentials_chart(model: Model, potentials: Integers, winner: int) -> str:
    classes = len(model.classes)
    rank, label = np.divmod(np.arange(len(potentials)), classes)
    width = 0.8 / (rank[-1] + 1)
    with chart() as figure:
        axes = figure.subplots()
        colours = [INK if neuron == winner else FAINT for neuron in range(len(potentials))]
        axes.bar(label - 0.4 + width * (rank + 0.5), potentials, 0.85 * width, color=colours)
        axes.set(xlabel="Neurons, by class", ylabel="Potential")
        if classes <= NAMED_CLASSES:
            names = list(map(printable, model.classes, range(classes)))
            slant = {"rotation": 30, "ha": "right"} if classes * max(map(len, names)) > 50 else {}
            axes.set_xticks(range(classes), names, parse_math=False, **slant)
        return svg(figure)
