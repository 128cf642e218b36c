"""Level coding: each value of a stream fires cells that say how large it is, and how it changes.

The values come row after row, with one for each channel in a row. An earlier value is named by how
far back in this stream it lies: the same channel `lag` rows ago is `lag * channels` back.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import prod
from typing import NamedTuple

from snnhw.ir.encoders.encoder import Encoder
from snnhw.ir.memory_map import Register
from snnhw.ir.numbers import WORD_BITS
from snnhw.ir.train import Train

EDGES = "encoder.edges"
MIN_LEVELS = 3  # The chip reads a difference's two values while it compares two edges.


class Difference(NamedTuple):
    """The value `near` places back less the one `far` places back, which with None counts as 0.

    Its level is the number of its `levels - 1` edges that it is above.
    """

    near: int
    far: int | None
    levels: int

    @property
    def reach(self) -> int:
        return max(self.near, self.far or 0)


@dataclass(frozen=True)
class Tap:
    """A group of cells, of which each value fires the one that its differences' levels name.

    It stays silent while it would reach back beyond the start of the sample.
    """

    differences: tuple[Difference, ...]
    spread: int = 1  # This many neighbouring cells fire, so that close levels share some.

    @property
    def reach(self) -> int:
        return max(difference.reach for difference in self.differences)

    @property
    def cells(self) -> int:
        return prod(difference.levels for difference in self.differences) + self.spread - 1

    def strides(self) -> Iterator[tuple[Difference, int]]:
        """Each difference, and by how many cells one of its levels moves the spike."""
        stride = 1
        for difference in self.differences:
            yield difference, stride
            stride *= difference.levels


def change_tap(back: int, levels: int) -> Tap:
    """The change since the value `back` places earlier, or with 0 the value itself.

    With 1 it is the difference between neighbouring channels. The first channel's neighbour is
    the last one of the row before.
    """
    return Tap((Difference(0, back or None, levels),))


@dataclass(frozen=True)
class LevelEncoder(Encoder):
    """Sources are numbered by bin, then by channel, then by tap, then by cell."""

    name = "levels"

    rows: int
    channels: int
    bits: int  # Of a value, which is signed.
    taps: tuple[Tap, ...]
    bins: int = 1  # Row t fires the cells of bin `t * bins // rows`.
    tails: float = field(default=0, compare=False)  # How far the fitted edges move outwards.

    def __post_init__(self) -> None:
        assert self.bins <= self.rows and self.bits <= WORD_BITS
        assert all(difference.levels >= MIN_LEVELS for difference in self.differences)

    @property
    def values(self) -> int:
        return self.rows * self.channels

    @property
    def differences(self) -> list[Difference]:
        return [difference for tap in self.taps for difference in tap.differences]

    @property
    def cells(self) -> int:
        """Of one channel in one bin."""
        return sum(tap.cells for tap in self.taps)

    @property
    def edges(self) -> int:
        """Of one channel."""
        return sum(difference.levels - 1 for difference in self.differences)

    @property
    def edge_bits(self) -> int:
        return min(self.bits + 1, WORD_BITS)

    @property
    def output(self) -> Train:
        spikes = sum(max(self.values - tap.reach, 0) * tap.spread for tap in self.taps)
        sources = self.bins * self.channels * self.cells
        return Train(sources, 1, spikes, spikes, counted=-(-self.rows // self.bins))

    def registers(self) -> Iterator[Register]:
        limit = 2 ** (self.edge_bits - 1)
        doc = f"The edges between levels: {self.edges} for each channel, tap after tap."
        yield Register(EDGES, 0x08, doc, -limit, limit - 1, count=self.channels * self.edges)
