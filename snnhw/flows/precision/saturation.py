"""Where a layer's numbers reach their limits."""

from dataclasses import dataclass, replace

import numpy as np

from snnhw.flows.precision.rounding import Table, rounded_tables
from snnhw.ir.arrays import Images, Integers
from snnhw.ir.encoders.retina import RetinaEncoder
from snnhw.ir.graph import Graph
from snnhw.ir.layer import LayerNode
from snnhw.ir.numbers import OFFSET_MAX
from snnhw.ir.state import of_layer
from snnhw.model.file import Model
from snnhw.model.golden.backend import GoldenBackend

TRACED_TOGETHER = 4  # A convolution's trace of one image can take megabytes.


@dataclass(frozen=True)
class Clamped:
    """One model's layer after training. Float values count as the integers that they round to."""

    lower_bound: int
    levels: Integers  # How many weights have each integer, from that bound to the upper.
    # Laid out as the layer's input: the share of the weights from each place that are at a bound.
    places: np.ndarray | None  # None if the input is no map.
    offsets_at_limit: float | None = None  # A share of the neurons. None without homeostasis.
    highest_offset: float | None = None  # As a share of the limit.

    @property
    def at_lower(self) -> float:
        return float(self.levels[0] / self.levels.sum())

    @property
    def at_upper(self) -> float:
        return float(self.levels[-1] / self.levels.sum())

    @property
    def at_bounds(self) -> float:
        return self.at_lower + self.at_upper


@dataclass(frozen=True)
class Saturation:
    """Of one layer."""

    floating: Clamped
    fixed: Clamped
    tables: list[Table]
    potential_peak: int  # The largest magnitude seen in fixed point,
    potential_limit: int  # and the largest that any input can give, which sets the width.

    @property
    def potential_bits(self) -> int:
        return self.potential_limit.bit_length() + 1

    @property
    def spare_bits(self) -> int:
        return self.potential_limit.bit_length() - self.potential_peak.bit_length()


def saturation(quantised: Model, fixed: Model, images: Images) -> list[Saturation]:
    """`quantised` is the float-trained model. Potentials are measured on the images."""
    graph, peaks = fixed.graph, _potential_peaks(fixed, images)
    return [
        Saturation(
            _clamped(quantised, layer),
            _clamped(fixed, layer),
            rounded_tables(graph, layer),
            peak,
            layer.potential_limit,
        )
        for layer, peak in zip(graph.layers, peaks, strict=True)
    ]


def _clamped(model: Model, layer: LayerNode) -> Clamped:
    registers, low, high = (
        of_layer(model.state, layer.number),
        layer.weights.low,
        layer.weights.high,
    )
    weights = registers["weights"]
    by_input = ((weights == low) | (weights == high)).mean(axis=0)
    clamped = Clamped(
        lower_bound=int(low),
        levels=np.bincount(weights.ravel() - low, minlength=high - low + 1),
        places=_as_map(model.graph, layer, by_input),
    )
    if (homeostasis := layer.neurons.homeostasis) is None:
        return clamped
    offsets = registers["offsets"]
    # One that has just had its turn to fall was at the limit too.
    at_limit = float(np.mean(offsets + homeostasis.fall >= OFFSET_MAX))
    return replace(clamped, offsets_at_limit=at_limit, highest_offset=offsets.max() / OFFSET_MAX)


def _as_map(graph: Graph, layer: LayerNode, by_input: np.ndarray) -> np.ndarray | None:
    """The mean over each place's channels."""
    if patches := layer.convolution:
        shape = patches.kernel, patches.kernel
    elif grid := layer.input.grid:
        shape = grid.height, grid.width
    elif layer.number == 0 and isinstance(retina := graph.encoder, RetinaEncoder):
        shape = retina.height, retina.width  # The ON and OFF cells of its finest scale come first.
        by_input = by_input[: 2 * retina.height * retina.width]
    else:
        return None
    return by_input.reshape(*shape, -1).mean(axis=2)


def _potential_peaks(model: Model, images: Images) -> list[int]:
    golden = GoldenBackend(model.graph)
    golden.load(model.state)
    peaks = [
        [
            np.abs(layer.potentials[:, 2:]).max(initial=0)
            for layer in golden.trace(batch, None).layers
        ]
        for batch in np.array_split(images, -(-len(images) // TRACED_TOGETHER))
    ]
    return np.max(peaks, axis=0).tolist()
