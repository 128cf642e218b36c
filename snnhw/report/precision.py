"""Charts of float against fixed point. Each list of accuracies has one for each seed."""

from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import MaxNLocator

from snnhw.ir.arrays import Integers
from snnhw.report.figures import AMBER, FAINT, FIXED, FLOAT, INK, ROUNDED, TEAL, chart, percent, svg

Accuracies = Sequence[float]

MOST_BINS = 64


def seeds_chart(
    floating: Accuracies,
    quantised: Accuracies,
    learned: Accuracies,
    gaps: Sequence[tuple[float, float]],
) -> str:
    """Plot each seed's accuracies. `gaps` are the quantised and learned models' intervals."""
    with chart() as figure:
        axes = figure.subplots()
        columns, styles = np.array([quantised, floating, learned]), (ROUNDED, FLOAT, FIXED)
        axes.plot(columns, color=FAINT, linewidth=1)
        for place, (values, style) in enumerate(zip(columns, styles, strict=True)):
            axes.plot([place] * len(values), values, **style | {"linestyle": "", "markersize": 6})
        low, high = np.clip(np.mean(floating) + np.transpose(gaps), 0, 1)
        axes.vlines([0, 2], low, high, [TEAL, INK], linewidth=16, alpha=0.15)
        axes.axhline(np.mean(floating).item(), color=AMBER, linestyle="--", linewidth=0.8)
        axes.set_xticks(range(3), ["Float, then\nquantised", "Float", "Learned in\nfixed point"])
        axes.set(xlim=(-0.4, 2.4), ylabel="Test accuracy")
        axes.yaxis.set_major_formatter(percent)
        return svg(figure)


def widths_chart(
    bits: Sequence[int],
    floating: Accuracies,
    quantised: Sequence[Accuracies],
    learned: Sequence[Accuracies],
) -> str:
    """Lines are the mean over the seeds, and bands their range."""
    with chart() as figure:
        axes = figure.subplots()
        for rows, style in (
            ([floating] * len(bits), FLOAT),
            (quantised, ROUNDED),
            (learned, FIXED),
        ):
            low, high = np.min(rows, axis=1), np.max(rows, axis=1)
            axes.fill_between(bits, low, high, color=style["color"], alpha=0.14, linewidth=0)
            axes.plot(bits, np.mean(rows, axis=1), markersize=4.5, **style)
        axes.set(xlabel="Bits per weight", ylabel="Test accuracy", xticks=bits)
        axes.yaxis.set_major_formatter(percent)
        axes.legend(axes.lines, ["Float", "Float, then quantised", "Learned in fixed point"])
        return svg(figure)


def weights_chart(floating: Integers, fixed: Integers, low: int) -> str:
    """Histograms of the weights, from the count at each integer, starting at `low`."""
    with chart(2.4) as figure:
        axes = figure.subplots()
        edges = np.linspace(0, len(fixed), min(len(fixed), MOST_BINS) + 1).round().astype(int)
        for levels, style in (
            (fixed, {"color": INK, "fill": True, "alpha": 0.75, "label": FIXED["label"]}),
            (floating, {"color": AMBER, "linewidth": 1.3, "label": FLOAT["label"]}),
        ):
            per_level = np.add.reduceat(levels, edges[:-1]) / np.diff(edges)
            axes.stairs(per_level, edges - 0.5 + low, **style)
        axes.set(xlabel="Weight, as the chip's integer", ylabel="Weights per integer", yscale="log")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        figure.legend(loc="outside upper center", ncols=2)
        return svg(figure)
