"""A layer's neurons: their leak, threshold, homeostasis and inhibition."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum

from snnhw.ir.dynamics import Dynamics
from snnhw.ir.memory_map import Register
from snnhw.ir.numbers import GAIN_MAX, LEAK_BITS, OFFSET_MAX, WORD_BITS, Quantised, shift_right
from snnhw.ir.train import Train
from snnhw.ir.weights import Weights
from snnhw.spec import neurons as spec
from snnhw.spec.layer import Layer

FOREVER = 2**WORD_BITS  # The refractory period of neurons that fire at most once per sample.


class Measure(Enum):
    """What a threshold's gain multiplies. Each value documents the gain's register."""

    ONE = "The threshold."
    COUNT = "Threshold per input spike."
    PEAK = "Threshold per input spike of the busiest step."

    def limit(self, train: Train) -> int:
        limits = {Measure.ONE: 1, Measure.COUNT: train.spike_limit, Measure.PEAK: train.step_limit}
        return limits[self]


MEASURES = {
    "fixed": Measure.ONE,
    "count": Measure.COUNT,
    "mean": Measure.COUNT,
    "peak": Measure.PEAK,
}


@dataclass(frozen=True)
class Threshold:
    """threshold = measure * gain >> shift, where a negative shift is to the left."""

    measure: Measure
    shift: int
    gain: Quantised = field(compare=False)  # What its register starts with,
    divisor: int = field(default=1, compare=False)  # once it has been divided by this.

    def register(self, weights: Weights) -> Register:
        gain, doc, scale = self.gain, self.measure.value, weights.scale * 2**self.shift
        return Register("gain", 1, doc, 0, GAIN_MAX, scale=scale, init=gain.exact / self.divisor)


@dataclass(frozen=True)
class Homeostasis:
    """Each neuron's offset to the threshold has `shift` more fraction bits than its potential."""

    rise: Quantised
    fall: Quantised
    shift: int
    decays: bool = False  # Then `rise` and `fall` are only what the register `rates` starts with.

    def rates(self, decay: Decimal) -> list[float]:
        return [float(Decimal(rate.exact) * decay) for rate in (self.rise, self.fall)]

    def registers(self, neurons: int) -> Iterator[Register]:
        doc = "Each neuron's addition to the threshold."
        yield Register("offsets", 6, doc, 0, OFFSET_MAX, count=neurons, scale=self.rise.scale)
        yield Register("turn", 7, "The neuron whose offset falls next.", 0, neurons - 1)
        if self.decays:
            yield Register(
                "rates", 15, "The rise of an offset, and then its fall.",
                0, OFFSET_MAX, count=2, scale=self.rise.scale, init=self.rates(Decimal(1)),
            )  # fmt: skip


@dataclass(frozen=True)
class Neurons:
    """Leaky integrate-and-fire neurons, of which the first `winners` to fire silence the rest."""

    leak: Quantised
    threshold: Threshold | None  # Without one, they never fire.
    winners: int
    refractory: int = FOREVER
    homeostasis: Homeostasis | None = None
    dynamics: Dynamics | None = None  # If given, it alone says how they leak and fire.

    @property
    def refire(self) -> bool:
        return self.refractory != FOREVER

    @property
    def fire_once(self) -> bool:
        """Whether the layer's first spike is also its last."""
        return self.winners == 1 and not self.refire

    @property
    def offset_limit(self) -> int:
        """The largest offset to the threshold, in the potentials' unit."""
        return shift_right(OFFSET_MAX, self.homeostasis.shift) if self.homeostasis else 0


def lower_neurons(keys: Layer, weights: Weights, steps: int) -> Neurons:
    return Neurons(
        leak=Quantised(keys.leak, 2**LEAK_BITS),
        threshold=_threshold(keys.threshold, weights, steps),
        winners=keys.winners,
        refractory=FOREVER if keys.refractory is None else keys.refractory,
        homeostasis=keys.homeostasis and _homeostasis(keys.homeostasis, weights),
    )


def _threshold(keys: spec.Threshold, weights: Weights, steps: int) -> Threshold | None:
    if isinstance(keys, spec.NoThreshold):
        return None
    divisor, headroom = 1, keys.bits
    if isinstance(keys, spec.MeanThreshold):  # Its register holds gain / steps.
        divisor, headroom = steps, headroom - (steps.bit_length() - 1)
    shift = weights.fraction_bits - headroom
    gain = Quantised(keys.gain, weights.scale * 2**shift / divisor)
    return Threshold(MEASURES[keys.rule], shift, gain, divisor)


def _homeostasis(keys: spec.Homeostasis, weights: Weights) -> Homeostasis:
    shift = weights.fraction_bits - spec.FixedThreshold.bits
    scale = weights.scale * 2**shift
    return Homeostasis(Quantised(keys.rise, scale), Quantised(keys.fall, scale), shift, keys.decays)
