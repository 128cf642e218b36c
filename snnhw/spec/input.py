"""The keys that say what a network's samples are."""

from dataclasses import dataclass, fields

from snnhw.spec.kinds import InputKind
from snnhw.spec.schema import DescriptionError, Section, key, one_of, whole

MAX_SIDE = 128  # Of an image in front of layers.
MAX_CLASSES = 256
SIDE = whole(1, 2048)
# Beside `classes` and those of its size.
OTHER_KEYS = {InputKind.IMAGE: ("pictures",), InputKind.SIGNAL: ("hop",)}


@dataclass(frozen=True, kw_only=True)
class Input(Section):
    height: int | None = key(None, SIDE, f"Rows of pixels. Images have up to {MAX_SIDE}.")
    width: int | None = key(None, SIDE, f"Columns of pixels. Images have up to {MAX_SIDE}.")
    classes: int | None = key(None, whole(2, MAX_CLASSES), "Number of classes.")
    pictures: str | None = key(
        None,
        one_of("photos", "drawings", "centred"),
        "The host only resizes photos, makes drawings light on black, or also centres them.",
    )
    samples: int | None = key(
        None, whole(2, 2**14), "The length of a signal's window. Recordings get 128 if unset."
    )
    hop: int | None = key(
        None, whole(1, 2**16), "Samples from one window of a recording to the next. If unset, half."
    )
    channels: int | None = key(None, whole(1, 256), "A signal's channels.")
    features: int | None = key(None, whole(1, 2048), "A table's columns, without the label.")
    rate: int | None = key(None, whole(1000, 48_000), "Samples per second of sound.")

    def size(self, kind: InputKind) -> tuple[int | None, int | None]:
        height, width = kind.size_keys
        return getattr(self, height) if height else 1, getattr(self, width)

    def unused_keys(self, kind: InputKind) -> list[str]:
        """Those that belong to other kinds of input."""
        used = "classes", *kind.size_keys, *OTHER_KEYS.get(kind, ())
        return [field.name for field in fields(self) if field.name not in used]

    def check_for(self, kind: InputKind) -> None:
        for name in self.unused_keys(kind):
            if getattr(self, name) is not None:
                raise DescriptionError(
                    f"input.{name}", f"has no use with this encoder, whose input is {kind}"
                )
