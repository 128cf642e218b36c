"""Which neurons of a layer with dynamics a source reaches, and through which weights.

A dense layer is a convolution whose kernel covers all of its input, and so has one position. Sum
pooling only makes neighbouring sources reach the same neurons. One geometry serves all three.
"""

from dataclasses import dataclass
from typing import NamedTuple

from snnhw.ir.train import Train
from snnhw.spec.convolution import MAX_INPUTS, Convolution, Grid
from snnhw.spec.schema import DescriptionError


class Reach(NamedTuple):
    """A source meets the kernel at `position` with `tap`, and at each next one a stride earlier."""

    position: int
    tap: int
    positions: int  # How many there are, which may be none.


class Axis(NamedTuple):
    """The rows or the columns. The kernel, its stride and its padding count in pools."""

    size: int  # Sources.
    pool: int
    kernel: int
    stride: int = 1
    padding: int = 0

    @property
    def pools(self) -> int:
        """Sources that are left over at the end reach nothing."""
        return self.size // self.pool

    @property
    def positions(self) -> int:
        return (self.pools + 2 * self.padding - self.kernel) // self.stride + 1

    def reaches(self) -> list[Reach]:
        """For each source along the axis."""
        return [self._reach(source // self.pool) for source in range(self.size)]

    def _reach(self, pool: int) -> Reach:
        padded = pool + self.padding
        first = max((padded - self.kernel) // self.stride + 1, 0)
        count = min(padded // self.stride + 1, self.positions) - first
        if pool == self.pools or count < 1:
            return Reach(0, 0, 0)
        return Reach(first, padded - first * self.stride, count)


@dataclass(frozen=True)
class Connection:
    """A neuron's weights count by the kernel's row, its column and the channel, as sources do.

    Those from the layer's own neurons follow them.
    """

    rows: Axis
    columns: Axis
    channels: int
    recurrent: bool = False
    pool: int = 1  # Of the layer's output.

    @property
    def positions(self) -> int:
        return self.rows.positions * self.columns.positions

    @property
    def taps(self) -> int:
        """A neuron's weights from the input."""
        return self.rows.kernel * self.columns.kernel * self.channels

    @property
    def fan_in(self) -> int:
        """The sources that reach one neuron, at most."""
        return self.taps * self.rows.pool * self.columns.pool

    def map(self, features: int) -> Grid:
        """The layer's neurons."""
        return Grid(self.rows.positions, self.columns.positions, features)


def lower_connection(
    train: Train, keys: Convolution | None, recurrent: bool, features: int, path: str
) -> Connection:
    """A map of one row is a line: its kernels and pools have one row, and no padding above."""
    grid = train.layout
    rows, columns = (
        Axis(size, pool, size // pool)
        for size, pool in (
            (grid.height, train.pool if grid.height > 1 else 1),
            (grid.width, train.pool),
        )
    )
    if keys:
        kernel = {"kernel": keys.kernel, "stride": keys.stride, "padding": keys.padding}
        rows, columns = (
            rows._replace(**kernel) if rows.pools > 1 else rows,
            columns._replace(**kernel),
        )
    if min(rows.pools, columns.pools, rows.positions, columns.positions) < 1:
        raise DescriptionError(
            path, f"has an input of {grid.height}x{grid.width}, too small for its pool and kernel"
        )
    connection = Connection(rows, columns, grid.channels, recurrent, keys.pool if keys else 1)
    weights, neurons = connection.taps + recurrent * features, connection.positions * features
    if max(weights, neurons) > MAX_INPUTS:
        sizes = f"has {neurons:,} neurons with {weights:,} weights each"
        raise DescriptionError(path, f"{sizes}, and the limit for either is {MAX_INPUTS:,}")
    return connection
