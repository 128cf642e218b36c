"""The taps of a signal: its readings, their changes, and pairs of changes."""

from snnhw.ir.encoders.levels import Difference, LevelEncoder, Tap, change_tap
from snnhw.ir.inputs import READING, SignalInput
from snnhw.spec.encoders.signal import Signal


def lower(keys: Signal, window: SignalInput) -> LevelEncoder:
    def back(lag: int) -> int:
        """A pair reaches over two lags, and should still fire in half of a short window."""
        return min(lag, max(window.samples // 4, 1)) * window.channels

    def pair(lag: int, shift: int) -> Tap:
        """The change over a lag, with the same change `shift` values earlier."""
        changes = (Difference(near, near + back(lag), keys.pair_levels) for near in (0, shift))
        return Tap(tuple(changes))

    partners = range(1, min(keys.partners, window.channels - 1) + 1)
    taps = [
        *(change_tap(back(lag), keys.levels) for lag in keys.lags),
        *(pair(lag, back(lag)) for lag in keys.pair_lags),
        *(pair(keys.partner_lag, partner) for partner in partners),
    ]
    return LevelEncoder(
        rows=window.samples,
        channels=window.channels,
        bits=READING.bits,
        taps=tuple(dict.fromkeys(taps)),
        bins=min(keys.bins, window.samples),
        tails=keys.tails,
    )
