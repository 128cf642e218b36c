"""NIR's differential equations as steps of `dt`, by the forward Euler method."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from snnhw.importers.connections import Shape, finite
from snnhw.importers.reading import Node
from snnhw.ir.arrays import Reals

FLOAT32_ERROR = 1e-5  # Exporters work time constants out in single precision.


class Discrete(NamedTuple):
    """Each array has the neurons' shape. The names are those of a layer's registers."""

    gain: Reals  # Of the input. It goes into the weights and the bias.
    drift: Reals
    decay: Reals
    current_decay: Reals | None
    threshold: Reals | None
    reset: Reals | None


def discretise(node: Node, shape: Shape, dt: float) -> Discrete:
    def values(field: str, infinite: bool = False) -> Reals:
        return _per_neuron(node, field, shape, infinite)

    def leak_and_gain(tau: str, factor: str) -> tuple[Reals, Reals]:
        taus, factors = values(tau, True), values(factor, True)
        if (taus < dt * (1 - FLOAT32_ERROR)).any():
            raise node.error(
                f"has a {tau} of {taus.min():.4g} s, which is shorter than the time step of "
                f"{dt:g} s; give the --dt that it was trained with"
            )
        # snnTorch writes a neuron without a leak as an infinite time constant and resistance.
        endless = np.isinf(taus)
        if (np.isinf(factors) & ~endless).any():
            finite(node, factor)
        leak = np.minimum(dt / taus, 1)
        return leak, np.where(endless, np.isinf(factors), leak * np.where(endless, 0, factors))

    current_decay, drift = None, np.zeros(shape)
    if node.kind == "IF":
        leak, gain = np.zeros(shape), values("r") * (dt if needs_dt(node) else 1)
    else:
        leak, gain = leak_and_gain(_membrane_tau(node), "r")
        drift = leak * values("v_leak")
    if node.kind.startswith("Cuba"):
        current_leak, current_gain = leak_and_gain("tau_syn", "w_in")
        current_decay, gain = 1 - current_leak, gain * current_gain
    if not fires(node):
        return Discrete(gain, drift, 1 - leak, current_decay, None, None)
    if (threshold := values("v_threshold")).min() < 0:
        raise node.error("has a negative v_threshold; shift its potentials so that it is 0 or more")
    return Discrete(gain, drift, 1 - leak, current_decay, threshold, values("v_reset"))


def fires(node: Node) -> bool:
    return node.kind.endswith("IF")


def needs_dt(node: Node) -> bool:
    """Sinabs writes r = 1 for a neuron that adds its input as it is, whatever the time step."""
    return node.kind != "IF" or bool((node.numbers("r") != 1).any())


def check_time_constants(node: Node) -> None:
    for field in ("tau", "tau_mem", "tau_syn"):
        if hasattr(node.value, field) and (least := node.numbers(field).min(initial=1)) <= 0:
            raise node.error(
                f"has a {field} of {least:.4g} s, and a time constant must be above 0; "
                "keep decays from 0 to 1 in training, and export it again"
            )


def suggest_dt(nodes: Sequence[Node]) -> str:
    """What the parameters say about the time step, as the end of a sentence."""
    for node in filter(needs_dt, nodes):
        for dt, exporter in _guesses(node):
            if dt.size and dt.min() > 0 and np.allclose(dt, float(f"{dt[0]:.2g}"), 1e-3, 0):
                return f'node "{node.name}" suggests --dt {dt[0]:.2g}, as {exporter} writes it'
    taus = [node.numbers(_membrane_tau(node)).min() for node in nodes if node.kind != "IF"]
    bound = f"its time constants allow up to {min(taus):.3g}, and " if taus else ""
    return f"{bound}Norse's default is --dt 0.001"


def _guesses(node: Node) -> Iterator[tuple[Reals, str]]:
    resistance = node.numbers("r").ravel()
    telling = np.isfinite(resistance) & (resistance > 1)
    if node.kind == "IF":
        yield 1 / resistance[telling], "r = 1 / dt"
        return
    tau, resistance = node.numbers(_membrane_tau(node)).ravel()[telling], resistance[telling]
    yield (dt := tau / resistance), "snnTorch"
    for _ in range(50):  # r = tau exp(-dt / tau) / dt
        dt = tau / resistance * np.exp(-dt / tau)
    yield dt, "Rockpool"


def _membrane_tau(node: Node) -> str:
    return "tau_mem" if node.kind.startswith("Cuba") else "tau"


def _per_neuron(node: Node, field: str, shape: Shape, infinite: bool) -> Reals:
    values = node.numbers(field) if infinite else finite(node, field)
    if values.size == math.prod(shape):
        return values.reshape(shape)
    try:
        return np.broadcast_to(values, shape)
    except ValueError:
        raise node.error(
            f"has a {field} of shape {values.shape}, but its input has the shape {shape}; "
            "give each parameter a value for every neuron, and export it again"
        ) from None
