"""Weight maps: each neuron's weights, laid out as the input they answer to."""

import math
from dataclasses import dataclass

import numpy as np
from matplotlib.font_manager import FontProperties, findfont, get_font

from snnhw.ir.encoders.retina import RetinaEncoder
from snnhw.ir.state import as_float
from snnhw.model.file import Model
from snnhw.model.floating.retina import filter_bank
from snnhw.report.figures import new_figure, png
from snnhw.report.sensor_maps import sensor_maps
from snnhw.spec.kinds import InputKind

MOST_ROWS, MOST_COLUMNS = 32, 32
LEGIBLE_COLUMNS = 20
PAGE_PIXELS = 2**19  # Keeps a page small when the images are large.
LONGEST_NAME = 20


@dataclass(frozen=True)
class Sheet:
    """The first layer's maps in rows. If its neurons have classes, a row holds only one."""

    rows: np.ndarray  # (rows, height, columns * width), with gaps of NaN between the maps.
    numbers: tuple[int, ...]  # For each row its class, or else its first neuron.
    names: list[str]
    by_class: bool
    title: str
    quantity: str
    colours: str
    low: float
    high: float


def weight_sheet(model: Model, most_pixels: int = PAGE_PIXELS) -> Sheet:
    layer, by_class = model.network.layers[0], len(model.network.layers) == 1
    maps, quantity = _maps(model)
    _, height, width = maps.shape
    numbers, rows = zip(*_rows(model, by_class)[:MOST_ROWS], strict=True)
    columns = min(max(most_pixels // (len(rows) * height * width), 1), MOST_COLUMNS)
    rows = [row[:columns] for row in rows]

    gap = 1 if model.network.kind == InputKind.IMAGE else max(height // 12, 1)
    sheet = np.full((len(rows), height + gap, max(1, *map(len, rows)), width + gap), np.nan)
    for number, row in enumerate(rows):
        sheet[number, :height, : len(row), :width] = maps[row].transpose(1, 0, 2)

    reach, shown = float(np.abs(maps).max()) or 1, sum(map(len, rows))
    colours, low = ("Reds", maps.min()) if maps.min() > 0 else ("RdBu_r", -reach)
    part = "" if shown == len(maps) else f"{shown} of "
    what, whose = ("kernels", "features") if layer.convolution else ("weights", "neurons")
    return Sheet(
        rows=sheet.reshape(len(rows), height + gap, -1),
        numbers=numbers,
        names=[model.classes[number] if by_class else str(number) for number in numbers],
        by_class=by_class,
        title=f"Learned {what} of {part}{len(maps)} {whose}",
        quantity=quantity,
        colours=colours,
        low=low,
        high=reach,
    )


def weight_maps(model: Model, note: str = "") -> bytes:
    """The sheet as a PNG."""
    sheet = weight_sheet(model, most_pixels=2**24)
    rows, height, _ = sheet.rows.shape
    values = sheet.rows.reshape(rows * height, -1)[:-1, :-1]
    inches = 9 / max(values.shape)
    names = list(map(printable, sheet.names, sheet.numbers))
    figure = new_figure(
        max(values.shape[1] * inches + 1.8, 6) + 0.1 * (max(map(len, names)) - 1),
        max(values.shape[0] * inches + 1.2, 3),
    )
    axes = figure.subplots()
    picture = axes.imshow(
        values, cmap=sheet.colours, vmin=sheet.low, vmax=sheet.high, interpolation="nearest"
    )
    axes.set_yticks(np.arange(rows) * height + height / 2 - 1, names, parse_math=False)
    axes.set_xticks([])
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set(
        title=sheet.title + f": {note}" * bool(note),
        ylabel="Class" if sheet.by_class else "First neuron of the row",
        xlabel="Neurons of the class" if sheet.by_class else "Neurons of the first layer",
    )
    figure.colorbar(picture, label=sheet.quantity.rpartition(". ")[2], shrink=0.7)
    return png(figure)


def _maps(model: Model) -> tuple[np.ndarray, str]:
    """One for each neuron, and what they show."""
    (height, width, _), layer = model.network.shape, model.network.layers[0]
    weights = as_float(model.graph, model.state)["layer0.weights"]
    if model.network.kind != InputKind.IMAGE:
        return sensor_maps(model.graph, weights)
    if isinstance(retina := model.graph.encoder, RetinaEncoder):
        bank = filter_bank(height, width, retina.scales)
        maps = np.stack([bank.superpose(row[::2] - row[1::2]) for row in weights])
        return maps.reshape(-1, height, width), "Sum of the cells' kernels by weight"
    if layer.convolution:
        height = width = layer.convolution.kernel
    channels = weights.reshape(layer.neurons, height, width, -1)
    limits = f"(the limits are {layer.weight_min:g} and {layer.weight_max:g})"
    if channels.shape[-1] == 2:
        return channels[..., 0] - channels[..., 1], f"ON weight less OFF weight {limits}"
    return channels[..., 0], f"Weight {limits}"


def _rows(model: Model, by_class: bool) -> list[tuple[int, np.ndarray]]:
    neurons, classes = np.arange(model.network.layers[0].neurons), model.network.shape.classes
    if not by_class:
        columns = math.isqrt(len(neurons) - 1) + 1
        return [(n, neurons[n : n + columns]) for n in range(0, len(neurons), columns)]
    labels = model.state["labels"][0] if model.graph.readout.labels_neurons else neurons % classes
    groups = [np.flatnonzero(labels == label) for label in range(classes)]
    # A few classes with many neurons each would make a strip too thin to read.
    most = max(MOST_ROWS // classes, 1)
    lines = [np.clip(-(-len(group) // LEGIBLE_COLUMNS), 1, most) for group in groups]
    return [(n, row) for n, group in enumerate(groups) for row in np.array_split(group, lines[n])]


def printable(name: str, number: int) -> str:
    """A short form of the name, or the class's number if the font lacks one of its letters."""
    if not set(map(ord, name)) <= get_font(findfont(FontProperties())).get_charmap().keys():
        return f"class {number}"
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"
