"""What is done to a picture before a network sees it. Training decides, and the model keeps it."""

from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

Size = tuple[int, int]  # (height, width)
PixelRange = tuple[float, float]  # The values of black and of white.


class Kind(StrEnum):
    PHOTOS = "photos"  # Only resized.
    DRAWINGS = "drawings"  # Made light on black.
    CENTRED = "centred"  # The same, then scaled and centred.
    FRAMED = "framed"  # They came framed as MNIST's digits are, so only new pictures need it.


@dataclass(frozen=True)
class Preparation:
    """A picture is made grey, given the first size, treated as its kind, and given the others."""

    sizes: tuple[Size, ...] = ()
    resized: bool = False  # Some pictures came in another size than the first.
    kind: Kind | None = None  # None until the data meets a description.
    dark_ink: bool = False  # Most drawings came dark on light.
    # If the test split was made: by class, the lowest key of an image that was left for training.
    split_thresholds: dict[str, int] = field(default_factory=dict, hash=False)
    pixel_range: PixelRange | None = None  # Of training arrays that had negative pixels.
    # The usual share of the frame that a training drawing took, if all of them had a margin.
    ink_share: float | None = None
    upright: bool = True  # False in models from before 0.3.0, which learned EMNIST transposed.

    def to_table(self) -> dict[str, Any]:
        """As a model file stores it."""
        table = asdict(self)
        table["cuts"] = table.pop("split_thresholds")
        return table

    @classmethod
    def from_table(cls, stored: dict[str, Any]) -> "Preparation":
        table = {"upright": False, **stored}
        table["split_thresholds"] = table.pop("cuts", {})
        table["sizes"] = tuple((int(height), int(width)) for height, width in table["sizes"])
        table["kind"] = Kind(table["kind"])
        if table.get("pixel_range"):
            black, white = map(float, table["pixel_range"])
            table["pixel_range"] = black, white
        return cls(**table)

    def __str__(self) -> str:
        resized = self.resized or len(self.sizes) > 1
        said = ["resized to " * resized + spell_size(self.sizes[-1])] if self.sizes else []
        if self.dark_ink or self.kind in (Kind.DRAWINGS, Kind.CENTRED):
            said.append("made light on black")
        return ", ".join(said + ["centred"] * (self.kind == Kind.CENTRED))


def spell_size(size: tuple[int, ...]) -> str:
    return f"{size[0]}x{size[1]}"
