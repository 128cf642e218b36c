"""Picture files as the grey images that a network takes."""

import math
import warnings
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from snnhw.ir.arrays import Images
from snnhw.spec.errors import InputError
from snnhw.spec.input import MAX_SIDE
from snnhw.spec.preparation import Size
from snnhw.spec.retina import check_size

Grey = NDArray[np.uint8]  # (height, width), with 0 for black.

WORKING_SIDE = 1024  # Larger pictures are reduced to this at once.
ONE_SHADE = 32  # Greys closer than this.
# Phones write these. They are to be refused by name, and not passed over like a README.
UNREADABLE = {".heic", ".heif"}
NO_PICTURES = {".h5", ".hdf", ".bufr", ".grib", ".mpg", ".mpeg"}  # Pillow only recognises these.


def is_picture(name: str) -> bool:
    return name.lower().endswith(_endings())


@cache
def _endings() -> tuple[str, ...]:
    known = Image.registered_extensions().items()
    return tuple(
        UNREADABLE | {ending for ending, kind in known if kind in Image.OPEN} - NO_PICTURES
    )


def read_grey(path: Path, side: int | None = WORKING_SIDE) -> Grey:
    """The picture as a viewer shows it: upright, and of a film or a stack the first frame.

    It is reduced to fit a square of this `side`. With None it is left whole, or else refused.
    """
    if not path.is_file():
        raise InputError(f"there is no picture file {path}")
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of damaged metadata, which we can do without.
        try:
            image = Image.open(file)
            if side is None:
                check_size(image.height, image.width, f"the picture {path}")
            else:
                image.draft(None, (side, side))
            return as_grey(image, path, side)
        except InputError:
            raise
        except UnidentifiedImageError:
            raise InputError(f"{path} is not a picture; use PNG, JPEG, BMP or the like") from None
        except Image.DecompressionBombError:
            raise InputError(f"the picture {path} has too many pixels; scale it down") from None
        except Exception as error:  # Each of Pillow's decoders has its own ways to fail.
            raise InputError(f"the picture {path} is truncated or damaged: {error}") from None


def as_grey(image: Image.Image, name: Path | str, side: int | None = WORKING_SIDE) -> Grey:
    grey = flatten(_in_bytes(ImageOps.exif_transpose(image), name))
    if side is not None:
        grey.thumbnail((side, side))
    return np.asarray(grey)


def working_size(height: int, width: int) -> Size:
    """The same shape, within the largest size that a network takes."""
    scale = min(MAX_SIDE / max(height, width), 1)
    return max(round(height * scale), 1), max(round(width * scale), 1)


def each(make: Callable[[Any], Grey], sources: Collection[Any], size: tuple[int, ...]) -> Images:
    """An image of this size from each source."""
    return np.fromiter(map(make, sources), (np.uint8, size), len(sources))


def all_resized(images: Images, size: Size) -> Images:
    if images.shape[1:] == size:
        return images
    return each(lambda grey: resized(grey, *size), images, size)


def resized(grey: Grey, height: int, width: int) -> Grey:
    if grey.shape == (height, width):
        return grey
    return np.asarray(Image.fromarray(grey).resize((width, height), Image.Resampling.BILINEAR))


def borders(images: np.ndarray) -> np.ndarray:
    """The pixels along the four edges of each image."""
    return np.concatenate([images[:, 0], images[:, -1], images[:, :, 0], images[:, :, -1]], axis=1)


def _in_bytes(image: Image.Image, path: Path | str) -> Image.Image:
    """White is the most that the bits in use can hold: cameras put 10 or 12 in a file of 16."""
    is_mask = image.mode == "L" and image.getextrema()[1] == 1
    if not (is_mask or image.mode == "F" or image.mode.startswith("I")):
        return image
    values = np.asarray(image, float)
    if not (np.isfinite(values).all() and values.min() >= 0):
        raise InputError(f"the picture {path} has pixels that are negative, NaN or infinite")
    bits = math.ceil(values.max()).bit_length()
    if bits > 1 and not (values % 1).any():
        bits = max(bits, 8)
    return Image.fromarray(np.rint(values * 255 / max(2**bits - 1, 1)).astype(np.uint8))


def flatten(image: Image.Image) -> Image.Image:
    if image.mode == "LAB":
        return image.getchannel("L")
    if not image.has_transparency_data:
        return image.convert("L")
    shade, alpha = image.convert("RGBA").convert("LA").split()
    opaque = np.asarray(alpha) > np.asarray(alpha).max() // 2
    shades = np.asarray(shade)[opaque] if opaque.any() else np.zeros(1)
    backdrop = int(np.median(shades))
    # Strokes or a silhouette on nothing must stand out. Otherwise, only margins are missing.
    if opaque.mean() < 0.5 or np.ptp(shades) < ONE_SHADE:
        backdrop = 255 * (backdrop < 128)
    return Image.composite(shade, Image.new("L", image.size, backdrop), alpha)
