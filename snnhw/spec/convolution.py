"""A convolution's keys, and the patches and pools that they make of a map."""

from dataclasses import dataclass
from typing import NamedTuple

from snnhw.spec.schema import DescriptionError, Section, key, whole

MAX_INPUTS = 2**15  # Of any layer.


class Grid(NamedTuple):
    """Spike sources that make a map. They count by row, then column, then channel."""

    height: int
    width: int
    channels: int
    exclusive: bool = False  # Only one channel of a pixel can fire.

    @property
    def sources(self) -> int:
        return self.height * self.width * self.channels


class PatchGrid(NamedTuple):
    """How a convolution goes over its input. The first four fields are the input's `Grid`."""

    height: int
    width: int
    channels: int
    exclusive: bool
    kernel: int
    stride: int
    padding: int
    min_spikes: int
    rows: int  # Of patches.
    columns: int
    pool: int
    pooled_rows: int
    pooled_columns: int
    overlap: int = 0  # The patches along each side that neighbouring squares share.

    @property
    def pool_stride(self) -> int:
        return self.pool - self.overlap

    @property
    def positions(self) -> int:
        return self.rows * self.columns

    @property
    def patch_inputs(self) -> int:
        return self.kernel**2 * self.channels

    @property
    def patch_spikes(self) -> int:
        """The most that a patch can have."""
        return self.kernel**2 if self.exclusive else self.patch_inputs

    @property
    def squares_down(self) -> list[range]:
        """For each row of patches, the rows of the pool's squares that hold it."""
        return [self._squares(row, self.pooled_rows) for row in range(self.rows)]

    @property
    def squares_across(self) -> list[range]:
        """The same for each column."""
        return [self._squares(column, self.pooled_columns) for column in range(self.columns)]

    def _squares(self, patch: int, squares: int) -> range:
        first = max((patch - self.pool) // self.pool_stride + 1, 0)
        return range(first, min(patch // self.pool_stride + 1, squares))

    def pooled(self, features: int) -> Grid:
        return Grid(self.pooled_rows, self.pooled_columns, features)


@dataclass(frozen=True, kw_only=True)
class Convolution(Section):
    kernel: int = key(5, whole(1, 9), "The side of a patch. It reaches through all channels.")
    stride: int = key(1, whole(1, 128), "The distance from one patch to the next.")
    padding: int = key(0, whole(0, 8), "Silent inputs on every side. Less than kernel.")
    min_spikes: int = key(1, whole(1, 2**14), "Patches with fewer spikes are skipped.")
    pool: int = key(
        1, whole(1, 128), "Each feature passes on its first spike in every square of this side."
    )
    pool_stride: int | None = key(
        None, whole(1, 128), "The distance between those squares, up to pool. If unset, pool."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.padding >= self.kernel:
            raise DescriptionError(
                "padding", f"must be less than kernel, {self.kernel}, not {self.padding}"
            )
        if self.pool_stride and self.pool_stride > self.pool:
            raise DescriptionError(
                "pool_stride",
                f"must be at most pool, {self.pool}, so that every patch lies in a square, "
                f"not {self.pool_stride}",
            )

    def over(self, grid: Grid, features: int, path: str = "convolution") -> PatchGrid:
        """Lay the patches over a map. An error names this table as `path`."""
        rows, columns = (
            (side + 2 * self.padding - self.kernel) // self.stride + 1 for side in grid[:2]
        )
        apart = self.pool_stride or self.pool
        pooled_rows, pooled_columns = (
            -(-max(side - self.pool, 0) // apart) + 1 for side in (rows, columns)
        )
        patches = PatchGrid(
            *grid, self.kernel, self.stride, self.padding, self.min_spikes,
            rows, columns, self.pool, pooled_rows, pooled_columns, self.pool - apart,
        )  # fmt: skip
        if min(rows, columns) < 1:
            raise DescriptionError(
                f"{path}.kernel",
                f"is {self.kernel}, which is more than its padded input of "
                f"{grid.height}x{grid.width}",
            )
        if self.min_spikes > patches.patch_spikes:
            raise DescriptionError(
                f"{path}.min_spikes",
                f"must be at most {patches.patch_spikes}, all that a patch can have, "
                f"not {self.min_spikes}",
            )
        outputs = patches.pooled_rows * patches.pooled_columns * features
        if max(outputs, patches.patch_inputs) > MAX_INPUTS:
            raise DescriptionError(
                path,
                f"has {patches.patch_inputs:,} inputs per patch and {outputs:,} outputs, and "
                f"the limit is {MAX_INPUTS:,}; use fewer neurons, or a larger pool or stride",
            )
        return patches
