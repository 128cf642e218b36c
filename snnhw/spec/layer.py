"""The one kind of layer, and which of its choices go together."""

from dataclasses import dataclass

from snnhw.spec.convolution import Convolution
from snnhw.spec.dynamics import Dynamics
from snnhw.spec.neurons import (
    MAX_NEURONS,
    MAX_WEIGHT,
    CountThreshold,
    Homeostasis,
    NoInhibition,
    NoThreshold,
    Threshold,
    Winners,
)
from snnhw.spec.plasticity import CountReward, Frozen, RewardStdp, Stdp
from snnhw.spec.schema import DescriptionError, Section, key, real, table, whole

MAX_STEPPED_WEIGHT = 1e6
# Without dynamics, a weight leaves room in its word for the fraction bits that learning needs.
LEARNING_RANGES = {"weight_bits": whole(4, 12), "weight_max": real(1, MAX_WEIGHT)}


@dataclass(frozen=True, kw_only=True)
class Layer(Section):
    neurons: int = key(120, whole(1, MAX_NEURONS), "How many. In a convolution, its features.")
    weight_bits: int = key(
        8, whole(4, 16), "Bits per weight, sign included. Up to 12 without dynamics."
    )
    read_bits: int | None = key(
        None,
        whole(1, 12),
        "Neurons read only this many of a weight's top bits, and learning uses all. "
        "With weight_min = 0, the sign is not counted.",
    )
    weight_min: float = key(
        -1, real(-MAX_STEPPED_WEIGHT, 0), "The weights' lower bound, down to -weight_max."
    )
    weight_max: float = key(
        1,
        real(1 / MAX_STEPPED_WEIGHT, MAX_STEPPED_WEIGHT),
        f"Their upper bound, which is the largest integer. Without dynamics, 1 to {MAX_WEIGHT}.",
    )
    leak: float = key(1 / 128, real(0, 1), "Share of its potential that a neuron loses per step.")
    refractory: int | None = key(
        None,
        whole(0, 255),
        "Steps that a neuron rests at zero after a spike. If unset, it fires once per image.",
    )
    convolution: Convolution | None = table(
        None,
        "With this table, the neurons see each patch of the input in turn, as if it were an image. "
        "Without, they see all of it.",
    )
    dynamics: Dynamics | None = table(
        None,
        "With this table, the neurons keep their state from step to step, also in a convolution, "
        "and any number of them fire in each. A pool then sums their spikes.",
    )
    threshold: Threshold = table(
        CountThreshold(), "A neuron fires when its potential is above the threshold."
    )
    homeostasis: Homeostasis | None = table(
        None, "With this table, each neuron learns an offset to the threshold, so that all fire."
    )
    inhibition: Winners | NoInhibition = table(Winners(), "How the neurons compete.")
    plasticity: RewardStdp | CountReward | Stdp | Frozen = table(
        RewardStdp(), "How the weights learn."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        low, high, rule = self.weight_min, self.weight_max, self.plasticity
        for name, allowed in () if self.dynamics else LEARNING_RANGES.items():
            if not allowed.accepts(value := getattr(self, name)):
                raise DescriptionError(name, f"must be {allowed.words}, not {value}")
        if low < -high:
            raise DescriptionError(
                "weight_min", f"must be at least -weight_max, {-high}, not {low}"
            )
        if isinstance(self.threshold, NoThreshold):
            if (
                (self.learns and not rule.supervised)
                or (self.winners > 1 and not self.dynamics)
                or self.refractory is not None
            ):
                raise DescriptionError(
                    "threshold.rule", 'is "off", but this layer has settings that need spikes'
                )
        elif (gain := self.threshold.gain) > (limit := high * 2**self.threshold.bits):
            raise DescriptionError(
                "threshold.gain", f"must be at most {limit:g} with this weight_max, not {gain}"
            )
        if self.winners > self.neurons:
            raise DescriptionError(
                "inhibition.winners", f"must be at most neurons, {self.neurons}, not {self.winners}"
            )
        for name in rule.weight_keys:
            if not low <= (weight := getattr(rule, name)) <= high:
                raise DescriptionError(
                    f"plasticity.{name}",
                    f"must be from weight_min to weight_max, {low} to {high}, not {weight}",
                )
        for name in ("rise", "fall") if self.homeostasis else ():
            if (amount := getattr(self.homeostasis, name)) < high / 128:  # It would round to 0.
                raise DescriptionError(
                    f"homeostasis.{name}",
                    f"must be at least weight_max / 128, {high / 128:g}, not {amount}",
                )
        if self.convolution and self.refractory is not None:
            raise DescriptionError(
                "refractory", "must be unset in a convolution, which passes on first spikes only"
            )
        races_on = self.winners > 1 or self.refractory is not None or self.homeostasis
        if rule.supervised and races_on and not self.dynamics:
            raise DescriptionError(
                "plasticity.rule",
                f'is "{rule.rule}", which learns when the first crossing ends the image: '
                'have one winner, no refractory and no homeostasis, or use "stdp"',
            )

    @property
    def learns(self) -> bool:
        return bool(self.homeostasis) or self.plasticity.learns

    @property
    def winners(self) -> int:
        return self.inhibition.winners if isinstance(self.inhibition, Winners) else self.neurons
