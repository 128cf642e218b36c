"""One design of a sweep, and the front of those that no other beats."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from snnhw.flows.estimation import Size
from snnhw.fpga.boards import Board
from snnhw.fpga.fit import COMFORTABLE_SHARE
from snnhw.ir.graph import lower
from snnhw.spec.network import Network

BLOCK_RAM_BITS = {"ice40": 4096, "ecp5": 18432}
# An iCE40's block RAM takes two tiles of the chip's grid, and so would 16 logic cells.
BITS_PER_CELL = 256


class Status(StrEnum):
    SCORED = "scored"
    INVALID = "invalid"  # Its values don't go together.
    TOO_LARGE = "too large"  # By the estimate, and so it was not trained.
    DOUBTFUL = "doubtful"  # It has figures, but more logic than the chip, by the estimate.
    NOT_BUILT = "not built"  # In place and route it missed timing or found no room.
    FAILED = "failed"  # Its process crashed or was killed. The next run tries it again.


@dataclass(frozen=True)
class Placed:
    """The timing and size of a design after place and route."""

    fmax_mhz: float
    resources: dict[str, dict[str, int]]  # For each kind of cell, `used` and `available`.
    clock_mhz: float | None = None  # `synth` may have lowered the board's.


@dataclass(frozen=True)
class Point:
    """One design. A figure is None if the point didn't get far enough to have it."""

    number: int
    settings: dict[str, Any]  # Without keys that its rules don't have.
    network: Network | None
    board: Board
    asked_lanes: int | None
    status: Status = Status.SCORED
    reason: str | None = None
    estimate: Size | None = None
    accuracy: float | None = None  # On the validation images.
    cycles_per_image: int | None = None  # Estimated, while classifying.
    placed: Placed | None = None
    on_front: bool = False
    description: Path | None = None
    model: Path | None = None
    bitstream: Path | None = None
    command: str | None = None  # Trains it on all the training images, and builds it.

    @property
    def lanes(self) -> int | None:
        return self.estimate.lanes if self.estimate else self.asked_lanes

    def used(self, resource: str) -> int | None:
        """`logic_cells`, `block_rams` or `sprams`: as placed, or else as estimated."""
        if self.placed:
            return self.placed.resources.get(resource, {"used": 0})["used"]
        return getattr(self.estimate, resource, None)

    @property
    def logic_share(self) -> float:
        """The share of the chip's logic cells that it uses."""
        return (self.used("logic_cells") or 0) / self.board.chip.logic_cells

    @property
    def is_tight(self) -> bool:
        """Whether it is unplaced, and so near the chip's limit of logic that it may not build."""
        return not self.placed and self.logic_share > COMFORTABLE_SHARE

    @property
    def memory_bits(self) -> int | None:
        """Whole block RAMs, and of the SPRAMs only the weights: most designs take all four."""
        if (blocks := self.used("block_rams")) is None or not self.network:
            return None
        largest = max(layer.memory_bits for layer in lower(self.network).layers)
        in_spram = largest if self.used("sprams") else 0
        return blocks * BLOCK_RAM_BITS[self.board.chip.family] + in_spram

    @property
    def area(self) -> int | None:
        """Logic and memory together, in logic cells."""
        cells, bits = self.used("logic_cells"), self.memory_bits
        return None if cells is None or bits is None else cells + round(bits / BITS_PER_CELL)

    @property
    def clock_mhz(self) -> float:
        return (self.placed.clock_mhz if self.placed else None) or self.board.clock_mhz

    @property
    def images_per_second(self) -> float | None:
        return self.clock_mhz * 1e6 / self.cycles_per_image if self.cycles_per_image else None

    @property
    def objectives(self) -> tuple[float, ...] | None:
        """Accuracy, negated area and speed, so that more of each is better. None if unscored."""
        if self.status != Status.SCORED:
            return None
        assert self.accuracy is not None and self.area and self.images_per_second
        return self.accuracy, -self.area, self.images_per_second


def pareto_front(points: Sequence[Point]) -> list[Point]:
    """The points that no other point dominates, the most accurate first."""
    scored = [(objectives, point) for point in points if (objectives := point.objectives)]
    front: list[tuple[tuple[float, ...], Point]] = []
    # In this order, only an earlier point can beat a later one.
    for own, point in sorted(scored, key=lambda pair: pair[0], reverse=True):
        others = (other for other, _ in front if other != own)
        if not any(all(a >= b for a, b in zip(other, own, strict=True)) for other in others):
            front.append((own, point))
    return [point for _, point in front]
