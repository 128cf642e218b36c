"""The nodes between two sets of neurons, folded into one convolution or one matrix.

Shapes and weights are in PyTorch's order here: channel, row, column.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from snnhw.importers.reading import Node
from snnhw.ir.arrays import Reals
from snnhw.ir.limits import MAX_WEIGHTS

Shape = tuple[int, ...]
Pair = tuple[int, int]  # Along the rows, and along the columns.


def as_maps(shape: Shape) -> tuple[int, int, int]:
    """Channels, rows and columns. What is no map is the channels of one pixel."""
    if len(shape) == 2:
        return shape[0], 1, shape[1]
    return (shape[0], shape[1], shape[2]) if len(shape) == 3 else (math.prod(shape), 1, 1)


@dataclass(frozen=True)
class Matrix:
    weights: sparse.csr_array  # (outputs, inputs)
    bias: Reals
    shape: Shape  # Of the output.


@dataclass(frozen=True)
class Kernels:
    """A convolution without dilation or groups. A pool is one too, and so is a scale."""

    weights: Reals  # (features, channels, rows, columns)
    bias: Reals
    stride: Pair
    padding: Pair
    source: Shape

    @property
    def shape(self) -> Shape:
        sides = zip(as_maps(self.source)[1:], self.size, self.stride, self.padding, strict=True)
        rows, columns = ((side + 2 * pad - size) // step + 1 for side, size, step, pad in sides)
        return (len(self.weights), *(rows, columns)[len(self.source) == 2 :])

    @property
    def size(self) -> Pair:
        return self.weights.shape[2], self.weights.shape[3]

    def then(self, after: "Kernels") -> "Kernels | None":
        """Both as one, unless the padding of the second would then hold anything but zeros."""
        sides = as_maps(self.source)[1:]
        tiles = self.size == self.stride and not any(np.mod(sides, self.stride))
        if any(after.padding) and (not tiles or any(self.padding) or self.bias.any()):
            return None
        size = np.multiply(np.subtract(after.size, 1), self.stride) + self.size
        weights = np.zeros((len(after.weights), self.weights.shape[1], *size))
        for row, column in np.ndindex(after.size):
            top, left = row * self.stride[0], column * self.stride[1]
            window = weights[:, :, top : top + self.size[0], left : left + self.size[1]]
            window += np.tensordot(after.weights[:, :, row, column], self.weights, 1)
        bias = after.bias + after.weights.sum(axis=(2, 3)) @ self.bias
        stride = _pair(np.multiply(self.stride, after.stride))
        padding = _pair(np.multiply(after.padding, self.stride) + self.padding)
        return Kernels(weights, bias, stride, padding, self.source)

    def unrolled(self) -> Matrix:
        (_, height, width), (features, rows, columns) = as_maps(self.source), as_maps(self.shape)
        feature, channel, *taps = (index[:, None] for index in np.nonzero(self.weights))
        places = np.indices((rows, columns)).reshape(2, -1)
        y, x = (
            place * step - pad + tap
            for place, step, pad, tap in zip(places, self.stride, self.padding, taps, strict=True)
        )
        inside = (y >= 0) & (y < height) & (x >= 0) & (x < width)
        target = feature * rows * columns + np.arange(rows * columns)
        values = np.broadcast_to(self.weights[self.weights != 0][:, None], inside.shape)
        entries = values[inside], (target[inside], ((channel * height + y) * width + x)[inside])
        weights = sparse.csr_array(entries, (features * rows * columns, math.prod(self.source)))
        return Matrix(weights, self.bias.repeat(rows * columns), self.shape)


def fold(nodes: Sequence[Node], shape: Shape) -> Kernels | Matrix:
    """What the nodes do together to an input of this shape."""
    whole: Kernels | Matrix | None = None
    for node in nodes:
        step = _operation(node, whole.shape if whole else shape)
        if isinstance(whole, Kernels) and isinstance(step, Kernels) and (both := whole.then(step)):
            whole = both
        elif whole:
            first, second = as_matrix(whole, node), as_matrix(step, node)
            bias = second.weights @ first.bias + second.bias
            whole = Matrix(sparse.csr_array(second.weights @ first.weights), bias, second.shape)
        else:
            whole = step
    return whole or _scaling(np.ones(()), shape)


def as_matrix(operation: Kernels | Matrix, node: Node) -> Matrix:
    if isinstance(operation, Matrix):
        return operation
    if np.count_nonzero(operation.weights) * math.prod(operation.shape[1:]) > MAX_WEIGHTS // 8:
        raise node.error("needs a convolution to be unrolled, which is too large; see docs/nir.md")
    return operation.unrolled()


def tiling_pool(node: Node, shape: Shape) -> tuple[int, float] | None:
    """The side and the factor of a pool that the chip does itself: squares side by side."""
    if not node.kind.endswith("Pool2d") or len(shape) != 3:
        return None
    pool = _pool(node, shape)
    side = pool.size[1]
    if (pool.size, pool.padding) != (pool.stride, (0, 0)):
        return None
    is_square = pool.size[0] == (1 if shape[1] == 1 else side)
    return (side, pool.weights.max()) if is_square and min(pool.shape) > 0 else None


def _operation(node: Node, shape: Shape) -> Kernels | Matrix:
    inputs = math.prod(shape)
    if node.kind == "Flatten":
        return replace(_scaling(np.ones(()), (inputs,)), shape=_flattened(node, shape))
    if node.kind == "Scale":
        try:
            return _scaling(finite(node, "scale"), shape)
        except ValueError:
            raise _misfit(node, node.numbers("scale").shape, shape) from None
    if node.kind in ("Linear", "Affine"):
        weights = finite(node, "weight")
        if weights.shape[-1] != inputs or math.prod(weights.shape[:-2]) != 1:
            raise _misfit(node, weights.shape, shape)
        weights = weights.reshape(-1, inputs)
        return Matrix(sparse.csr_array(weights), _bias(node, len(weights)), (len(weights),))
    kernels = _pool(node, shape) if node.kind.endswith("Pool2d") else _convolution(node, shape)
    if min(kernels.shape) < 1:
        raise _misfit(node, kernels.size, shape)
    return kernels


def _flattened(node: Node, shape: Shape) -> Shape:
    """Exporters disagree on whether a batch counts, so sides that aren't there mean all of them."""
    first, last = int(node.value.start_dim), int(node.value.end_dim) % len(shape)
    if not 0 <= first <= last:
        return (math.prod(shape),)
    return (*shape[:first], math.prod(shape[first : last + 1]), *shape[last + 1 :])


