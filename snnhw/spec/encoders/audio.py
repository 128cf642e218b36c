"""The keys of the encoder for clips of sound."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from snnhw.spec.encoders.encoder import EncoderKeys, lag_list
from snnhw.spec.kinds import InputKind
from snnhw.spec.schema import Allowed, DescriptionError, key, real, whole

MIN_BANDS = 4
MAX_LAG = 16


def _power_of_two(low: int, high: int) -> Allowed:
    return Allowed(
        f"a power of two from {low} to {high}",
        lambda value: whole(low, high).accepts(value) and value.bit_count() == 1,
    )


@dataclass(frozen=True, kw_only=True)
class Audio(EncoderKeys):
    """A filter bank makes a spectrogram, which is trimmed, stretched and coded in levels."""

    rule: ClassVar[str] = "audio"
    kind = InputKind.AUDIO

    bands: int = key(24, whole(MIN_BANDS, 64), "Band-pass filters, evenly spaced on the mel scale.")
    low_hz: int = key(
        80, whole(40, 10_000), "The centre of the lowest band. It is cut to half of the highest."
    )
    high_hz: int | None = key(
        None,
        whole(200, 24_000),
        "The centre of the highest band. It is cut to 0.45 of the sample rate, as it is if unset.",
    )
    bandwidth: float = key(0.6, real(0.25, 2), "A band's width, as a share of the bands' spacing.")
    frame_ms: float = key(20, real(2, 100), "Each band's magnitude is summed over this time.")
    stored_frames: int = key(
        128,
        _power_of_two(4, 1024),
        "The frames that the chip keeps. Whenever a clip outgrows them, they are merged in twos.",
    )
    trim_db: float = key(
        30,
        real(1, 96),
        "Frames this far below the clip's peak, or near its quietest, are cut from both ends.",
    )
    pause_db: float = key(
        8,
        real(1, 96),
        "A frame's share of the rows is its height above the trimming level, plus this. "
        "More leaves more rows to the pauses.",
    )
    range_db: float = key(
        42, real(1, 96), "Whatever lies further below the clip's peak is raised to this floor."
    )
    rows: int = key(32, _power_of_two(2, 256), "Every clip is stretched to this many rows.")
    lags: tuple[int, ...] = key(
        (0, 3),
        lag_list(0, MAX_LAG),
        "A tap for the change over each of these numbers of rows. 0 is the value itself.",
    )
    band_lags: tuple[int, ...] = key(
        (1, 3),
        lag_list(1, MAX_LAG),
        "A tap for the difference from the band so many below, for each of these.",
    )
    levels: int = key(4, whole(3, 32), "The cells of a tap, which fire equally often.")
    bins: int = key(
        6, whole(1, 256), "The rows are cut into this many stretches, each with its own cells."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.lags and not self.band_lags:
            raise DescriptionError("lags", "must not be empty if band_lags is")

    def smaller(self) -> Self | None:
        if self.bins > 1:
            return replace(self, bins=min(self.bins, self.rows) - 1)
        if self.bands > MIN_BANDS:
            return replace(self, bands=max(self.bands - 4, MIN_BANDS))
        return None
