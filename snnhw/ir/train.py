"""The edges of the graph: what is known about a spike train before any sample comes."""

from dataclasses import dataclass
from typing import Any

from snnhw.spec.convolution import Grid, PatchGrid


@dataclass(frozen=True)
class Train:
    """The bounds of one sample's spikes. Every width in the gateware is derived from these."""

    sources: int
    steps: int
    step_limit: int  # The most spikes in one step.
    spike_limit: int  # The most spikes in one sample.
    grid: Grid | None = None  # How the sources are laid out, if they make a map.
    periodic: bool = False  # Each source fires again and again, with a period of its own.
    # If not 0, the spikes come in one step and in any order, and each source fires up to so often.
    counted: int = 0
    pooled: PatchGrid | None = None  # The binary convolution that it comes from, if any.
    # The rest is for layers with dynamics. Their samples may end before `steps`.
    low: int = 0  # The bounds of the integer that a spike carries,
    high: int = 1
    fraction_bits: int = 0  # and its bits below the point.
    held: bool = False  # Only the first step has spikes, and they count again in every step.
    pool: int = 1  # The layer that takes it sums squares of sources with this side.

    @staticmethod
    def stepped(grid: Grid, steps: int, **more: Any) -> "Train":
        """One in which each source may fire once in every step."""
        return Train(grid.sources, steps, grid.sources, grid.sources * steps, grid, **more)

    @property
    def layout(self) -> Grid:
        """Sources that make no map are the channels of a single pixel."""
        return self.grid or Grid(1, 1, self.sources)

    @property
    def graded(self) -> bool:
        """Whether a spike can stand for anything but 1."""
        return (self.low, self.high, self.fraction_bits) != (0, 1, 0)

    @property
    def repeats(self) -> bool:
        """Whether a source can fire more than once in a sample."""
        return self.spike_limit > self.step_limit or self.counted > 1
