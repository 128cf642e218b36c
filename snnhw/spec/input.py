"""The keys that say what a network's samples are."""

from dataclasses import dataclass, fields

from snnhw.spec.convolution import MAX_INPUTS
from snnhw.spec.kinds import InputKind
from snnhw.spec.schema import DescriptionError, Section, key, one_of, whole

MAX_SIDE = 128  # Of an image in front of layers.
MAX_CLASSES = 256
SIDE = whole(1, 2048)
# Beside `classes` and those of its size.
OTHER_KEYS = {
    InputKind.IMAGE: ("pictures",),
    InputKind.SIGNAL: ("hop",),
    InputKind.SPIKES: ("height", "width", "samples", "largest", "fraction_bits"),
}
MAX_VALUE = 2**13 - 1  # That a spike carries.


@dataclass(frozen=True, kw_only=True)
class Input(Section):
    height: int | None = key(None, SIDE, f"Rows of pixels. Images have up to {MAX_SIDE}.")
    width: int | None = key(None, SIDE, f"Columns of pixels. Images have up to {MAX_SIDE}.")
    classes: int | None = key(None, whole(1, MAX_CLASSES), "Number of classes.")
    pictures: str | None = key(
        None,
        one_of("photos", "drawings", "centred"),
        "The host only resizes photos, makes drawings light on black, or also centres them.",
    )
    samples: int | None = key(
        None,
        whole(2, 2**14),
        "The length of a signal's window. Recordings get 128 if unset. "
        "For spikes, the steps for which the host repeats a sample that has none.",
    )
    hop: int | None = key(
        None, whole(1, 2**16), "Samples from one window of a recording to the next. If unset, half."
    )
    channels: int | None = key(None, whole(1, 256), "A signal's channels.")
    features: int | None = key(None, whole(1, 2048), "A table's columns, without the label.")
    rate: int | None = key(None, whole(1000, 48_000), "Samples per second of sound.")
    inputs: int | None = key(
        None,
        whole(1, MAX_INPUTS),
        "The sources of spikes. With height and width they make maps, one after the other.",
    )
    largest: int | None = key(
        None, whole(1, MAX_VALUE), "The most that such a source sends in a step. If unset, 1."
    )
    fraction_bits: int | None = key(
        None,
        whole(0, 12),
        "With this, sources send signed numbers and not counts, and largest counts in their steps.",
    )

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
        if kind == InputKind.SPIKES:
            self._check_maps()

    def _check_maps(self) -> None:
        height, width = self.height or 1, self.width or 1
        if height > MAX_SIDE:
            raise DescriptionError("input.height", f"must be at most {MAX_SIDE}, not {height}")
        if (self.inputs or 0) % (height * width):
            raise DescriptionError("input.inputs", f"must be whole maps of {height}x{width}")