def _scaling(factors: Reals, shape: Shape) -> Kernels | Matrix:
    factors = np.broadcast_to(factors, shape)
    by_channel = factors.reshape(len(factors), -1)
    if len(shape) in (2, 3) and (by_channel == by_channel[:, :1]).all():
        weights = np.diag(by_channel[:, 0])[:, :, None, None]
        return Kernels(weights, np.zeros(len(weights)), (1, 1), (0, 0), shape)
    diagonal = sparse.diags_array(factors.ravel())
    return Matrix(sparse.csr_array(diagonal), np.zeros(factors.size), shape)


def _pool(node: Node, shape: Shape) -> Kernels:
    size, stride = (_sides(node, field, 1) for field in ("kernel_size", "stride"))
    if len(shape) != 3 or any(np.greater(size, np.multiply(shape[1:], 3))):
        raise _misfit(node, size, shape)
    share = 1 / math.prod(size) if node.kind == "AvgPool2d" else 1
    weights = np.eye(shape[0])[:, :, None, None] * np.full(size, share)
    return Kernels(weights, np.zeros(shape[0]), stride, _sides(node, "padding", 0), shape)


def _convolution(node: Node, shape: Shape) -> Kernels:
    given, groups, line = finite(node, "weight"), int(node.value.groups), node.kind == "Conv1d"
    if line and len(shape) == 1:
        shape = (1, *shape)
    fits = given.ndim == len(shape) + 1 == 4 - line and groups > 0 and len(given) % groups == 0
    if not fits or given.shape[1] * groups != shape[0]:
        raise _misfit(node, given.shape, shape)
    given = given[:, :, None] if line else given
    stride, gaps = (_sides(node, field, 1) for field in ("stride", "dilation"))
    size = np.multiply(np.subtract(given.shape[2:], 1), gaps) + 1
    weights = np.zeros((len(given), shape[0], *size))
    for group, features in enumerate(np.split(np.arange(len(given)), groups)):
        channels = slice(group * given.shape[1], (group + 1) * given.shape[1])
        weights[features, channels, :: gaps[0], :: gaps[1]] = given[features]
    if (word := str(node.value.padding)) == "same" and not (size % 2).all():
        raise node.error('pads an even kernel to the "same" size; give its padding as a number')
    named = {"valid": (0, 0), "same": _pair(size // 2)}
    padding = named.get(word) or _sides(node, "padding", 0)
    return Kernels(weights, _bias(node, len(given)), stride, padding, shape)


def _sides(node: Node, field: str, least: int) -> Pair:
    """A number for the rows and one for the columns. A line's one row gets the least."""
    values = finite(node, field).ravel()
    if len(values) not in (1, 2) or not least <= values.min() <= values.max() <= 2**11:
        raise node.error(f"has a {field} of {values.tolist()}, which is not possible")
    return _pair((least if node.kind == "Conv1d" else values[0], values[-1]))


def _bias(node: Node, outputs: int) -> Reals:
    if getattr(node.value, "bias", None) is None:
        return np.zeros(outputs)
    if (bias := finite(node, "bias").ravel()).size not in (1, outputs):
        raise node.error(f"has {bias.size} biases for {outputs} outputs; export it again")
    return np.broadcast_to(bias, outputs)


def finite(node: Node, field: str) -> Reals:
    if not np.isfinite(values := node.numbers(field)).all():
        raise node.error(f"has a {field} that is infinite; its training may have diverged")
    return values


def _misfit(node: Node, own: Sequence[int], shape: Shape) -> Exception:
    return node.error(
        f"has the shape {tuple(own)}, which doesn't fit its input of {shape}; "
        "export the graph with a sample of one step, without a batch"
    )


def _pair(values: Sequence[float] | np.ndarray) -> Pair:
    return int(values[0]), int(values[1])
