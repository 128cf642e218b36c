"""One image's spikes and potentials in the golden model, as charts for a page."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from snnhw.ir.arrays import Samples
from snnhw.ir.graph import Graph
from snnhw.ir.state import as_float
from snnhw.ir.trace import Trace
from snnhw.model.file import Model
from snnhw.model.golden.backend import GoldenBackend
from snnhw.report.figures import ALERT, FAINT, INK, chart, svg
from snnhw.report.one_step import levels_chart, winners_chart

MOST_CURVES = 200  # Of potentials: those that rise highest.


@dataclass(frozen=True)
class Raster:
    spikes_chart: str
    potentials_chart: str
    input_spikes: int
    neuron: int  # The one that decided.
    step: int
    fired: bool


def raster(model: Model, image: Samples) -> Raster:
    backend = GoldenBackend(model.graph)
    backend.load(model.state)
    trace = backend.trace(image[None], None)
    threshold = backend.run(image[None], None).last.thresholds.item()
    decided = trace.decisions
    return Raster(
        (winners_chart if model.graph.layers[0].binary else _spikes_chart)(model.graph, trace),
        _potentials_chart(model, trace, threshold),
        len(trace.input_spikes),
        decided.neuron.item(),
        decided.step.item(),
        bool(decided.fired.item()),
    )


def _spikes_chart(graph: Graph, trace: Trace) -> str:
    steps, layers = graph.encoder.output.steps, len(trace.layers)
    with chart(2.5 + 0.7 * layers) as figure:
        inputs, *outputs = figure.subplots(
            1 + layers, sharex=True, height_ratios=[3.2] + [1] * layers
        )
        _, step, source = trace.input_spikes.T
        size = max(110 / steps, 1) ** 2
        inputs.scatter(step, source, size, INK, marker="_", linewidths=0.6, rasterized=True)
        sources = graph.encoder.output.sources
        inputs.set(ylabel="Input", ylim=(sources, -1))
        for number, (axes, layer) in enumerate(zip(outputs, trace.layers, strict=True)):
            # A convolution's patches lie on top of each other.
            step, neuron = np.unique(layer.spikes[:, 1:] % (steps, 2**16), axis=0).T
            axes.scatter(step, neuron, 12, ALERT, linewidths=0, clip_on=False, rasterized=True)
            axes.set(ylabel=f"Layer {number}", ylim=(graph.layers[number].size, -1))
        _steps_axis(outputs[-1], steps)
        return svg(figure)


def _potentials_chart(model: Model, trace: Trace, threshold: int) -> str:
    graph, layer, winner = model.graph, trace.layers[-1], trace.decisions.neuron.item()
    scale, number = graph.layers[-1].weights.scale, len(trace.layers) - 1
    offsets = as_float(graph, model.state).get(f"layer{number}.offsets")
    levels = layer.potentials[:, 2:] / scale - (0 if offsets is None else offsets)
    quantity = "Potential" + " less offset" * (offsets is not None)
    if graph.layers[-1].steps == 1:
        line = threshold / scale if graph.layers[-1].neurons.threshold else None
        return levels_chart(levels[0], winner, line, quantity)
    with chart(3.2 + 0.7 * number) as figure:
        axes = figure.subplots()
        highest = levels[:, np.argsort(-levels.max(axis=0))[:MOST_CURVES]]
        dots = "." if len(levels) == 1 else ""
        axes.plot(highest, color=FAINT, linewidth=0.5, marker=dots, rasterized=True)
        axes.plot(levels[:, winner], color=INK, marker=dots, label=f"Neuron {winner}")
        axes.axhline(threshold / scale, color=ALERT, linestyle="--", label="Threshold")
        if len(layer.spikes):
            _, step, neuron = layer.spikes.T
            axes.plot(step, levels[step, neuron], "o", color=ALERT, markersize=5, label="Spike")
        axes.set_ylabel(quantity)
        _steps_axis(axes, len(levels))
        figure.legend(loc="outside upper center", ncols=3)
        return svg(figure)


def _steps_axis(axes: Axes, steps: int) -> None:
    margin = max(0.5, steps / 50)
    axes.set(xlabel="Step", xlim=(-margin, steps - 1 + margin))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
