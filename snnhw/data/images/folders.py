"""Picture files that their folders or a table sort into classes."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from snnhw.data.dataset import Split
from snnhw.data.folders import ClassFiles
from snnhw.data.found import Found, choose_splits
from snnhw.data.images.pictures import Grey, each, read_grey, resized, working_size
from snnhw.data.limits import check_amount, check_classes
from snnhw.data.stratify import sample_keys
from snnhw.spec.preparation import Size

Sizing = tuple[Size, Callable[[Grey], Grey]]  # A size, and how a picture gets it.

MEASURED = 25  # This many pictures decide the size of all.


def read_pictures(parts: dict[str, ClassFiles], root: Path, sizing: Sizing | None) -> Found:
    """Each is named by its path from `root`. Without `sizing`, all get their usual size."""
    check_classes(max(map(len, parts.values())))
    size, fit = sizing or _usual_sizing(parts.get("train") or parts[min(parts)])
    for classes in parts.values():
        check_amount(sum(map(len, classes.values())), size[0] * size[1])
    sizes = set()

    def read_picture(path: str) -> Grey:
        grey = read_grey(Path(path))
        sizes.add(grey.shape)
        return fit(grey)

    def read(classes: ClassFiles) -> Split:
        paths = [path for members in classes.values() for path in members]
        labels = np.repeat(list(classes), list(map(len, classes.values())))
        names = [os.path.relpath(path, root) for path in paths]
        split = Split(each(read_picture, paths, size), labels, names)
        # Mixed, so that the first few images are of all classes.
        return split[np.argsort(sample_keys(split.images), kind="stable")]

    return replace(choose_splits(parts, read), resized=sizes != {size})


def _usual_sizing(classes: ClassFiles) -> Sizing:
    # By their bytes, so that renaming pictures changes neither the size nor a made test split.
    paths = sorted((path for members in classes.values() for path in members), key=os.path.getsize)
    shapes = [read_grey(Path(path)).shape for path in paths[:: -(-len(paths) // MEASURED)]]
    size = working_size(*np.sort(shapes, axis=0)[len(shapes) // 2].tolist())
    return size, lambda grey: resized(grey, *size)
