"""The keys that a sweep varies and their values, as the user gives them or by default."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from snnhw.flows.sweep.keys import Key, KeyPath, find_keys, spell_path
from snnhw.flows.sweep.values import Span, read_values, spell_value
from snnhw.fpga.boards import find_board
from snnhw.ir.graph import lower
from snnhw.ir.mapping import MAX_LANES, largest_layer
from snnhw.spec.errors import InputError
from snnhw.spec.network import Network
from snnhw.spec.neurons import MAX_NEURONS, NoThreshold
from snnhw.spec.schema import Allowed, DescriptionError, spell, whole

# Keys and their values, or texts of the form KEY=VALUES.
Vary = Mapping[str, Any] | Sequence[str] | str

# These change the hardware and never the results, so they are no part of a description.
LANES, BOARD = ("lanes",), ("board",)
TARGET_KEYS = {
    "lanes": Key(LANES, int, whole(1, MAX_LANES), optional=True),
    "board": Key(BOARD, str, Allowed("a board's name", lambda name: isinstance(name, str))),
}
USUAL_SIXTHS = (1, 2, 3, 4, 6, 8)  # Of the description's neurons.
USUAL_BITS = (4, 5, 6, 8)


@dataclass(frozen=True)
class Axis:
    name: str
    keys: list[Key]
    values: Span | list[Any]

    @property
    def paths(self) -> set[KeyPath]:
        return {key.path for key in self.keys}

    def __str__(self) -> str:
        """The axis in the form that `--vary` takes."""
        values = self.values
        said = values if isinstance(values, Span) else ",".join(map(spell_value, values))
        return f"{self.name}={said}"


def read_axes(network: Network, vary: Vary) -> list[Axis]:
    if isinstance(vary, Mapping):
        pairs = list(vary.items())
    else:
        pairs = [text.partition("=")[::2] for text in ([vary] if isinstance(vary, str) else vary)]
    axes = [_read_axis(network, name.strip(), values) for name, values in pairs]
    for axis in axes:
        others = {path for other in axes if other is not axis for path in other.paths}
        if twice := axis.paths & others:
            raise InputError(f"{spell_path(min(twice))} is varied twice; list its values once")
        _check_rule(axis, others)
    return axes


def usual_axes(network: Network, ranges: bool) -> list[Axis]:
    """Vary the largest layer's neurons and weight width, and with `ranges` its gain too."""
    number = largest_layer(lower(network)).number
    layer, path = network.layers[number], f"layers[{number}]"
    # The last layer gives each class the same number of neurons.
    unit = network.shape.classes if number == len(network.layers) - 1 else 1
    fewest, most = -(-layer.winners // unit), MAX_NEURONS // unit
    sizes = (round(layer.neurons * sixths / 6 / unit) for sixths in USUAL_SIXTHS)
    neurons = sorted({layer.neurons, *(unit * min(max(size, fewest), most) for size in sizes)})
    bits = sorted({layer.weight_bits, *USUAL_BITS})
    vary: dict[str, Any] = {"neurons": neurons, "weight_bits": bits}
    if ranges:
        vary = {
            "neurons": f"{neurons[0]}..{neurons[-1]}:{unit}",
            "weight_bits": f"{bits[0]}..{bits[-1]}",
        }
    if ranges and not isinstance(layer.threshold, NoThreshold) and layer.threshold.gain:
        gain, limit = layer.threshold.gain, layer.weight_max * 2**layer.threshold.bits
        vary["threshold.gain"] = f"{gain / 2}..{min(gain * 2, limit)}"
    return read_axes(network, {f"{path}.{name}": values for name, values in vary.items()})


def _read_axis(network: Network, name: str, given: Any) -> Axis:
    if target := TARGET_KEYS.get(name.lower()):
        name, keys = name.lower(), [target]
    elif name:
        name, keys = find_keys(network, name)
    else:
        raise InputError("--vary takes KEY=VALUES, such as neurons=40,80")
    try:
        values = read_values(given, whole=not keys[0].takes(float))
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if not values:
        raise InputError(f"{name} has no values; --vary takes KEY=VALUES, such as neurons=40,80")
    for value in (values.low, values.high) if isinstance(values, Span) else values:
        _check_value(keys, value)
    if isinstance(values, list):
        values = [find_board(board).name for board in values] if name == "board" else values
        values = list({spell(value): value for value in values}.values())
    return Axis(name, keys, values)


def _check_value(keys: list[Key], value: Any) -> None:
    """Refuse a value unless one of the rules that share this key accepts it."""
    errors = []
    for key in sorted(keys, key=lambda key: not key.in_use):
        try:
            return key.check(value)
        except DescriptionError as error:
            errors.append(error)
    raise errors[0]


def _check_rule(axis: Axis, others: set[KeyPath]) -> None:
    """Refuse a key of a rule that no point will have."""
    for key in axis.keys:
        rule = (*key.path[:-1], "rule")
        may_change = any(rule[:end] in others for end in range(len(rule) + 1))
        if key.in_use or not key.rule or may_change:
            return
    key = axis.keys[0]
    raise InputError(
        f"{axis.name} is a key of the rule {spell(key.rule)}, which the description doesn't use; "
        f"add --vary {spell_path((*key.path[:-1], 'rule'))}={key.rule}"
    )
