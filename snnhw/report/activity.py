"""The picture of a trace: each layer's spikes, and the potentials that rise highest."""

from collections.abc import Mapping

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from snnhw.report.figures import ALERT, CHART_STYLE, INK, png

MOST_CURVES = 10


def activity_plot(arrays: Mapping[str, np.ndarray]) -> bytes:
    """A row for each array of (steps, neurons), as a PNG file."""
    with matplotlib.rc_context(CHART_STYLE):
        figure = Figure(figsize=(8, 0.5 + 1.4 * len(arrays)), layout="constrained")
        rows = figure.subplots(len(arrays), sharex=True, squeeze=False)[:, 0]
        for axes, (name, table) in zip(rows, arrays.items(), strict=True):
            steps, neurons = table.shape
            if name.endswith("potentials"):
                peaks = np.nan_to_num(table, nan=-np.inf).max(axis=0)
                curves = table[:, np.argsort(-peaks)[:MOST_CURVES]]
                axes.plot(curves, linewidth=0.8, marker="." * (steps < 30))
                name += f", the {MOST_CURVES} highest" * (neurons > MOST_CURVES)
            else:
                size, colour = min(max(70 / neurons, 1), 8) ** 2, INK if name == "input" else ALERT
                axes.scatter(*np.nonzero(table), size, colour, marker="|", linewidths=0.8)
                axes.set_ylim(neurons - 0.5, -0.5)
                axes.locator_params("y", integer=True, min_n_ticks=1)
            axes.set_title(name, loc="left", fontsize=9)
        rows[-1].set(xlabel="Step", xlim=(-0.5, len(arrays["input"]) - 0.5))
        rows[-1].locator_params("x", integer=True, min_n_ticks=1)
        return png(figure)
