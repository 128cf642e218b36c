"""The options and the wording of the commands that take a network from elsewhere."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from snnhw.cli.outcome import Lines, Outcome
from snnhw.report.wording import counted, rare, saturations
from snnhw.spec.dynamics import RESETS, SCORES
from snnhw.spec.encoders.stepped import Current, Frames, Rate
from snnhw.spec.errors import InputError
from snnhw.spec.network import Network

if TYPE_CHECKING:
    from snnhw.flows.importing import Imported
    from snnhw.flows.quantising import Quantised

OPTIONS: dict[str, dict[str, Any]] = {
    "dt": {"type": float, "metavar": "S", "help": "the time step of training, in seconds"},
    "reset": {"metavar": "RULE", "help": f"the reset rule of training: {', '.join(RESETS)}"},
    "bits": {"type": int, "metavar": "N", "help": "of each weight, from 4 to 16"},
    "input": {
        "metavar": "CODING",
        "help": "spikes, values, events, current or rate; by default it suits the data",
    },
    "steps": {"type": int, "metavar": "N", "help": "for which an image is shown; 25 by default"},
    "frame": {
        "type": int,
        "metavar": "US",
        "help": "microseconds of events per step; 1000 by default",
    },
    "readout": {
        "metavar": "SCORE",
        "help": f"{', '.join(SCORES)}; by default spikes, or potential if the outputs don't fire",
    },
}


def add_import_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("for a NIR graph")
    for name, settings in OPTIONS.items():
        group.add_argument(f"--{name}", **settings)


def import_options(args: Namespace) -> dict[str, Any]:
    """Those that were given."""
    return {name: value for name in OPTIONS if (value := getattr(args, name)) is not None}


def refuse_training_options(args: Namespace, *names: str) -> None:
    for name in names:
        if getattr(args, name) is not None:
            raise InputError(f"--{name} is for training, and this network was trained elsewhere")


def imported(done: "Imported") -> Outcome:
    rest, network = quantised(done), done.model.network
    timing = [f"steps of {done.dt:g} s"] if done.dt else []
    timing += [f"reset {done.reset}"] if done.reset else []
    score = done.model.graph.layers[-1].stepping.dynamics.score
    timing += [f"readout {score.value}"] if score else []
    lines: Lines = [("Input", _coding(network)), ("Neurons", ", ".join(timing)), *rest.lines]
    return Outcome(rest.values | {"dt": done.dt, "reset": done.reset, "nodes": done.nodes}, lines)


def quantised(done: "Imported | Quantised") -> Outcome:
    values = {"classes": done.model.classes, "layers": list(map(asdict, done.layers))}
    lines: Lines = [
        (
            f"Layer {number}",
            f"{counted(layer.neurons, 'neuron')} with {layer.state_bits}-bit state, "
            f"{counted(layer.weights, 'weight')} of {layer.weight_bits} bits, "
            f"rounded by {rare(layer.weight_error)}",
        )
        for number, layer in enumerate(done.layers)
    ]
    if (cost := done.cost) is None or done.dataset is None:
        return Outcome(
            values, [*lines, ("Accuracy", "unknown: give --data to calibrate and score")]
        )
    names = "float_accuracy", "fixed_accuracy", "agreement", "saturations"
    agreement = f"the same class as float for {cost.agreement:.1%}"
    return Outcome(
        values | {name: getattr(cost, name) for name in names},
        [
            *lines,
            ("Data", done.dataset.test_summary()),
            ("Float", f"{cost.float_accuracy:.2%}"),
            ("Fixed point", f"{cost.fixed_accuracy:.2%}, and {agreement}"),
            *saturated(cost.saturations),
        ],
    )


def saturated(counts: list[int]) -> Lines:
    said = [
        f"{saturations(count)} in layer {number}" for number, count in enumerate(counts) if count
    ]
    return [("Saturations", ", ".join(said) or "none")] if counts else []


def _coding(network: Network) -> str:
    encoder, keys, taken = network.encoder, network.input, network.kind.spell(*network.shape[:2])
    if isinstance(encoder, Current | Rate):
        return f"{taken} from 0 to 1, as a {encoder.rule} for {counted(encoder.steps, 'step')}"
    if isinstance(encoder, Frames):
        return f"{taken}, {encoder.microseconds:,} microseconds to a step"
    if keys.fraction_bits is None:
        return f"{taken}, with up to {counted(keys.largest or 1, 'spike')} each"
    repeated = f", each sample for {keys.samples} steps" if keys.samples else ""
    return f"{taken}, with values up to {(keys.largest or 1) / 2**keys.fraction_bits:.3g}{repeated}"
