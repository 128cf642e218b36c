"""What rounding costs a model that was trained elsewhere, and keeps its floats."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from snnhw.data.dataset import Dataset, Split
from snnhw.data.sources import Data
from snnhw.flows import progress
from snnhw.flows.backends import open_backend
from snnhw.flows.inputs import data_for_model
from snnhw.ir.arrays import Integers, Samples
from snnhw.ir.dynamics import MAX_STATE_BITS
from snnhw.ir.state import as_fixed, as_float
from snnhw.model.file import Model, load_model
from snnhw.report.page import render
from snnhw.report.spreadsheet import spreadsheet
from snnhw.spec.errors import InputError
from snnhw.spec.files import about_to_write, write_all

REPORT, PREDICTIONS = "compare.html", "predictions.csv"
USUAL_WIDTHS = 4, 6, 8, 12, 16
BATCH = 50


@dataclass(frozen=True)
class LayerFormat:
    neurons: int
    weights: int
    weight_bits: int
    weight_step: float  # What a weight's lowest bit stands for.
    weight_error: float  # The root mean square of the rounding, over that of the weights.
    state_bits: int
    state_range: float  # Potentials and currents saturate at plus and minus this.


@dataclass(frozen=True)
class Cost:
    labels: Integers
    floating: Integers  # The float model's answers,
    fixed: Integers  # and the golden model's.
    saturations: list[int]  # In each layer, the updates of a neuron that saturated.

    @property
    def float_accuracy(self) -> float:
        return float(np.mean(self.floating == self.labels))

    @property
    def fixed_accuracy(self) -> float:
        return float(np.mean(self.fixed == self.labels))

    @property
    def agreement(self) -> float:
        return float(np.mean(self.fixed == self.floating))


@dataclass(frozen=True)
class Quantised:
    """The results of `compare` for an imported model."""

    model: Model
    dataset: Dataset
    layers: list[LayerFormat]
    cost: Cost
    widths: dict[int, Cost]  # With so many bits in the weights of all layers.
    report: Path | None = None
    predictions_file: Path | None = None


def compare_imported(
    model: Model | str | Path,
    data: Data = "sample",
    *,
    widths: Iterable[int] | None = None,
    out: str | Path | None = None,
) -> Quantised:
    """Score an imported model in float, in fixed point, and with weights of other widths."""
    files = [] if out is None else [Path(out, REPORT), Path(out, PREDICTIONS)]
    with about_to_write(*files):
        model = model if isinstance(model, Model) else load_model(model)
        if not model.network.stepped:
            raise InputError("this model was trained here; `compare` takes its description")
        dataset = data_for_model(model, data)
    variants = {
        bits: _with_bits(model, bits) for bits in (USUAL_WIDTHS if widths is None else widths)
    }
    cost = quantising_cost(model, dataset.test)
    others = {
        bits: Cost(cost.labels, cost.floating, *answers(variant, "golden", dataset.test.images))
        for bits, variant in sorted(variants.items())
    }
    done = Quantised(model, dataset, layer_formats(model), cost, others)
    if not files:
        return done
    names = np.array(model.classes)
    rows = names[np.column_stack([cost.labels, cost.floating, cost.fixed])].tolist()
    table = spreadsheet(
        [("sample", "label", "float", "fixed"), *((n, *row) for n, row in enumerate(rows))]
    )
    write_all({files[0]: render("imported.html", command="compare", done=done), files[1]: table})
    return replace(done, report=files[0], predictions_file=files[1])


def quantising_cost(model: Model, split: Split) -> Cost:
    floating, _ = answers(model, "float", split.images)
    return Cost(split.labels, floating, *answers(model, "golden", split.images))


def answers(model: Model, backend: str, samples: Samples) -> tuple[Integers, list[int]]:
    """Each sample's class, and each layer's saturations. A full register counts no further."""
    names = [f"{layer.name}.saturations" for layer in model.graph.layers]
    labels = []
    with open_backend(backend, model) as classifier, progress.bar(backend, len(samples)) as bar:
        classifier.load({name: np.zeros((1, 1), np.int32) for name in names})
        for first in range(0, len(samples), BATCH):
            labels.append(classifier.classify(samples[first : first + BATCH]).label)
            bar.update(len(labels[-1]))
        state = classifier.read_state()
    return np.concatenate(labels), [state[name].item() for name in names]


def layer_formats(model: Model) -> list[LayerFormat]:
    exact, formats = as_float(model.graph, model.state), []
    rounded = as_float(model.graph, as_fixed(model.graph, model.state))
    for layer in model.graph.layers:
        weights, dynamics = exact[name := f"{layer.name}.weights"], layer.stepping.dynamics
        error = np.linalg.norm(rounded[name] - weights) / (np.linalg.norm(weights) or 1)
        formats.append(
            LayerFormat(
                neurons=layer.population,
                weights=layer.synapses,
                weight_bits=layer.weights.bits,
                weight_step=1 / layer.weights.scale,
                weight_error=float(error),
                state_bits=dynamics.bits,
                state_range=dynamics.limit / dynamics.scale,
            )
        )
    return formats


def _with_bits(model: Model, bits: int) -> Model:
    """Wider weights take the place of a potential's fraction bits."""
    layers = []
    for layer in model.network.layers:
        assert layer.dynamics
        fraction_bits = layer.dynamics.fraction_bits - max(bits - layer.weight_bits, 0)
        widest = layer.weight_max * 2 ** (MAX_STATE_BITS - 1 - bits)
        potential_max = min(layer.dynamics.potential_max, widest)
        dynamics = replace(
            layer.dynamics, fraction_bits=max(fraction_bits, 0), potential_max=potential_max
        )
        layers.append(replace(layer, weight_bits=bits, dynamics=dynamics))
    network = replace(model.network, layers=tuple(layers))
    return replace(model, network=network, state=as_float(model.graph, model.state))
