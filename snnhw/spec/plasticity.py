"""The keys of the learning rules."""

from dataclasses import dataclass
from typing import ClassVar

from snnhw.spec.neurons import MAX_WEIGHT
from snnhw.spec.schema import Allowed, DescriptionError, Section, key, one_of, real, whole

BOUNDS = one_of("soft", "hard")
TABLE = Allowed(
    "a list of numbers from -1 to 1",
    lambda values: (
        isinstance(values, tuple) and values != () and all(map(real(-1, 1).accepts, values))
    ),
)
FIELD_RATE = real(0, 16)
UNITS = [2**power for power in range(12)]


@dataclass(frozen=True, kw_only=True)
class Plasticity(Section):
    learns: ClassVar[bool] = True
    supervised: ClassVar[bool] = False  # It needs labels, and so must be in the last layer.
    takes_counts: ClassVar[bool] = False  # It needs a sensor's spike counts, and no timing.
    weight_keys: ClassVar[tuple[str, ...]] = ()  # Those that must be within the weights' bounds.


@dataclass(frozen=True, kw_only=True)
class Supervised(Plasticity):
    """What the rules with labels share: how they go on learning after training."""

    supervised = True

    field_rate: float | None = key(
        None,
        FIELD_RATE,
        "The trained model goes on learning at this times the first epoch's rate. If unset, at "
        "the last epoch's.",
    )
    spare_classes: int = key(
        0,
        whole(0, 254),
        "So many of the classes, the last ones, are left for later. The chip protects the others "
        "from them.",
    )
    new_low: float | None = key(
        None,
        real(-MAX_WEIGHT, MAX_WEIGHT),
        "Where such a class's weights settle, from inputs that never fire. If unset, it follows "
        "from the imprint.",
    )
    new_high: float | None = key(
        None,
        real(0, MAX_WEIGHT),
        "The same from inputs that always fire. Higher favours new classes, and lower old ones. "
        "If unset, it is fitted to the data.",
    )


@dataclass(frozen=True, kw_only=True)
class RewardStdp(Supervised):
    """STDP whose sign the label decides. Neuron n stands for class n modulo classes."""

    rule: ClassVar[str] = "reward"
    weight_keys = ("imprint_fired", "imprint_silent")

    a_plus: float = key(0.03, real(0, 1), "Weight change for an input that fired in the last step.")
    tau_plus: float = key(16, real(0.01, 10_000), "Steps over which that change falls to 1/e.")
    table: tuple[float, ...] | None = key(
        None,
        TABLE,
        "In place of those two: the change for an input that fired 0, 1, 2 and more steps before "
        "the last. Older spikes change nothing.",
    )
    margin: float = key(
        0.027,
        real(0, 1),
        "Learn unless the right class leads by this times the image's input spikes.",
    )
    dropout: float = key(
        0.1875, real(0, 0.9), "Share of neurons that sit out each update, so that all get used."
    )
    imprint_fired: float = key(
        0.28, real(-1, 1), "An unused neuron's first weights, from inputs that fired."
    )
    imprint_silent: float = key(-0.09, real(-1, 1), "The same, from all other inputs.")


@dataclass(frozen=True, kw_only=True)
class CountReward(Supervised):
    """The reward rule for sensors: a weight changes in proportion to its input's spikes."""

    rule: ClassVar[str] = "count-reward"
    takes_counts = True

    a_plus: float = key(0.03, real(0, 1), "Weight change for an input with count_unit spikes.")
    imprint: float = key(0.08, real(0, 1), "The same for an unused neuron's first sample.")
    count_unit: int | None = key(
        None,
        Allowed("a power of two up to 2048", lambda unit: type(unit) is int and unit in UNITS),
        "If unset, it is fitted to the typical count of an input that fires.",
    )
    margin: float = key(
        0.03,
        real(0, 1),
        "Learn unless the right class leads by this times the sample's input spikes.",
    )
    dropout: float = key(
        0.125, real(0, 0.9), "Share of neurons that sit out each update, so that all get used."
    )


@dataclass(frozen=True, kw_only=True)
class Stdp(Plasticity):
    """Two-sided STDP without labels. In the last layer, neurons are labelled afterwards."""

    rule: ClassVar[str] = "stdp"
    weight_keys = ("start_low", "start_high")

    a_plus: float = key(0.8, real(0, 1), "Potentiation by an input spike up to the neuron's own.")
    a_minus: float = key(0.3, real(0, 1), "Depression by an input spike after it.")
    tau_plus: float = key(8, real(0.01, 10_000), "Steps over which potentiation falls to 1/e.")
    tau_minus: float = key(5, real(0.01, 10_000), "Steps over which depression falls to 1/e.")
    window: int = key(20, whole(0, 255), "Spikes further apart than this many steps don't pair.")
    rate: float = key(0.1, real(0, 1), "Factor on a_plus and a_minus.")
    table: tuple[float, ...] | None = key(
        None,
        TABLE,
        "In place of the exponentials and rate: the change for each t_post - t_pre from -window to "
        "window.",
    )
    bounds: str = key(
        "soft", BOUNDS, "A soft change shrinks as the weight nears the bound that it moves to."
    )
    silent: float = key(
        0.06, real(0, 1), "Taken off the weights of inputs with no spike in the window."
    )
    silent_bounds: str = key("hard", BOUNDS, "As bounds, for that change.")
    dropout: float = key(0, real(0, 0.997), "Share of the output spikes that teach nothing.")
    start_low: float = key(0, real(-MAX_WEIGHT, MAX_WEIGHT), "Weights start at random, from this.")
    start_high: float = key(0.4, real(-MAX_WEIGHT, MAX_WEIGHT), "Up to this.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.table and len(self.table) != (wanted := 2 * self.window + 1):
            raise DescriptionError(
                "table",
                f"must have 2 * window + 1 values, which is {wanted}, not {len(self.table)}",
            )
        if self.start_high < self.start_low:
            raise DescriptionError(
                "start_high", f"must be at least start_low, {self.start_low}, not {self.start_high}"
            )


@dataclass(frozen=True, kw_only=True)
class Frozen(Plasticity):
    """The weights stay as the host loads them. Neuron n stands for class n modulo classes."""

    rule: ClassVar[str] = "off"
    learns = False
