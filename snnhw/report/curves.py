"""Charts of what happens during training."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, NullFormatter

from snnhw.report.figures import FAINT, FIXED, FLOAT, GREY, chart, percent, svg

LOGARITHMIC_FROM = 20  # The ratio of the last point's samples to the first's.


@dataclass(frozen=True)
class History:
    """Training, seen at some points. Each array has a row for each point."""

    shown: np.ndarray  # Training samples so far.
    accuracy: np.ndarray  # NaN until the last layer's stage begins.
    moved: np.ndarray  # By layer: the weights' mean distance from their start, over their range.
    clamped: np.ndarray  # By layer: the share of weights at a bound.
    stage_ends: tuple[int, ...]
    test_images: int
    labelling_images: int  # 0 if the neurons need no labelling.


def accuracy_curve(title: str, fixed: History, floating: History | None = None) -> str:
    with chart() as figure:
        axes = figure.subplots()
        for history, style in ((floating, FLOAT), (fixed, FIXED)):
            if history:
                axes.plot(history.shown, history.accuracy, **style)
        _dress(axes, fixed, title)
        axes.set_ylim(top=min(axes.get_ylim()[1], 1.005))
        axes.legend(loc="lower right")
        return svg(figure)


def examples_curve(examples: list[int], lines: dict[str, list[float]]) -> str:
    """The accuracy on new data, and perhaps on old, after learning from so many examples."""
    with chart() as figure:
        axes = figure.subplots()
        for (title, accuracy), style in zip(lines.items(), (FIXED, FLOAT), strict=False):
            axes.plot(examples, accuracy, **style)[0].set_label(title)
        axes.set_xscale("symlog", linthresh=examples[1], linscale=0.4)
        axes.set_xticks(examples, [f"{count:,}" for count in examples])
        axes.minorticks_off()
        axes.yaxis.set_major_formatter(percent)
        axes.set(xlabel="Examples", ylabel="Accuracy")
        axes.set_ylim(top=min(axes.get_ylim()[1], 1.01))
        axes.legend(loc="lower right")
        return svg(figure)


def layer_curves(quantity: str, title: str, fixed: History, floating: History | None = None) -> str:
    """Of `moved` or `clamped`, with a panel for each layer."""
    layers = fixed.moved.shape[1]
    with chart(max(2.9, 1.2 * layers)) as figure:
        panels = figure.subplots(layers, sharex=True, squeeze=False)[:, 0]
        for number, axes in enumerate(panels):
            for history, style in ((floating, FLOAT), (fixed, FIXED)):
                if history:
                    axes.plot(history.shown, getattr(history, quantity)[:, number], **style)
            _dress(axes, fixed, title if layers == 1 else f"Layer {number}")
            axes.set_ylim(0, 1.1 * axes.dataLim.y1 or 0.01)
            axes.label_outer()
        if layers > 1:
            figure.supylabel(title, fontsize="medium", color=GREY)
        panels[0].legend()
        return svg(figure)


def _dress(axes: Axes, history: History, title: str) -> None:
    first, last = history.shown[[0, -1]]
    if last >= LOGARITHMIC_FROM * first:
        axes.set(xscale="log", xlim=(first / 1.2, last * 1.2))
    else:
        axes.set_xlim(0, last * 1.05)
    for end in history.stage_ends[:-1]:
        axes.axvline(end, color=FAINT, linewidth=1, zorder=1)
    axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=NullFormatter())
    axes.yaxis.set_major_formatter(percent)
    axes.set(xlabel="Training samples shown", ylabel=title)
