"""Arrays as small pictures for a page, with one pixel for each value."""

import io

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex
from PIL import Image

from snnhw.report.figures import data_uri

SHADES = 64  # More are not seen, and make the file larger.


def tile(values: np.ndarray, colours: str = "gray", low: float = 0, high: float = 255) -> str:
    """As the `src` of an `img`. NaN is transparent."""
    shades = np.rint(np.clip((values - low) / ((high - low) or 1), 0, 1) * SHADES)
    picture = Image.fromarray(np.nan_to_num(shades, nan=SHADES + 1).astype(np.uint8))
    palette = colormaps[colours](np.linspace(0, 1, SHADES + 1), bytes=True)
    picture.putpalette(palette.tobytes() + bytes(4), "RGBA")
    file = io.BytesIO()
    picture.save(file, "png", optimize=True)
    return data_uri("image/png", file.getvalue())


def some_of_each(labels: np.ndarray, count: int = 24) -> np.ndarray:
    """Which images to show: equally many of each class, and at most `count` in all."""
    classes = np.unique(labels)[:count]
    return np.concatenate([np.flatnonzero(labels == n)[: count // len(classes)] for n in classes])


def gradient(colours: str) -> str:
    """The same colours, as the stops of a CSS gradient."""
    return ", ".join(to_hex(colour) for colour in colormaps[colours](np.linspace(0, 1, 9)))
