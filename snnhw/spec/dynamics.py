"""The keys of neurons that are updated once in every step, as those of NIR graphs are."""

from dataclasses import dataclass

from snnhw.spec.schema import FLAG, Allowed, DescriptionError, Section, key, one_of, real, whole

RESETS = ("zero", "subtract", "zero-delayed", "subtract-delayed")
SCORES = ("spikes", "potential", "peak", "sum")
PARAMETERS = ("bias", "drift", "decay", "current_decay", "threshold", "reset")
MAGNITUDE = real(1e-9, 1e9)


@dataclass(frozen=True, kw_only=True)
class Dynamics(Section):
    current_leak: float | None = key(
        None, real(0, 1), "Input goes into a synaptic current, which loses this share per step."
    )
    reset: str = key(
        "zero",
        one_of(*RESETS),
        "A spike sets the potential to zero or to the register `reset`, or takes the threshold "
        "off it. A delayed reset comes after the next step's leak and input.",
    )
    recurrent: bool = key(False, FLAG, "Each neuron also has a weight from each of the layer's.")
    per_neuron: tuple[str, ...] = key(
        (),
        Allowed(
            f"a list of any of {', '.join(PARAMETERS)}",
            lambda names: isinstance(names, tuple) and all(name in PARAMETERS for name in names),
        ),
        "Registers with a word for each neuron, or in a convolution for each feature.",
    )
    parameter_max: float = key(
        16, MAGNITUDE, "The largest magnitude of a bias, drift, threshold or reset."
    )
    potential_max: float = key(
        256, MAGNITUDE, "Potentials and currents reach at least this before they saturate."
    )
    fraction_bits: int = key(4, whole(0, 16), "A potential's bits below those of a weight.")
    readout: str | None = key(
        None,
        one_of(*SCORES),
        "In the last layer, the class is the neuron with the most spikes, or with the highest "
        "last, peak or summed potential. If unset, spikes if it fires and otherwise potential.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.parameter_max > self.potential_max:
            raise DescriptionError(
                "parameter_max",
                f"must be at most potential_max, {self.potential_max}, not {self.parameter_max}",
            )
        if "current_decay" in self.per_neuron and self.current_leak is None:
            raise DescriptionError("per_neuron", "has current_decay, so current_leak must be given")
        if "reset" in self.per_neuron and self.subtracts:
            raise DescriptionError("per_neuron", f'has reset, which "{self.reset}" has no use for')

    @property
    def subtracts(self) -> bool:
        return self.reset.startswith("subtract")
