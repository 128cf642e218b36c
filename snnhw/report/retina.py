"""The figures of Sen and Furber's paper, as PNGs."""

import io
from collections.abc import Iterable, Mapping

import numpy as np
from matplotlib.ticker import PercentFormatter
from PIL import Image

from snnhw.ir.arrays import Reals
from snnhw.model.floating.retina import gaussians, kernel
from snnhw.model.recovery.curve import Curve
from snnhw.model.recovery.quality import ORIENTATION, STRENGTH, normalised, perceived
from snnhw.model.recovery.table import RankTable
from snnhw.report.figures import ALERT, FAINT, INK, new_figure, png
from snnhw.spec.retina import reach

PANEL_PIXELS = 512
MOST_NAMED = 10  # More curves than colours get no legend.


def filters(scales: int) -> bytes:
    """The paper's figure 1."""
    figure = new_figure(4.5 + 1.15 * scales, 3)
    grid = figure.add_gridspec(2, scales + 1, width_ratios=[3.5, *[1] * scales])
    section, (centre, surround) = figure.add_subplot(grid[:, 0]), gaussians(4)
    offsets = (np.arange(len(centre)) - reach(4)) / 2**4
    centre, surround = (
        gaussian * gaussian.max() / centre.max() ** 2 for gaussian in (centre, surround)
    )
    section.plot(offsets, centre, "--", color=ALERT, label="Centre")
    section.plot(offsets, -surround, "--", color=INK, label="Surround")
    section.plot(offsets, centre - surround, color="black", label="Their sum")
    section.set(title="Through an ON cell", xlabel="Distance, in spacings of its scale")
    section.legend(fontsize="small")
    for scale in range(scales):
        for row, (name, field) in enumerate({"ON": kernel(scale), "OFF": -kernel(scale)}.items()):
            axes, most = figure.add_subplot(grid[row, scale + 1]), np.abs(field).max() / 4
            axes.imshow(field, cmap="RdBu_r", vmin=-most, vmax=most)
            axes.set(xticks=[], yticks=[], ylabel=name * (scale == 0))
            axes.set_title(f"{len(field)} pixels" * (row == 0), fontsize="medium")
    return png(figure)


def rank_table(table: RankTable) -> bytes:
    """Its figure 2."""
    figure, (factor, exponent) = new_figure(6.5, 4.5), table.power_law
    axes = figure.subplots()
    axes.loglog(table.ranks, table.values.clip(1e-9), color=INK, label="Table")
    law = rf"Fit: ${factor:.0f} \cdot \mathrm{{rank}}^{{{-exponent:.2f}}}$"
    axes.loglog(table.ranks, factor * table.ranks**-exponent, "--", color=ALERT, label=law)
    axes.set(title="Rank table", xlabel="Rank", ylabel="Mean magnitude", ylim=(1e-3, 200))
    axes.grid(color=FAINT, linewidth=0.5)
    axes.legend()
    return png(figure)


def reconstructions(
    original: np.ndarray, stages: Iterable[tuple[float, Reals]], curve: Curve | None
) -> bytes:
    """Its figure 3. All are shown with the mean and the deviation that Q gives them."""
    panels = {"Original": _panel(original)}
    for share, image in stages:
        q = f", Q = {curve.q[share]:.2f}" if curve else ""
        panels[f"{100 * share:.4g}% of positions{q}"] = _panel(image)
    rows, aspect = -(-len(panels) // 3), np.clip(original.shape[0] / original.shape[1], 0.1, 1.5)
    figure = new_figure(10.5, rows * (3.4 * aspect + 0.4))
    figure.set_layout_engine("constrained")  # Narrow pictures must leave their titles room.
    for number, (title, panel) in enumerate(panels.items()):
        axes = figure.add_subplot(rows, 3, number + 1)
        axes.imshow(panel, cmap="gray", vmin=0, vmax=255)
        axes.set(title=title, xticks=[], yticks=[])
    return png(figure)


def quality(curves: Mapping[str, Curve]) -> bytes:
    """Its figures 6f and 6g."""
    figure = new_figure(11, 4.2)
    growth, perception = figure.subplots(1, 2, width_ratios=[2, 1])
    lines = []
    for curve in curves.values():
        lines += growth.plot([0, *curve.q], [0, *curve.q.values()])
        growth.plot(curve.share_for_90, 0.9 * curve.q_final, "o", color=lines[-1].get_color())
    growth.set(title="Edge information recovered (a dot at 90% of the final Q)", ylim=(0, 1))
    growth.set(xlabel="Spikes, as a share of the positions", ylabel="Q", xlim=(0, None))
    growth.xaxis.set_major_formatter(PercentFormatter(1))
    growth.grid(color=FAINT, linewidth=0.5)
    if len(curves) <= MOST_NAMED:
        growth.legend(lines, [name.replace("$", r"\$") for name in curves], loc="lower right")

    likeness = np.linspace(0, 1, 200)
    perception.plot(likeness, perceived(likeness, *STRENGTH), color=INK, label="Strength")
    perception.plot(likeness, perceived(likeness, *ORIENTATION), color=ALERT, label="Orientation")
    perception.set(title="What Q makes of one edge", xlabel="Likeness", ylabel="Preserved")
    perception.legend()
    return png(figure)


def picture(image: Reals) -> bytes:
    """A reconstruction alone, pixel for pixel."""
    file = io.BytesIO()
    _grey(image).save(file, "png")
    return file.getvalue()


def _grey(image: np.ndarray) -> Image.Image:
    return Image.fromarray(np.rint(255 * normalised(image).clip(0, 1)).astype(np.uint8))


def _panel(image: np.ndarray) -> np.ndarray:
    grey = _grey(image)
    grey.thumbnail((PANEL_PIXELS, PANEL_PIXELS))
    return np.asarray(grey)
