"""The raw samples that go into a core."""

from dataclasses import dataclass

from snnhw.ir.arrays import Samples
from snnhw.ir.numbers import PIXEL_MAX
from snnhw.spec.errors import InputError


@dataclass(frozen=True)
class ImageInput:
    """Grey bytes in raster order."""

    height: int
    width: int

    @property
    def pixels(self) -> int:
        return self.height * self.width

    def check(self, images: Samples) -> None:
        if images.shape[1:] != (self.height, self.width):
            raise InputError(
                f"images must have shape (n, {self.height}, {self.width}), not {images.shape}"
            )
        check_whole("images", images, 0, PIXEL_MAX)


def check_whole(name: str, values: Samples, low: int, high: int) -> None:
    if values.dtype.kind not in "iu" or (
        values.size and not low <= values.min() <= values.max() <= high
    ):
        raise InputError(f"{name} must be whole numbers from {low} to {high}")
