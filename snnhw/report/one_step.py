"""Charts for a network of one step, in which time shows nothing."""

import numpy as np

from snnhw.ir.arrays import Reals
from snnhw.ir.graph import Graph
from snnhw.ir.trace import Trace
from snnhw.report.figures import ALERT, FAINT, INK, chart, svg


def winners_chart(graph: Graph, trace: Trace) -> str:
    """The encoder's spikes as an image, and the feature that fired in each patch."""
    layer = graph.layers[0]
    grid = layer.convolution
    assert grid
    pixel, channel = np.divmod(trace.input_spikes[:, 2], grid.channels)
    signs, winners = np.zeros((grid.height, grid.width)), np.full(grid.positions, np.nan)
    signs.flat[pixel] = 1 - 2 * channel
    _, position, feature = trace.layers[0].spikes.T
    winners[position] = feature
    with chart(3.2) as figure:
        left, right = figure.subplots(1, 2)
        left.imshow(signs, cmap="RdBu_r", vmin=-1.3, vmax=1.3, interpolation="nearest")
        left.set(title="Spikes: ON red, OFF blue" if grid.channels == 2 else "Spikes")
        features = right.imshow(
            winners.reshape(grid.rows, grid.columns),
            cmap="turbo", vmin=-0.5, vmax=layer.size - 0.5, interpolation="nearest",
        )  # fmt: skip
        right.set(title="Each patch's winner")
        figure.colorbar(features, label="Feature", shrink=0.6)
        for axes in (left, right):
            axes.set(xticks=[], yticks=[])
        return svg(figure)


def levels_chart(levels: Reals, winner: int, threshold: float | None, quantity: str) -> str:
    """Each neuron's level at the end."""
    with chart(3.2) as figure:
        axes = figure.subplots()
        axes.plot(levels, ".", color=FAINT)
        axes.plot(winner, levels[winner], "o", color=INK, label=f"Neuron {winner}")
        if threshold is not None:
            axes.axhline(threshold, color=ALERT, linestyle="--", label="Threshold")
        axes.set(xlabel="Neuron", ylabel=quantity)
        figure.legend(loc="outside upper center", ncols=2)
        return svg(figure)
