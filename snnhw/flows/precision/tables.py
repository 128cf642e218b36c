"""The results of a comparison as tables of plain text. Each function gives a table's lines."""

from collections.abc import Sequence

from snnhw.flows.precision.answers import Changed
from snnhw.flows.precision.gap import Contrast, Interval, Scores, Width
from snnhw.flows.precision.saturation import Saturation
from snnhw.report.columns import aligned
from snnhw.report.wording import rare


def gap_table(
    in_float: Scores, quantised: Contrast, learned: Contrast, changed: Changed, baseline: float
) -> list[str]:
    """`baseline` is the accuracy of always answering the commonest class."""
    models = [in_float, quantised, learned]
    ranges = [f"{min(model.accuracies):.2%} to {max(model.accuracies):.2%}" for model in models]
    shares = changed.by_seed, changed.by_quantising, changed.by_learning
    by_seed, *by_model = ("" if share is None else rare(share) for share in shares)
    rows = [
        ["", "float", "quantised", "learned in fixed point"],
        ["accuracy", *(f"{model.mean:.2%}" for model in models)],
        *[["range over seeds", *ranges]] * (len(in_float.accuracies) > 1),
        ["gap, in points", "", _gap(quantised), _gap(learned)],
        ["95% over seeds", "", _interval(quantised.over_seeds), _interval(learned.over_seeds)],
        ["95% over samples", "", _interval(quantised.over_images), _interval(learned.over_images)],
        ["answers changed", by_seed and f"{by_seed} by a seed", *by_model],
    ]
    return [
        *aligned(rows),
        f"A star marks a gap beyond the noise. Guessing the commonest class gets {baseline:.2%}.",
    ]


def width_table(widths: Sequence[Width]) -> list[str]:
    if len(widths) < 2:  # The gap table already shows the description's own.
        return []
    rows = [["bits", "quantised", "gap", "learned in fixed point", "gap"]]
    for width in widths:
        rows.append([str(width.bits)])
        for model in (width.quantised, width.learned):
            rows[-1] += [f"{model.mean:.2%}", _gap(model)]
    return [*aligned(rows), "These are test results: choose a width with snnhw sweep."]


def saturation_table(layers: Sequence[Saturation]) -> list[str]:
    """A row that applies to no layer is left out."""
    columns = [_saturation_column(layer) for layer in layers]
    titles = dict.fromkeys(title for column in columns for title in column)
    rows = [[title, *(column.get(title, "") for column in columns)] for title in titles]
    return aligned([["", *(f"layer {number}" for number in range(len(layers)))], *rows])


def _saturation_column(layer: Saturation) -> dict[str, str]:
    column = {
        "weights at a bound in fixed point": rare(layer.fixed.at_bounds),
        "weights at a bound in float": rare(layer.floating.at_bounds),
        "largest potential, of its limit": rare(layer.potential_peak / layer.potential_limit),
    }
    if layer.fixed.offsets_at_limit is not None:
        column["offsets at their limit"] = rare(layer.fixed.offsets_at_limit)
    for table in layer.tables[-1:]:
        column["last weight changes, below one step"] = f"{table.below_one_step} of {table.entries}"
        column["last weight changes, rounded to zero"] = f"{table.lost} of {table.entries}"
    return column


def _gap(model: Contrast) -> str:
    return f"{100 * model.gap:+z.2f}{'*' if model.clear else ' '}"


def _interval(interval: Interval | None) -> str:
    return " to ".join(f"{100 * end:+z.2f}" for end in interval) if interval else "not measured"
