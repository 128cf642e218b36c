"""`import`: from a NIR graph to a model like any other."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from snnhw.data.dataset import Dataset
from snnhw.data.found import naming
from snnhw.data.sources import Data
from snnhw.flows import progress
from snnhw.flows.import_inputs import choose_front, front_data
from snnhw.flows.inputs import with_room
from snnhw.flows.quantising import Cost, LayerFormat, answers, layer_formats, quantising_cost
from snnhw.flows.training_record import spread
from snnhw.importers import neurons
from snnhw.importers.formats import Plan
from snnhw.importers.layers import real_layers
from snnhw.importers.reading import Chain, read_chain
from snnhw.ir.arrays import Samples
from snnhw.model.file import Model
from snnhw.model.floating.backend import FloatBackend
from snnhw.spec.dynamics import RESETS, SCORES
from snnhw.spec.errors import InputError
from snnhw.spec.input import MAX_CLASSES
from snnhw.spec.kinds import InputKind

RANGE_SAMPLES, WIDTH_SAMPLES = 32, 300  # Of the training split.
LEAST_AGREEMENT = 0.99  # With the float model, for a width to do.
FEW_WEIGHTS = 2**14  # Up to here, 16 bits cost little memory.


@dataclass(frozen=True)
class Imported:
    model: Model  # It keeps the graph's floats, and each back end rounds them as it must.
    dt: float | None  # None if no neuron depends on it.
    reset: str | None  # None if no neuron fires.
    nodes: tuple[str, ...]  # The name of each layer's neurons in the graph.
    layers: list[LayerFormat]
    dataset: Dataset | None = None
    cost: Cost | None = None  # On the test split.


def import_nir(
    graph: Any,
    data: Data | None = None,
    *,
    dt: float | None = None,
    reset: str | None = None,
    bits: int | None = None,
    input: str | None = None,
    steps: int | None = None,
    frame: int | None = None,
    readout: str | None = None,
) -> Imported:
    """Make a model of a NIR graph, or of its file.

    `dt` is the time step in seconds and `reset` the reset rule, unless the graph's metadata has
    them. `input` is the coding, `steps` the steps of an image, and `frame` the microseconds of a
    step of events. With `data`, the formats are chosen on its training split, and scored on its
    test split.
    """
    if bits is not None and bits not in range(4, 17):
        raise InputError(f"--bits must be from 4 to 16, not {bits}")
    if readout not in (None, *SCORES):
        raise InputError(f"--readout must be one of {', '.join(SCORES)}, not {readout}")
    name = graph if isinstance(graph, str | Path) else "the graph"
    with naming(name):
        chain = read_chain(graph)
        dt, reset = _settings(chain, dt, reset)
    front = choose_front(chain.shape, data, input, steps, frame)
    with naming(name):
        layers = list(real_layers(chain, front.maps, dt or 1))
        if (classes := len(layers[-1].weights)) > MAX_CLASSES:
            raise layers[-1].node.error(f"has {classes:,} outputs, and the limit is {MAX_CLASSES}")
        source = replace(front.source, classes=classes)
        plan = Plan(source, front.encoder, layers, reset or "zero", readout)
        weights = [layer.weights.size for layer in layers]
        usual = bits or (16 if sum(weights) <= FEW_WEIGHTS else 8)
        model = Model(*plan.build([usual] * len(layers)))
    nodes = tuple(layer.node.name for layer in layers)
    if data is None:
        return Imported(model, dt, reset, nodes, layer_formats(model))

    with progress.status("reading the data"):
        dataset = front_data(front._replace(source=source), data)
    if len(dataset.classes) > classes:
        raise InputError(
            f"the data has {len(dataset.classes)} classes, and the graph only {classes}"
        )
    dataset = with_room(dataset, model.network)
    with progress.status("calibrating"):
        model = _calibrated(plan, model, dataset, _widths(weights, usual, only=bool(bits)))
    preparation = None if dataset.kind == InputKind.SPIKES else dataset.preparation
    model = replace(model, classes=dataset.classes, preparation=preparation)
    cost = quantising_cost(model, dataset.test)
    return Imported(model, dt, reset, nodes, layer_formats(model), dataset, cost)


def _settings(chain: Chain, dt: Any, reset: Any) -> tuple[float | None, str | None]:
    """The time step and the reset rule, as far as the neurons need them. Neither is guessed."""
    nodes = [block.neurons for block in chain.blocks]
    for node in nodes:
        neurons.check_time_constants(node)
    dt = chain.stated("dt") if dt is None else dt
    reset = reset or chain.stated("reset") or chain.stated("reset_mechanism")
    if dt is not None and not (isinstance(dt, int | float) and 0 < dt < math.inf):
        raise InputError(f"dt must be a time in seconds, above 0, not {dt}")
    if reset is not None and (reset := str(reset).lower()) not in RESETS:
        raise InputError(f"reset must be one of {', '.join(RESETS)}, not {reset}")
    needs_dt, fires = any(map(neurons.needs_dt, nodes)), any(map(neurons.fires, nodes))
    questions = []
    if needs_dt and dt is None:
        questions.append(f"the time step: give --dt in seconds ({neurons.suggest_dt(nodes)})")
    if fires and reset is None:
        questions.append(
            "the reset rule: give --reset zero (Norse's default), subtract (Sinabs's and "
            "Rockpool's) or subtract-delayed (snnTorch's)"
        )
    if questions:
        raise InputError("NIR doesn't store " + "; nor ".join(questions))
    return dt if needs_dt else None, reset if fires else None


def _widths(weights: Sequence[int], usual: int, only: bool) -> Iterator[list[int]]:
    """Each layer's bits per weight, in the order of trying. The largest layer is widened last."""
    yield [usual] * len(weights)
    for narrow, wide in () if only or usual == 16 else ((8, 12), (12, 16)):
        yield [narrow if count == max(weights) else wide for count in weights]
        yield [wide] * len(weights)


def _calibrated(plan: Plan, model: Model, dataset: Dataset, widths: Iterator[list[int]]) -> Model:
    """With room for the potentials that occur, and the first widths that keep the answers."""
    peaks = _peaks(model, spread(dataset.train, RANGE_SAMPLES).images)
    samples = spread(dataset.train, WIDTH_SAMPLES).images
    *narrower, widest = (Model(*plan.build(bits, peaks)) for bits in widths)
    wanted = answers(model, "float", samples)[0] if narrower else None
    for candidate in narrower:
        if np.mean(answers(candidate, "golden", samples)[0] == wanted) >= LEAST_AGREEMENT:
            return candidate
    return widest


def _peaks(model: Model, samples: Samples) -> list[float]:
    """The largest magnitude of a potential in each layer, in floats."""
    backend = FloatBackend(model.graph)
    backend.load(model.state)
    traces = (backend.trace(samples[n : n + 1], None) for n in range(len(samples)))
    peaks = [[np.abs(layer.potentials[:, 2:]).max() for layer in trace.layers] for trace in traces]
    return np.max(peaks, axis=0).tolist()
