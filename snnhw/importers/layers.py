"""A chain of NIR nodes as layers, in real numbers and in the chip's order."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from snnhw.importers.connections import Kernels, Shape, as_maps, as_matrix, fold, tiling_pool
from snnhw.importers.neurons import Discrete, discretise, fires
from snnhw.importers.reading import Block, Chain, Node
from snnhw.ir.arrays import Reals
from snnhw.ir.limits import MAX_WEIGHTS
from snnhw.spec.convolution import Convolution
from snnhw.spec.neurons import MAX_NEURONS
from snnhw.spec.schema import DescriptionError

Maps = tuple[int, int, int]  # Channels, rows and columns.


@dataclass(frozen=True)
class RealLayer:
    node: Node  # Its neurons.
    weights: Reals  # (neurons or features, inputs), with any recurrent ones last.
    parameters: dict[str, Reals]  # By register, with a value for each row of the weights.
    recurrent: bool
    input_pool: int
    convolution: Convolution | None = None
    maps: Maps = (1, 1, 1)  # Of its neurons.


def real_layers(chain: Chain, maps: Maps, dt: float) -> Iterator[RealLayer]:
    """`maps` is how the chip sees the input, whose values the graph takes map after map."""
    shape = chain.shape
    for block in chain.blocks:
        last = block is chain.blocks[-1]
        if not last and not fires(block.neurons):
            raise block.neurons.error("doesn't fire, and only the last neurons may be of that kind")
        layer, shape = _layer(block, shape, maps, dt, last)
        maps = layer.maps
        yield layer


def _layer(
    block: Block, shape: Shape, maps: Maps, dt: float, last: bool
) -> tuple[RealLayer, Shape]:
    nodes, node, pool, share = block.connections, block.neurons, 1, 1.0
    if nodes and as_maps(shape) == maps and (tiling := tiling_pool(nodes[0], shape)):
        (pool, share), nodes = tiling, nodes[1:]
        shape = maps = maps[0], max(maps[1] // pool, 1), maps[2] // pool
    operation = fold(nodes, shape)
    neurons = discretise(node, operation.shape, dt)

    if isinstance(operation, Kernels) and as_maps(operation.source) == maps:
        keys = None if last or block.feedback else _convolution(operation, neurons)
        if keys:
            own = _by_row(neurons, len(operation.weights))
            kernels = operation.weights.transpose(0, 2, 3, 1).reshape(len(own.gain), -1) * share
            layer = _with_neurons(node, kernels, operation.bias, own, False, pool)
            return replace(layer, convolution=keys, maps=as_maps(operation.shape)), operation.shape

    size = math.prod(operation.shape)
    if size > MAX_NEURONS or size * math.prod(maps) > MAX_WEIGHTS:
        raise node.error(
            f"must become a dense layer of {size:,} neurons with {math.prod(maps):,} inputs, which "
            "is too large; docs/nir.md says which convolutions stay convolutions"
        )
    matrix = as_matrix(operation, node)
    by_map = matrix.weights.toarray().reshape(size, *maps) * share
    weights, bias = by_map.transpose(0, 2, 3, 1).reshape(size, -1), matrix.bias
    if block.feedback:
        loop = as_matrix(fold(block.feedback, operation.shape), node)
        if len(loop.bias) != size or not fires(node):
            raise block.feedback[-1].error(f"must feed the spikes of {size} neurons back to them")
        weights, bias = np.hstack([weights, loop.weights.toarray()]), bias + loop.bias
    own = _by_row(neurons, size)
    layer = _with_neurons(node, weights, bias, own, bool(block.feedback), pool)
    return replace(layer, maps=(size, 1, 1)), operation.shape


def _convolution(kernels: Kernels, neurons: Discrete) -> Convolution | None:
    """Its keys, if the chip can run it as a convolution."""
    keys = kernels.size[1], kernels.stride[1], kernels.padding[1]
    along_rows = kernels.size[0], kernels.stride[0], kernels.padding[0]
    if as_maps(kernels.source)[1] == 1:
        is_regular = (along_rows[0], along_rows[2]) == (1, 0)
    else:
        is_regular = along_rows == keys
    by_feature = (values.reshape(len(values), -1) for values in neurons if values is not None)
    if not is_regular or any(np.ptp(values, axis=1).any() for values in by_feature):
        return None
    try:
        return Convolution(kernel=keys[0], stride=keys[1], padding=keys[2])
    except DescriptionError:
        return None


def _by_row(neurons: Discrete, rows: int) -> Discrete:
    """With one value for each row of the weights: a neuron, or a convolution's feature."""
    arrays = {name: array for name, array in neurons._asdict().items() if array is not None}
    return neurons._replace(
        **{name: array.reshape(rows, -1)[:, 0] for name, array in arrays.items()}
    )


def _with_neurons(
    node: Node, weights: Reals, bias: Reals, neurons: Discrete, recurrent: bool, pool: int
) -> RealLayer:
    parameters = {name: values for name, values in neurons._asdict().items() if values is not None}
    gain = parameters.pop("gain")
    parameters["bias"] = bias * gain
    if neurons.current_decay is None:  # Then a bias goes straight into the potential too.
        parameters["bias"] += parameters.pop("drift")
    return RealLayer(node, weights * gain[:, None], parameters, recurrent, pool)
