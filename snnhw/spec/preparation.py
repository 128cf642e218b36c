"""What is done to a sample before a network sees it. Training decides, and the model keeps it."""

from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from snnhw.spec.kinds import InputKind

Size = tuple[int, int]  # (height, width)
PixelRange = tuple[float, float]  # The values of black and of white.


class Kind(StrEnum):
    PHOTOS = "photos"  # Only resized.
    DRAWINGS = "drawings"  # Made light on black.
    CENTRED = "centred"  # The same, then scaled and centred.
    FRAMED = "framed"  # They came framed as MNIST's digits are, so only new pictures need it.


@dataclass(frozen=True)
class SensorPlan:
    """How a sensor's data is read. What is None or empty is still open, and the data decides.

    A reading x of channel c becomes round((x - offsets[c]) * scales[c]), clipped to 16 bits.
    """

    kind: InputKind
    window: int | None = None  # The samples in a signal's window, or in the longest clip.
    hop: int | None = None  # From one window of a recording to the next.
    step: float | None = None  # The time between a signal's samples, in the unit of its files.
    rate: int | None = None  # Of sound, in Hz.
    rate_assumed: bool = False  # The clips came as arrays, and the description gave no rate.
    size: Size | None = None  # Of an event camera.
    inputs: int | None = None  # In each step of a sequence,
    largest: int | None = None  # and the highest word that one may send.
    columns: tuple[str, ...] = ()  # The names of the channels, or of a table's columns.
    # For each of a table's columns, its words if it holds text. Each word is a feature, 0 or 1.
    words: tuple[tuple[str, ...], ...] = ()
    label: str | None = None  # The name of the column with the labels.
    offsets: tuple[float, ...] = ()
    scales: tuple[float, ...] = ()
    fills: tuple[float, ...] = ()  # What stands in for a missing feature.
    synthetic: bool = False
    scaled: bool = False  # Nothing is open any more, and the samples are what the chip takes.
    remarks: tuple[str, ...] = field(default=(), compare=False)  # On the data that was read.
    # If the test split was made: its samples' keys, and the lowest keys of the training samples.
    held: tuple[int, ...] = field(default=(), compare=False, repr=False)
    learned: tuple[int, ...] = field(default=(), compare=False, repr=False)

    @property
    def names(self) -> tuple[str, ...]:
        """Of the channels or features, in the chip's order. Empty if the data had none."""
        words = self.words or ((),) * len(self.columns)
        return tuple(
            f"{column} = {word}" if word else column
            for column, choices in zip(self.columns, words, strict=True)
            for word in choices or ("",)
        )

    @classmethod
    def from_table(cls, stored: dict[str, Any]) -> "SensorPlan":
        def frozen(value: Any) -> Any:
            return tuple(map(frozen, value)) if isinstance(value, list) else value

        table = {name: frozen(value) for name, value in stored.items()}
        table["kind"] = InputKind(stored["kind"])
        return cls(**table)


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
    sensor: SensorPlan | None = None  # In place of all the above, for other kinds of sample.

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
        if table.get("sensor"):
            return cls(sensor=SensorPlan.from_table(table["sensor"]))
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
