"""Choosing each layer's number formats, which makes a description and its registers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from snnhw.importers.layers import RealLayer
from snnhw.ir.arrays import State
from snnhw.ir.dynamics import MAX_STATE_BITS
from snnhw.ir.graph import lower
from snnhw.ir.state import initial_state
from snnhw.spec.dynamics import PARAMETERS, Dynamics
from snnhw.spec.encoders.stepped import Current, Stepped
from snnhw.spec.input import Input
from snnhw.spec.layer import Layer
from snnhw.spec.network import Network
from snnhw.spec.neurons import MAX_WEIGHT, FixedThreshold, NoInhibition, NoThreshold
from snnhw.spec.plasticity import Frozen
from snnhw.spec.schema import DescriptionError

MARGIN = 4  # Over the highest potential seen. A current can be twice that, and data varies.
# Without a leak to bound it, a potential gets this many times the largest weight or parameter.
# One that fires only goes that far below zero, from where it would hardly come back.
FIRING_RANGE, SILENT_RANGE = 2**8, 2**12
HIGHEST_GAIN = MAX_WEIGHT << FixedThreshold.bits  # Of the key. The register has the true threshold.
MOST_FRACTION_BITS, INPUT_FRACTION_BITS = 8, 4


@dataclass(frozen=True)
class Plan:
    """An imported network, but for its number formats."""

    source: Input
    encoder: Stepped
    layers: Sequence[RealLayer]
    reset: str
    readout: str | None

    def build(self, bits: Sequence[int], peaks: Sequence[float] = ()) -> tuple[Network, State]:
        """With each layer's bits per weight, and its highest potential on data, if that is known.

        The state is in floats, so the float model runs the network as it was trained.
        """
        first, encoder = self.layers[0], replace(self.encoder, pool=self.layers[0].input_pool)
        if isinstance(encoder, Current):  # The chip divides pixels by 256, and PyTorch by 255.
            encoder, weights = replace(encoder, hold=not first.recurrent), first.weights.copy()
            weights[:, : weights.shape[1] - len(weights) * first.recurrent] *= 256 / 255
            first = replace(first, weights=weights)
        layers = [first, *self.layers[1:]]
        keys = [
            self._keys(number, layer, bits[number], peaks[number] if peaks else None)
            for number, layer in enumerate(layers)
        ]
        network = Network(input=self.source, encoder=encoder, layers=tuple(keys))
        state = initial_state(lower(network))
        for number, layer in enumerate(layers):
            for name, values in ({"weights": layer.weights} | layer.parameters).items():
                if (register := state.get(f"layer{number}.{name}")) is not None:
                    register[:] = values[..., : register.shape[1]]
        return network, state

    def _keys(self, number: int, layer: RealLayer, bits: int, peak: float | None) -> Layer:
        own, last = dict(layer.parameters), number == len(self.layers) - 1
        if self.reset.startswith("subtract"):
            own.pop("reset", None)
        levels = [float(np.abs(own[name]).max()) for name in own if not name.endswith("decay")]
        threshold, weight_max = own.get("threshold"), float(np.abs(layer.weights).max())
        # A key's threshold is at most 256 weights. A layer without weights needs a scale too.
        weight_max = max(weight_max, max(levels) / 2**FixedThreshold.bits) or 1.0
        parameter_max = max(levels) or weight_max
        widest = weight_max * 2 ** (MAX_STATE_BITS - 1 - bits)
        potential_max = max(
            min(self._range(number, layer, weight_max, peak), widest), parameter_max
        )
        spare = math.floor(math.log2(widest / potential_max))
        is_fractional = number == 0 and (
            self.source.fraction_bits or self.encoder.rule == "current"
        )
        convolution = layer.convolution
        try:
            dynamics = Dynamics(
                current_leak=_leak(own["current_decay"]) if "current_decay" in own else None,
                reset=self.reset,
                recurrent=layer.recurrent,
                per_neuron=tuple(name for name in PARAMETERS if _is_own(name, own.get(name))),
                parameter_max=parameter_max,
                potential_max=potential_max,
                fraction_bits=min(_fraction_bits(own, bits, bool(is_fractional)), spare),
                readout=self.readout if last else None,
            )
            return Layer(
                neurons=len(layer.weights),
                weight_bits=bits,
                weight_min=-weight_max,
                weight_max=weight_max,
                leak=_leak(own["decay"]),
                convolution=convolution
                and replace(convolution, pool=self.layers[number + 1].input_pool),
                dynamics=dynamics,
                threshold=NoThreshold()
                if threshold is None
                else FixedThreshold(gain=min(float(threshold.max()), HIGHEST_GAIN)),
                inhibition=NoInhibition(),
                plasticity=Frozen(),
            )
        except DescriptionError as error:
            raise layer.node.error(f"makes a layer whose {error}; scale its values") from None

    def _range(self, number: int, layer: RealLayer, weight_max: float, peak: float | None) -> float:
        """How far a potential must reach. Without data, that is as far as any input can take it."""
        own = layer.parameters
        levels = sum(np.abs(values) for name, values in own.items() if not name.endswith("decay"))
        unit = max(weight_max, float(np.max(levels)))
        if peak is not None:
            return MARGIN * max(peak, unit)
        largest = (self.source.largest or 1) / 2 ** (self.source.fraction_bits or 0)
        if self.encoder.rule == "frames":  # A pixel may fire again and again in a step.
            largest = MARGIN
        per_input = (max(largest, 1) if number == 0 else 1) * layer.input_pool**2
        reach = np.abs(layer.weights).sum(axis=1) * per_input + levels
        for name in own.keys() & {"decay", "current_decay"}:
            reach = reach / np.maximum(1 - own[name], 1e-9)
        return min(
            float(reach.max()), unit * (FIRING_RANGE if "threshold" in own else SILENT_RANGE)
        )


def _is_own(name: str, values: np.ndarray | None) -> bool:
    """Whether each neuron needs a word for it."""
    if values is None:
        return False
    return bool(np.ptp(values) if name in ("threshold", "decay", "current_decay") else values.any())


def _leak(decay: np.ndarray) -> float:
    return float(1 - decay.min())


def _fraction_bits(parameters: dict[str, np.ndarray], bits: int, is_fractional: bool) -> int:
    """A leak, a bias and a fractional input round in every step, and a slow leak adds that up.

    Wide weights have fine steps already, and need fewer bits below them.
    """
    leaks = [1 - values for name, values in parameters.items() if name.endswith("decay")]
    slowest = min(leak[leak > 0].min(initial=1) for leak in leaks)
    for_inputs = INPUT_FRACTION_BITS * (is_fractional or bool(parameters["bias"].any()))
    wanted = min(max(math.ceil(-math.log2(slowest)), for_inputs), MOST_FRACTION_BITS)
    return max(wanted - max(bits - 8, 0) // 2, 0)
