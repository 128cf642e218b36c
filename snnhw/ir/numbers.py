"""The chip's number formats."""

from typing import Any, Self

PIXEL_MAX = 255
SHARE_BITS = 8  # Floor, jitter and dropout count in 256ths.
LEAK_BITS = 10
WORD_BITS = 16  # Of registers and random draws.
WORD_MAX = 2**WORD_BITS - 1
GAIN_MAX = OFFSET_MAX = 2 ** (WORD_BITS - 1) - 1


class Quantised(int):
    """The integer that the chip holds for a real number. The float model reads `exact`."""

    exact: float
    scale: float  # The integer that stands for 1.

    def __new__(cls, exact: float, scale: float) -> Self:
        number = super().__new__(cls, round(exact * scale))
        number.exact, number.scale = float(exact), scale
        return number

    def __getnewargs__(self) -> tuple[float, float]:  # pyright: ignore[reportIncompatibleMethodOverride]
        return self.exact, self.scale


def share(fraction: float) -> int:
    """A probability in 256ths, which is how all three implementations take it."""
    return round(fraction * 2**SHARE_BITS)


def shift_right(value: Any, bits: int) -> Any:
    """Shift to the right, or to the left if `bits` is negative."""
    return value >> bits if bits >= 0 else value << -bits
