"""An image as the order in which the retina's cells fire, and nothing else."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from snnhw.ir.arrays import Integers
from snnhw.model.archive import open_archive, pack, write_archive
from snnhw.model.floating import retina as floating
from snnhw.model.golden import retina as golden
from snnhw.model.recovery.focal import fire_with_correction
from snnhw.model.spikes import SILENT
from snnhw.spec.errors import InputError
from snnhw.spec.retina import MAX_SCALES, check_size, count_positions

FORM = "snnhw spike code"


@dataclass(frozen=True)
class RankCode:
    height: int
    width: int
    scales: int
    cells: Integers  # The first to fire comes first.
    corrected: bool = False  # For the kernels' overlap, by FoCal.

    @property
    def positions(self) -> int:
        return count_positions(self.height, self.width, self.scales)

    def first(self, spikes: int | None) -> "RankCode":
        return replace(self, cells=self.cells[:spikes])

    def at_share(self, share: float) -> "RankCode":
        """Until this share of the positions have fired."""
        return self.first(max(round(share * self.positions), 1))

    def to_bytes(self) -> bytes:
        header = {name: getattr(self, name) for name in ("height", "width", "scales", "corrected")}
        return pack(FORM, header, {"cells": self.cells.astype(np.int32)})

    def save(self, path: str | Path) -> Path:
        return write_archive(Path(path), FORM, self.to_bytes())


def encode_image(
    image: np.ndarray, *, scales: int = MAX_SCALES, fixed: bool = False, corrected: bool = False
) -> RankCode:
    """All spikes of a grey image of bytes: the float model's, or if `fixed` the golden model's."""
    check_image(image, scales)
    model, (height, width) = golden if fixed else floating, image.shape
    responses = model.responses(image[None], scales)
    if corrected:
        cells, _ = fire_with_correction(floating.filter_bank(height, width, scales), responses[0])
    else:
        cells = model.rank(responses, responses.size)[0]  # pyright: ignore[reportArgumentType]
    return RankCode(height, width, scales, cells[cells != SILENT], corrected)


def check_image(image: np.ndarray, scales: int) -> None:
    if image.dtype != np.uint8 or image.ndim != 2 or not image.size:
        raise InputError(
            "an image must be uint8 of shape (height, width), "
            f"not {image.dtype} of shape {image.shape}"
        )
    if not 1 <= scales <= MAX_SCALES:
        raise InputError(f"scales must be from 1 to {MAX_SCALES}, not {scales}")
    check_size(image.shape[0], image.shape[1], "the image")


def load_code(path: str | Path) -> RankCode:
    with open_archive(Path(path), FORM, "spike code", "snnhw retina") as archive:
        height, width, scales = sizes = [
            archive.header.get(name) for name in ("height", "width", "scales")
        ]
        if not all(type(size) is int and size > 0 for size in sizes) or scales > MAX_SCALES:
            raise InputError("its header has no sound height, width and scales")
        check_size(height, width, "its image")
        cells, corrected = archive.array("cells"), bool(archive.header.get("corrected"))
        code = RankCode(height, width, scales, cells, corrected)
        if cells.ndim != 1 or cells.dtype.kind not in "iu":
            raise InputError("its cells are not a list of whole numbers")
        if len(cells) and not 0 <= cells.min() <= cells.max() < 2 * code.positions:
            raise InputError(f"it has cells outside 0 to {2 * code.positions - 1}")
        if np.bincount(cells.astype(int) // 2, minlength=1).max() > 1:
            raise InputError("a position in it fires twice")
        return code
