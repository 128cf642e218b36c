"""Finding the first point at which the gateware departs from the golden model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from snnhw.ir.arrays import Integers
from snnhw.ir.backend import DECISION_FIELDS
from snnhw.ir.trace import LayerTrace, Trace


@dataclass(frozen=True)
class Mismatch:
    """`step` and `neuron` are None where the quantity has none. A missing event's value is None."""

    quantity: str
    image: int
    step: int | None
    neuron: int | None
    golden: int | None
    rtl: int | None
    layer: int | None = None  # Given only if there are several.
    patch: int | None = None  # In a convolution, counted in raster order.

    def __str__(self) -> str:
        place = {
            "image": self.image,
            "layer": self.layer,
            "patch": self.patch,
            "step": self.step,
            "neuron": self.neuron,
        }
        where = ", ".join(f"{name} {value}" for name, value in place.items() if value is not None)
        golden, rtl = ("nothing" if side is None else side for side in (self.golden, self.rtl))
        return f"{where}: {self.quantity} is {golden} in the golden model and {rtl} in the RTL"


def first_mismatch(golden: Trace, rtl: Trace, first_image: int = 0) -> Mismatch | None:
    """The earliest difference, and within an image the one nearest the input: the likely cause."""
    found = min(_mismatches(golden, rtl), key=attrgetter("image"), default=None)
    return found and replace(found, image=found.image + first_image)


def _mismatches(golden: Trace, rtl: Trace) -> Iterator[Mismatch]:
    for (image, position), ours, theirs in _first_rows(golden.responses, rtl.responses):
        quantity = f"the response at position {position}"
        yield Mismatch(quantity, image, None, None, _at(ours, 0), _at(theirs, 0))

    for (image, step), ours, theirs in _first_rows(golden.input_spikes, rtl.input_spikes):
        values = _at(ours, 0), _at(theirs, 0)
        if golden.layers:
            yield Mismatch("the next input spike", image, step, (ours or theirs)[0], *values)
        else:
            yield Mismatch(f"the cell of rank {step}", image, None, None, *values)

    layers = list(enumerate(zip(golden.layers, rtl.layers, strict=True)))
    for number, sides in layers:
        found = sorted(_activity_mismatches(*sides), key=attrgetter("image", "step"))
        if number == len(layers) - 1:
            found += _result_mismatches(golden, rtl)
        found += _weight_mismatches(*sides)
        for mismatch in found:
            place = {"layer": number} if len(layers) > 1 else {}
            if steps := sides[0].patch_steps:
                place["patch"], place["step"] = divmod(mismatch.step or 0, steps)
            yield replace(mismatch, **place)


def _activity_mismatches(golden: LayerTrace, rtl: LayerTrace) -> Iterator[Mismatch]:
    for (image, step), ours, theirs in _first_rows(golden.potentials, rtl.potentials):
        neuron = _first_column(ours, theirs)
        yield Mismatch("the potential", image, step, neuron, _at(ours, neuron), _at(theirs, neuron))

    for (image, step), ours, theirs in _first_rows(golden.spikes, rtl.spikes):
        neuron = (ours or theirs)[0]
        yield Mismatch("the neuron that fires", image, step, neuron, _at(ours, 0), _at(theirs, 0))


def _result_mismatches(golden: Trace, rtl: Trace) -> Iterator[Mismatch]:
    for (image, _), ours, theirs in _first_rows(_decision_rows(golden), _decision_rows(rtl)):
        column = _first_column(ours, theirs)
        _, neuron, step, *_ = ours or theirs
        quantity = f"the result's {DECISION_FIELDS[column]}"
        yield Mismatch(quantity, image, step, neuron, _at(ours, column), _at(theirs, column))


def _weight_mismatches(golden: LayerTrace, rtl: LayerTrace) -> Iterator[Mismatch]:
    for (image, step), ours, theirs in _first_rows(golden.writes, rtl.writes):
        column = _first_column(ours, theirs) if ours and theirs else 2
        neuron, source, _ = ours or theirs
        quantities = "the neuron that learns", "the input that learns", f"weight {source}"
        yield Mismatch(
            quantities[column], image, step, neuron, _at(ours, column), _at(theirs, column)
        )


def _first_rows(
    golden: Integers, rtl: Integers
) -> Iterator[tuple[tuple[int, int], list[int], list[int]]]:
    """If the tables differ: the first (image, step) that does, and each side's values there."""
    shared = min(len(golden), len(rtl))
    differing = np.flatnonzero((golden[:shared] != rtl[:shared]).any(axis=1))
    at = differing[0] if len(differing) else shared
    rows = [table[at].tolist() if at < len(table) else [] for table in (golden, rtl)]
    if any(rows):
        image, step = min(row[:2] for row in rows if row)
        ours, theirs = (row[2:] if row[:2] == [image, step] else [] for row in rows)
        yield (image, step), ours, theirs


def _decision_rows(trace: Trace) -> Integers:
    columns = [getattr(trace.decisions, name) for name in DECISION_FIELDS]
    return np.column_stack([np.arange(len(columns[0])), np.zeros_like(columns[0]), *columns])


def _first_column(ours: list[int], theirs: list[int]) -> int:
    return next((n for n, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), 0)


def _at(values: list[int], column: int) -> int | None:
    return values[column] if values else None
