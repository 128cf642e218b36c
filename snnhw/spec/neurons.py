"""The keys of a layer's neurons: threshold, homeostasis and inhibition."""

from dataclasses import dataclass
from typing import ClassVar

from snnhw.spec.schema import FLAG, Section, key, real, whole

MAX_NEURONS = 4096
MAX_WEIGHT = 16


def _factor(default: float, bits: int, doc: str) -> float:
    limit = f"{2**bits} times weight_max" if bits else "weight_max"
    return key(default, real(0, MAX_WEIGHT << bits), f"{doc} At most {limit}.")


@dataclass(frozen=True, kw_only=True)
class CountThreshold(Section):
    """Each image has its own threshold, in proportion to its input spikes."""

    rule: ClassVar[str] = "count"
    bits: ClassVar[int] = 0  # The gain may be 2^bits times the largest weight.

    gain: float = _factor(0.23, bits, "The threshold is this times the image's input spikes.")


@dataclass(frozen=True, kw_only=True)
class MeanThreshold(Section):
    """Each image has its own threshold, from the mean number of input spikes per step."""

    rule: ClassVar[str] = "mean"
    bits: ClassVar[int] = 8

    gain: float = _factor(1, bits, "The threshold is this times that mean.")


@dataclass(frozen=True, kw_only=True)
class PeakThreshold(Section):
    """Each image has its own threshold, from the most input spikes in any one step."""

    rule: ClassVar[str] = "peak"
    bits: ClassVar[int] = 6

    gain: float = _factor(1, bits, "The threshold is this times that peak.")


@dataclass(frozen=True, kw_only=True)
class FixedThreshold(Section):
    """All images have the same threshold."""

    rule: ClassVar[str] = "fixed"
    bits: ClassVar[int] = 8

    gain: float = _factor(16, bits, "The threshold itself.")


@dataclass(frozen=True, kw_only=True)
class NoThreshold(Section):
    """The neurons never fire, and the highest potential decides. Only for the last layer."""

    rule: ClassVar[str] = "off"


GainThreshold = CountThreshold | MeanThreshold | PeakThreshold | FixedThreshold
Threshold = GainThreshold | NoThreshold


@dataclass(frozen=True, kw_only=True)
class Homeostasis(Section):
    rise: float = key(0.1, real(0, 16), "Added to a neuron's offset by each of its spikes.")
    fall: float = key(
        0.1, real(0, 16), "Taken off one neuron's offset after each image, each in its turn."
    )
    decays: bool = key(False, FLAG, "training.decay shrinks rise and fall too.")


@dataclass(frozen=True, kw_only=True)
class Winners(Section):
    """The first neurons to fire silence all others for the rest of the image."""

    rule: ClassVar[str] = "winners"

    winners: int = key(1, whole(1, MAX_NEURONS), "How many neurons may fire in an image.")


@dataclass(frozen=True, kw_only=True)
class NoInhibition(Section):
    """Every neuron may fire."""

    rule: ClassVar[str] = "off"
