"""`trace`: one sample's spikes and potentials as named arrays, and what they cost."""

import io
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from snnhw.flows.backends import SOFTWARE, check_backend, open_backend
from snnhw.flows.measures import Measures, measure, step_inputs
from snnhw.flows.prediction import Label, prepare_images
from snnhw.ir.arrays import Samples
from snnhw.ir.inputs import from_planes
from snnhw.ir.layer import LayerNode
from snnhw.ir.trace import LayerTrace, Trace
from snnhw.model.file import Model, load_model
from snnhw.model.step_trains import StepTrains
from snnhw.report.activity import activity_plot
from snnhw.sim.backend import RtlBackend
from snnhw.spec.classes import own_labels
from snnhw.spec.convolution import Grid
from snnhw.spec.errors import CheckError, InputError
from snnhw.spec.files import about_to_write, write_all

MAX_VALUES = 2**25  # Steps times inputs and neurons.


@dataclass(frozen=True)
class Recording:
    """`arrays` has `input`, `layer0.spikes`, `layer0.potentials` and so on: (steps, neurons).

    Potentials are in the description's units and not yet reset. They are NaN where a layer didn't
    run, as after its deciding spike. Maps are listed one after the other, each in raster order.
    """

    arrays: dict[str, np.ndarray]
    label: Label
    measures: Measures
    saturations: list[int]  # In each layer with dynamics.
    file: Path | None = None
    plot: Path | None = None

    def __getitem__(self, name: str) -> np.ndarray:
        return self.arrays[name]

    @property
    def steps(self) -> int:
        return len(self.arrays["input"])


def trace(
    model: Model | str | Path,
    sample: Any,
    *,
    backend: str = "golden",
    out: str | Path | None = None,
) -> Recording:
    """Classify one sample, given as `classify` takes each, and record all that the layers do.

    Of a recording with several windows it takes the first. With `out`, the arrays are written to
    that .npz file, and a plot beside it.
    """
    if check_backend(backend, None) == "board":
        raise InputError("a board shows only its results; use the back end rtl, golden or float")
    if out is not None and Path(out).suffix.lower() != ".npz":
        raise InputError(f"--out must be an .npz file, not {out}")
    files = [] if out is None else [Path(out), Path(out).with_suffix(".png")]
    with about_to_write(*files):
        model = model if isinstance(model, Model) else load_model(model)
        prepared = prepare_images(model, [sample])[:1]
    done = trace_prepared(model, prepared, backend.lower())
    if not files:
        return done
    np.savez_compressed(archive := io.BytesIO(), allow_pickle=False, **done.arrays)
    write_all({files[0]: archive.getvalue(), files[1]: activity_plot(done.arrays)})
    return replace(done, file=files[0], plot=files[1])


def trace_prepared(model: Model, sample: Samples, backend: str) -> Recording:
    """`sample` is a batch of one, as the chip takes it."""
    graph = model.graph
    graph.check_samples(sample)
    software = SOFTWARE.get(backend, SOFTWARE["golden"])(graph)
    software.load(model.state)
    coded = software.encode(sample)
    steps = coded.steps().item() if isinstance(coded, StepTrains) else graph.encoder.output.steps
    neurons = sum(layer.population * layer.positions for layer in graph.layers)
    if (values := steps * (graph.encoder.output.sources + neurons)) > MAX_VALUES:
        raise InputError(
            f"a trace of {steps:,} steps has {values:,} values, and the limit is {MAX_VALUES:,}; "
            "use a shorter sample"
        )
    counters = [name for name in graph.registers if name.endswith(".saturations")]
    software.load({name: np.zeros((1, 1), np.int32) for name in counters})
    measures = measure(software, sample)
    saturations = [software.state[name].item() for name in counters]
    traced = _simulated(model, sample) if backend == "rtl" else software.trace(sample, None)

    train = graph.encoder.output
    if isinstance(coded, StepTrains):
        inputs = step_inputs(train, coded)
    else:
        inputs = _counts(traced.input_spikes, steps, train.sources)
    arrays = {"input": inputs[:, from_planes(train.layout)]}
    for layer, recorded in zip(graph.layers, traced.layers, strict=True):
        for name, table in _layer_arrays(layer, recorded, steps, backend != "float").items():
            arrays[f"{layer.name}.{name}"] = table
    label = own_labels(model.classes)[traced.decisions.label.item()]
    return Recording(arrays, label, measures, saturations)


def _simulated(model: Model, sample: Samples) -> Trace:
    with open_backend("rtl", model) as rtl:
        assert isinstance(rtl, RtlBackend)
        traced = rtl.trace(sample, None).trace
    if not len(traced.decisions.label):
        raise CheckError("the simulated core gave no result; `snnhw verify` shows where it errs")
    return traced


def _layer_arrays(
    layer: LayerNode, recorded: LayerTrace, steps: int, in_integers: bool
) -> dict[str, np.ndarray]:
    """A convolution without dynamics runs patch after patch, and here they stand side by side."""
    neurons, dynamics = layer.population * layer.positions, layer.neurons.dynamics
    order = from_planes(Grid(1, neurons // layer.size, layer.size))

    def by_step(table: np.ndarray) -> np.ndarray:
        return table.reshape(layer.positions, steps, -1).swapaxes(0, 1).reshape(steps, -1)[:, order]

    runs = layer.positions * steps
    arrays = {"spikes": by_step(_counts(recorded.spikes, runs, layer.population).astype(np.uint8))}
    if recorded.potentials.shape[1] == 2 + layer.population:  # Some show only the winner's.
        scale = (dynamics or layer.weights).scale if in_integers else 1
        potentials = np.full((runs, layer.population), np.nan)
        potentials[recorded.potentials[:, 1].astype(int)] = recorded.potentials[:, 2:] / scale
        arrays["potentials"] = by_step(potentials)
    return arrays


def _counts(rows: np.ndarray, steps: int, sources: int) -> np.ndarray:
    """From rows of (sample, step, source)."""
    places = rows[:, 1].astype(int) * sources + rows[:, 2]
    return np.bincount(places, minlength=steps * sources).reshape(steps, sources)
