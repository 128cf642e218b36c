"""The images that a program hands to a trained model, in any of the forms that Python has."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from snnhw.data.folders import files_below
from snnhw.data.images.arrays import CHANNELS, grey_bytes, is_square, shaped_images
from snnhw.data.images.pictures import Grey, as_grey, is_picture, read_grey, working_size
from snnhw.spec.classes import natural_order
from snnhw.spec.errors import InputError
from snnhw.spec.preparation import Preparation

Sample = ArrayLike | Image.Image | str | Path
Samples = ArrayLike | Iterable[Sample]


def picture_paths(sources: Iterable[str | Path] | str | Path) -> list[Path]:
    """These files, and in place of each folder the pictures below it, in natural order."""
    paths = []
    for path in map(Path, [sources] if isinstance(sources, str | Path) else sources):
        found = natural_order(files_below(path, is_picture)) if path.is_dir() else [path]
        if not found:
            raise InputError(f"there are no pictures in the folder {path}")
        paths += map(Path, found)
    return paths


def grey_samples(samples: Samples, plan: Preparation) -> Iterator[Grey]:
    """Each sample as grey bytes, in its own size. Files are read one at a time."""
    if isinstance(samples, Image.Image | str | Path):
        raise InputError("that is one image; give it in a list")
    if not hasattr(samples, "__array__") and not isinstance(samples, Iterable):
        raise InputError(f"samples must be an array or a list, not {type(samples).__name__}")
    given = np.asarray(samples) if hasattr(samples, "__array__") else list(samples)  # type: ignore
    if isinstance(given, np.ndarray) and given.dtype.kind not in "OU":
        yield from grey_bytes([_batch(given, plan)], plan.pixel_range)[0]
        return
    if not len(given):
        raise InputError("there are no images")
    for sample in given:
        if isinstance(sample, str | Path):
            yield read_grey(Path(sample))
        elif isinstance(sample, Image.Image):
            yield as_grey(sample, "in the list")
        else:
            yield grey_bytes([_batch([sample], plan, len(given))], plan.pixel_range)[0][0]


def _batch(given: ArrayLike, plan: Preparation, count: int = 0) -> np.ndarray:
    """One image must not pass for many, as its rows of pixels or its rows of colours could."""
    try:
        shape = np.shape(given)
    except ValueError:
        raise InputError("the rows of an image differ in length") from None
    one_image = InputError(
        f"an array of shape {(count or shape[0], *shape[1:]) if shape else ()} is one image; "
        "give it in a list"
    )
    if len(shape) < 2 or (len(shape) == 2 and not is_square(shape[1])):
        raise one_image
    images = shaped_images(given)
    are_rows = len(shape) == 2 or (len(shape) == 3 and shape[2] in CHANNELS)
    if are_rows and working_size(*images.shape[1:3]) not in plan.sizes:
        raise one_image
    return images
