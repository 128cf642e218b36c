"""The rank-order retina: its keys and its geometry.

Positions count through the scales, finest first, and within a scale in raster order. Position p
has the ON cell 2p and the OFF cell 2p + 1, of which at most one fires.
"""

from dataclasses import dataclass
from typing import ClassVar

from snnhw.spec.encoders.encoder import EncoderKeys
from snnhw.spec.errors import InputError
from snnhw.spec.schema import key, whole

MAX_SCALES = 8
MAX_RETINA_SIDE = 512
CELL_BITS = 20  # Enough for the cells of that side.
# In software, a picture may have any shape within these.
MAX_PICTURE_SIDE, MAX_PICTURE_SQUARE = 4096, 2048

CENTRE_SIGMA, SURROUND_RATIO = 0.5, 3  # At scale 0, in pixels. Each scale doubles the sigmas.


@dataclass(frozen=True, kw_only=True)
class Retina(EncoderKeys):
    """ON and OFF difference-of-Gaussian cells, which fire once each, the strongest first."""

    rule: ClassVar[str] = "retina"

    scales: int = key(
        MAX_SCALES, whole(1, MAX_SCALES), "Sizes of cell. Each is twice as wide as the one before."
    )
    spikes: int | None = key(
        None, whole(1, 2**CELL_BITS), "An image ends after this many spikes. If unset, after all."
    )
    steps: int = key(8, whole(1, 256), "For layers, the spikes fill this many time steps evenly.")


def check_size(height: int, width: int, subject: str) -> None:
    if max(height, width) > MAX_PICTURE_SIDE or height * width > MAX_PICTURE_SQUARE**2:
        raise InputError(
            f"{subject} is {width} wide and {height} high, and the limit is {MAX_PICTURE_SIDE} on "
            f"a side and {MAX_PICTURE_SQUARE}x{MAX_PICTURE_SQUARE} pixels in all; "
            "--size scales a picture down"
        )


def reach(scale: int) -> int:
    """A cell sees this many pixels to each side of its centre."""
    return (3 << scale) - 1


def grids(height: int, width: int, scales: int) -> list[tuple[int, int]]:
    """Each scale's rows and columns of positions. They are 2^scale pixels apart, from pixel 0."""
    return [(-(-height >> scale), -(-width >> scale)) for scale in range(scales)]


def count_positions(height: int, width: int, scales: int) -> int:
    return sum(rows * columns for rows, columns in grids(height, width, scales))
