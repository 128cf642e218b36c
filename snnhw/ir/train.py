"""The edges of the graph: what is known about a spike train before any sample comes."""

from dataclasses import dataclass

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

    @property
    def repeats(self) -> bool:
        """Whether a source can fire more than once in a sample."""
        return self.spike_limit > self.step_limit or self.counted > 1
