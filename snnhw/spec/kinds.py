"""The kinds of input that a network can take."""

from enum import StrEnum


class InputKind(StrEnum):
    IMAGE = "image"
    SIGNAL = "signal"
    FEATURES = "features"
    AUDIO = "audio"
    EVENTS = "events"
    SPIKES = "spikes"

    @property
    def size_keys(self) -> tuple[str | None, str]:
        """The keys of [input] that hold a `Shape`'s height and width. Without a key it is 1."""
        return _SIZE_KEYS[self]

    @property
    def noun(self) -> str:
        """What one sample is called."""
        return _NOUNS[self]

    def spell(self, height: int, width: int) -> str:
        """Samples of this size, in words."""
        return _SIZES[self].format(height=height, width=width)


_SIZE_KEYS = {
    InputKind.IMAGE: ("height", "width"),
    InputKind.SIGNAL: ("samples", "channels"),
    InputKind.FEATURES: (None, "features"),
    InputKind.AUDIO: (None, "rate"),
    InputKind.EVENTS: ("height", "width"),
    InputKind.SPIKES: (None, "inputs"),
}
_NOUNS = {
    InputKind.IMAGE: "image",
    InputKind.SIGNAL: "window",
    InputKind.FEATURES: "row",
    InputKind.AUDIO: "clip",
    InputKind.EVENTS: "recording",
    InputKind.SPIKES: "sequence",
}
_SIZES = {
    InputKind.IMAGE: "{height}x{width} images",
    InputKind.SIGNAL: "{width}-channel windows of {height:,} samples",
    InputKind.FEATURES: "rows of {width:,} features",
    InputKind.AUDIO: "sound at {width:,} Hz",
    InputKind.EVENTS: "events from {height}x{width} pixels",
    InputKind.SPIKES: "steps of {width:,} inputs",
}
