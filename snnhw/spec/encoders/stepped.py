"""The keys of the encoders that feed layers with dynamics, a step at a time."""

from dataclasses import dataclass
from typing import ClassVar

from snnhw.spec.encoders.encoder import EncoderKeys
from snnhw.spec.kinds import InputKind
from snnhw.spec.schema import FLAG, key, whole

MAX_STEPS = 2**16 - 1


@dataclass(frozen=True, kw_only=True)
class SteppedKeys(EncoderKeys):
    pool: int = key(1, whole(1, 128), "The first layer takes the sums of squares of this side.")


@dataclass(frozen=True, kw_only=True)
class Spikes(SteppedKeys):
    """The input is a spike, a count or a value for each source in each step, and needs no code."""

    rule: ClassVar[str] = "spikes"
    kind = InputKind.SPIKES


@dataclass(frozen=True, kw_only=True)
class Frames(SteppedKeys):
    """Each event of a camera is a spike of its pixel and polarity, in the step of its time."""

    rule: ClassVar[str] = "frames"
    kind = InputKind.EVENTS

    microseconds: int = key(1000, whole(16, 2**24), "The length of a step.")


@dataclass(frozen=True, kw_only=True)
class Rate(SteppedKeys):
    """A pixel of value p fires in p of every 256 steps."""

    rule: ClassVar[str] = "rate"

    steps: int = key(25, whole(1, MAX_STEPS), "Steps for each image.")


@dataclass(frozen=True, kw_only=True)
class Current(SteppedKeys):
    """A pixel of value p gives the input p / 256 in every step."""

    rule: ClassVar[str] = "current"

    steps: int = key(25, whole(1, MAX_STEPS), "Steps for each image.")
    hold: bool = key(
        True, FLAG, "The first layer weighs the image only once. A recurrent layer can't."
    )


Stepped = Spikes | Frames | Rate | Current
