"""The keys of the encoder for event cameras."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from snnhw.spec.encoders.encoder import EncoderKeys
from snnhw.spec.kinds import InputKind
from snnhw.spec.schema import DescriptionError, key, real, whole

FEWEST_POOLS = 3  # With fewer, little is left of a shape, and it is better to give up neurons.


@dataclass(frozen=True, kw_only=True)
class Events(EncoderKeys):
    """Each event is one spike, by its time bin, pool, polarity and recently active neighbours."""

    rule: ClassVar[str] = "events"
    kind = InputKind.EVENTS

    resolution: int = key(
        48,
        whole(1, 128),
        "Squares of 1, 2, 4 or more pixels a side make a cell, so that no side has more cells.",
    )
    pools: int = key(8, whole(1, 128), "The longer side's cells are split into this many pools.")
    reach: int = key(
        2,
        whole(0, 8),
        "A cell's four neighbours lie this many cells away, on its diagonals. With 0 it has none.",
    )
    duration: float | None = key(
        None,
        real(0.000001, 16.7),
        "Seconds that the slices span together. If unset, it is fitted to the training recordings.",
    )
    slices: int = key(
        12,
        whole(1, 62),
        "Equal parts of that time. A neighbour is active in the slice of its event and the next.",
    )
    bins: int = key(3, whole(1, 62), "The slices are split into this many time bins.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.bins > self.slices:
            raise DescriptionError(
                "bins", f"must be at most slices, {self.slices}, not {self.bins}"
            )

    def smaller(self) -> Self | None:
        return replace(self, pools=self.pools - 1) if self.pools > FEWEST_POOLS else None
