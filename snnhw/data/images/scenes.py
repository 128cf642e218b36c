"""Grey pictures of any size, for the retina."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from snnhw.data.folders import visible
from snnhw.data.images.pictures import Grey, is_picture, read_grey
from snnhw.data.sources import SAMPLE, Data, as_keyword, load_pictures
from snnhw.ir.arrays import Images
from snnhw.spec.errors import InputError

PHOTOGRAPH = SAMPLE / "astronaut.png"


def cropped(grey: Grey, height: int, width: int) -> Grey:
    """The largest middle part of this shape, scaled to this size."""
    picture = ImageOps.fit(Image.fromarray(grey), (width, height), Image.Resampling.LANCZOS)
    return np.asarray(picture)


def load_scenes(source: Data, height: int, width: int, count: int | None, usual: int) -> Images:
    """`count` images of this size, or without it up to `usual`, or all of a folder's pictures.

    `sample` is the embedded photograph, turned and mirrored. A data set gives its test images.
    """
    scenes: list[Grey] | list[Path] | Images
    if as_keyword(source) == "sample":
        photograph = read_grey(PHOTOGRAPH)
        scenes = [
            np.rot90(view, turns) for view in (photograph, photograph.T) for turns in range(4)
        ]
    elif isinstance(source, str | Path) and (paths := picture_files(Path(source))):
        scenes, usual = paths, len(paths)
    else:
        scenes = load_pictures(source).test.images
    if count is not None and not 1 <= count <= len(scenes):
        raise InputError(f"images must be from 1 to {len(scenes)}, which the data has, not {count}")
    greys = (read_grey(one) if isinstance(one, Path) else one for one in scenes[: count or usual])
    return np.stack([cropped(grey, height, width) for grey in greys])


def picture_files(path: Path) -> list[Path]:
    """A file itself, or the pictures in a folder."""
    if not path.is_dir():
        return [path] if path.is_file() else []
    return [file for file in visible(path) if file.is_file() and is_picture(file.name)]
