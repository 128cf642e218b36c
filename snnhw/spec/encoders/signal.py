"""The keys of the encoder for windows of a sampled signal."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from snnhw.spec.encoders.encoder import EncoderKeys, lag_list
from snnhw.spec.kinds import InputKind
from snnhw.spec.schema import DescriptionError, key, real, whole

MAX_LAG = 1024


@dataclass(frozen=True, kw_only=True)
class Signal(EncoderKeys):
    """Each reading fires one cell in each of its taps, by its level and by how it has changed."""

    rule: ClassVar[str] = "signal"
    kind = InputKind.SIGNAL

    lags: tuple[int, ...] = key(
        (0,),
        lag_list(0, MAX_LAG),
        "A tap for the change over each of these numbers of samples. 0 is the reading itself. "
        "Every lag is cut to a quarter of the window.",
    )
    levels: int = key(8, whole(3, 32), "The cells of such a tap.")
    pair_lags: tuple[int, ...] = key(
        (2, 8, 16),
        lag_list(1, MAX_LAG),
        "A tap that pairs the change over each of these lags with the change before it.",
    )
    partners: int = key(
        2,
        whole(0, 8),
        "Taps that pair a channel's change with that of each of so many channels before it.",
    )
    partner_lag: int = key(8, whole(1, MAX_LAG), "The lag of those changes.")
    pair_levels: int = key(
        5, whole(3, 16), "The levels of each change in a pair. A pair has the square in cells."
    )
    tails: float = key(
        0.5,
        real(0, 1),
        "With 0, all levels are equally common in the training data. "
        "More makes the outer ones rarer, so that they tell large values apart.",
    )
    bins: int = key(
        1,
        whole(1, 256),
        "The window is cut into this many stretches of time, each with its own cells. "
        "1 suits activity that may start anywhere, and many suit shapes that are aligned.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.lags and not self.pair_lags:
            raise DescriptionError("lags", "must not be empty if pair_lags is")

    def smaller(self) -> Self | None:
        if self.bins > 1:
            return replace(self, bins=self.bins // 2)
        # The longest lag goes early, because with many channels its history fills the block RAM.
        for levels, pairs in ((4, 2), (3, 0 if self.lags else 1)):
            if self.pair_levels > levels:
                return replace(self, pair_levels=self.pair_levels - 1)
            if len(self.pair_lags) > pairs:
                return replace(self, pair_lags=tuple(sorted(self.pair_lags)[:-1]))
            if self.partners:
                return replace(self, partners=self.partners - 1)
        return None
