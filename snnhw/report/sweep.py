"""Charts of a sweep."""

from collections.abc import Sequence
from typing import Any, Protocol

from snnhw.report.figures import FAINT, GREY, INK, TEAL, chart, percent, svg

NUMBERED_POINTS = 20
# By whether a point is on the front, and whether it was placed.
STYLES: dict[tuple[bool, bool], dict[str, Any]] = {
    (True, True): {"label": "Front, placed", "color": TEAL, "marker": "s", "zorder": 3},
    (True, False): {"label": "Front, estimated", "color": INK, "marker": "o", "zorder": 3},
    (False, True): {"label": "Beaten, placed", "color": FAINT, "marker": "s"},
    (False, False): {"label": "Beaten, estimated", "color": FAINT, "marker": "o"},
}


class Scored(Protocol):
    number: int
    accuracy: float
    on_front: bool
    placed: object


def trade_off(points: Sequence[Scored], quantity: str, title: str) -> str:
    """Plot accuracy against another attribute, and number the points of the front."""
    with chart(3.6) as figure:
        axes = figure.subplots()
        for kind, style in STYLES.items():
            if chosen := [
                point for point in points if (point.on_front, bool(point.placed)) == kind
            ]:
                across = [getattr(point, quantity) for point in chosen]
                axes.scatter(
                    across, [point.accuracy for point in chosen], s=24, linewidths=0, **style
                )
        axes.margins(0.07)
        axes.set_xlabel(title)
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.locator_params("x", nbins=6)
        low, high = axes.get_ylim()
        axes.set(ylabel="Validation accuracy", ylim=(max(low, -0.005), min(high, 1.005)))
        axes.yaxis.set_major_formatter(percent)
        figure.legend(loc="outside upper center", ncols=3, handletextpad=0, columnspacing=1)
        front = sorted(
            (point for point in points if point.on_front), key=lambda point: -point.accuracy
        )
        _number(axes, [(getattr(point, quantity), point.accuracy, point.number) for point in front])
        return svg(figure)


def _number(axes: Any, places: list[tuple[float, float, int]]) -> None:
    """Put each point's number on the first side of it that is free, or leave it out."""
    axes.figure.draw_without_rendering()
    dots = axes.transData.transform([place[:2] for place in places])
    taken = []
    for *place, number in places[:NUMBERED_POINTS]:
        for offset in ((0, 8), (10, 0), (-10, 0), (0, -9)):
            label = axes.annotate(
                number, place, offset, textcoords="offset points", ha="center", va="center"
            )
            label.set(fontsize=7.5, color=GREY, in_layout=False)
            box = label.get_window_extent()
            if not box.count_overlaps(taken) and not box.padded(2).count_contains(dots):
                taken.append(box)
                break
            label.remove()
