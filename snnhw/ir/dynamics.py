"""Neurons that are updated once in every step, whatever their number of spikes.

    current   = current_decay * current + input + bias
    potential = decay * potential + current + drift
    spike     = potential > threshold

Without a synaptic current, `current` is the input and the bias alone.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum

from snnhw.ir.memory_map import Register
from snnhw.ir.numbers import GAIN_MAX, WORD_MAX, Quantised
from snnhw.ir.train import Train
from snnhw.ir.weights import Weights
from snnhw.spec.dynamics import PARAMETERS
from snnhw.spec.layer import Layer
from snnhw.spec.neurons import NoThreshold
from snnhw.spec.schema import DescriptionError

DECAY_BITS = 15
MAX_STATE_BITS = 32

_REGISTERS = {
    "threshold": (1, "A neuron fires when its potential is above this."),
    "bias": (6, "Added to a neuron's input in every step."),
    "drift": (11, "Added to its potential in every step, past the synaptic current."),
    "reset": (12, "Its potential after a spike."),
    "decay": (13, "The share of its potential that it keeps in a step."),
    "current_decay": (14, "The share of its synaptic current that it keeps in a step."),
}


class Score(Enum):
    """What the readout compares among the last layer's neurons, after a sample's last step."""

    SPIKES = "spikes"
    POTENTIAL = "potential"
    PEAK = "peak"
    SUM = "sum"


@dataclass(frozen=True)
class Dynamics:
    bits: int  # Of a potential or a current, sign included.
    # A sum of weights, and the word of a bias, drift, threshold or reset, are shifted to the left
    # by these to get them into the potential's unit. The first is negative for finer inputs.
    sum_shift: int
    parameter_shift: int
    decay: Quantised  # Of all neurons, unless they have their own.
    current_decay: Quantised | None
    fires: bool
    subtracts: bool
    delays_reset: bool
    per_neuron: tuple[str, ...]
    score: Score | None  # Only the last layer has one.
    scale: float = field(compare=False)  # The integer that stands for a potential of 1.
    threshold: float = field(compare=False)  # What its register starts with.

    @property
    def limit(self) -> int:
        """Potentials and currents saturate at plus and minus this."""
        return 2 ** (self.bits - 1) - 1

    def score_limit(self, steps: int) -> int:
        if self.score == Score.SPIKES:
            return steps
        return self.limit * (steps if self.score == Score.SUM else 1)

    def registers(self, size: int) -> Iterator[Register]:
        """The threshold is a register even if all neurons share it."""
        high = min(GAIN_MAX, self.limit >> self.parameter_shift)
        for name, (number, doc) in _REGISTERS.items():
            count = size if name in self.per_neuron else 1
            if name not in self.per_neuron and not (name == "threshold" and self.fires):
                continue
            if name.endswith("decay"):
                one, init = 2**DECAY_BITS, getattr(self, name).exact
                yield Register(name, number, doc, 0, one, count, scale=one, init=init)
            else:
                low, init = (0, self.threshold) if name == "threshold" else (-high, 0)
                scale = self.scale / 2**self.parameter_shift
                yield Register(name, number, doc, low, high, count, scale=scale, init=init)
        doc = "Counts the updates in which a neuron's potential or current saturated."
        yield Register("saturations", 7, doc, 0, WORD_MAX)


def lower_dynamics(keys: Layer, weights: Weights, train: Train, last: bool, path: str) -> Dynamics:
    own = keys.dynamics
    assert own is not None
    scale = weights.scale * 2**own.fraction_bits
    # The shift is the least with which the largest parameter fits a word, once it is rounded up.
    parameter_shift = (math.ceil(own.parameter_max * scale / GAIN_MAX) - 1).bit_length()
    largest = math.ceil(own.potential_max * scale / 2**parameter_shift) << parameter_shift
    bits = largest.bit_length() + 1
    if bits > MAX_STATE_BITS:
        raise DescriptionError(
            f"{path}.dynamics.potential_max",
            f"needs potentials of {bits} bits, and the limit is {MAX_STATE_BITS}; "
            "lower it, or fraction_bits, or weight_bits",
        )
    threshold = None if isinstance(keys.threshold, NoThreshold) else keys.threshold.gain
    readout = own.readout or ("potential" if threshold is None else "spikes")
    return Dynamics(
        bits=bits,
        sum_shift=own.fraction_bits - train.fraction_bits,
        parameter_shift=parameter_shift,
        decay=_decay(keys.leak),
        current_decay=None if own.current_leak is None else _decay(own.current_leak),
        fires=threshold is not None,
        subtracts=own.subtracts,
        delays_reset=threshold is not None and own.reset.endswith("delayed"),
        per_neuron=tuple(name for name in PARAMETERS if name in own.per_neuron),
        score=Score(readout) if last else None,
        scale=scale,
        threshold=threshold or 0,
    )


def _decay(leak: float) -> Quantised:
    return Quantised(1 - leak, 2**DECAY_BITS)
