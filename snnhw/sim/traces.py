"""What a core's trace ports showed, as the tables that the golden model gives."""

import numpy as np

from snnhw.hdl.conv.binary.convolution import BinaryConvolution
from snnhw.hdl.core import Core
from snnhw.hdl.layer import Layer
from snnhw.hdl.stepped.layer import SteppedLayer
from snnhw.ir.arrays import Integers
from snnhw.ir.backend import Decisions
from snnhw.ir.graph import Graph
from snnhw.ir.trace import LayerTrace, Trace
from snnhw.sim.bench import Capture
from snnhw.spec.convolution import Grid


def decode_trace(core: Core, captured: Capture) -> Trace:
    return Trace(
        _decode_inputs(core.graph, captured.payloads["trace_input"]),
        [_decode_layer(layer, captured) for layer in core.layers],
        Decisions(*captured.payloads["result"].T),
        decode_responses(captured),
    )


def decode_responses(captured: Capture) -> Integers:
    if "trace_response" not in captured.payloads:
        return np.empty((0, 3), int)
    values, last = captured.payloads["trace_response"].T
    sample = np.cumsum(last) - last
    position = np.arange(len(values)) - np.searchsorted(sample, sample)
    return np.column_stack([sample, position, values])


def _decode_inputs(graph: Graph, payloads: Integers) -> Integers:
    if graph.stepped:
        return _decode_step_inputs(graph.encoder.output.layout, payloads)
    if graph.layers[0].convolution:  # It takes them unsorted.
        source, step, fires, last = payloads.T
        sample = np.cumsum(last) - last
        order = np.lexsort((-source, step, sample))
        return np.column_stack([sample, step, source])[order[fires[order] == 1]]
    source, spike, ends_step = payloads.T
    sample, step = np.divmod(np.cumsum(ends_step) - ends_step, graph.layers[0].steps)
    rows = np.column_stack([sample, step, source])[spike == 1]
    # Counted spikes come in any order, and the golden model lists them from the lowest source.
    return rows[np.lexsort(rows.T[::-1])] if graph.encoder.output.counted else rows


def _decode_matches(layer: BinaryConvolution, captured: Capture) -> LayerTrace:
    cycles, payloads, trace = captured.cycles, captured.payloads, f"trace{layer.node.number}_"

    def by_patch(port: str) -> Integers:
        row, column, value, *_ = payloads[trace + port].T
        image = np.searchsorted(cycles[trace + "done"], cycles[trace + port])
        return np.column_stack([image, row * layer.grid.columns + column, value])

    potentials, spikes = by_patch("potentials"), by_patch("spike")
    potentials[:, 2] *= layer.node.weights.read_step
    teacher = np.searchsorted(cycles[trace + "spike"], cycles[trace + "weight"]) - 1
    writes = np.column_stack([spikes[teacher, :2], payloads[trace + "weight"]])
    return LayerTrace(potentials, spikes, writes, patch_steps=1)


def _decode_layer(layer: Layer | BinaryConvolution | SteppedLayer, captured: Capture) -> LayerTrace:
    if isinstance(layer, SteppedLayer):
        return _decode_steps(layer, captured)
    if isinstance(layer, BinaryConvolution):
        return _decode_matches(layer, captured)
    node, trace = layer.node, f"trace{layer.node.number}_"
    per_step = layer.datapath.words(node.size)

    def run_of(port: str) -> Integers:
        return np.searchsorted(captured.cycles[trace + "done"], captured.cycles[trace + port])

    words = captured.payloads[trace + "potentials"]
    steps = len(words) // per_step
    run = run_of("potentials")[::per_step][:steps]
    values = words[: steps * per_step].reshape(steps, per_step * words.shape[1])
    step = np.arange(steps) - np.searchsorted(run, run)
    potentials = np.column_stack([run, step, values[:, : node.size]])

    spikes = np.column_stack([run_of("spike"), captured.payloads[trace + "spike"]])
    decoded = LayerTrace(potentials, spikes, _decode_writes(trace, captured))
    if not node.convolution:
        return decoded
    patches = np.arange(len(captured.cycles[trace + "done"]) + 1)
    return decoded.of_patches(np.column_stack(np.divmod(patches, node.positions)), node.steps)


def _decode_writes(trace: str, captured: Capture) -> Integers:
    cycles = captured.cycles[trace + "weight"]
    run = np.searchsorted(captured.cycles[trace + "done"], cycles)
    step = np.append(captured.payloads[trace + "done"], 0)[run]
    writes = np.column_stack([run, step, captured.payloads[trace + "weight"]])
    # A write of the host's may still be on its way as the first sample comes in.
    return writes[cycles > captured.cycles["trace_input"][:1].sum()]


def _decode_step_inputs(grid: Grid, payloads: Integers) -> Integers:
    row, column, channel, value, ends_step, ends_sample = payloads.T
    sample, steps = np.cumsum(ends_sample) - ends_sample, np.cumsum(ends_step) - ends_step
    step = steps - steps[np.searchsorted(sample, sample)]
    source = (row * grid.width + column) * grid.channels + channel
    return np.column_stack([sample, step, source])[value != 0]


def _decode_steps(layer: SteppedLayer, captured: Capture) -> LayerTrace:
    trace, neurons, groups = f"trace{layer.node.number}_", layer.node.population, layer.update.slots
    ends = captured.cycles[trace + "potentials"][groups - 1 :: groups]
    sample = np.searchsorted(captured.cycles[trace + "done"], ends)
    steps = np.column_stack([sample, np.arange(len(sample)) - np.searchsorted(sample, sample)])
    potentials, fired = (
        captured.payloads[trace + port][: len(steps) * groups] for port in ("potentials", "spike")
    )
    step, neuron = np.divmod(np.flatnonzero(fired >> np.arange(layer.datapath.units) & 1), neurons)
    return LayerTrace(
        np.column_stack([steps, potentials.reshape(-1, neurons)]),
        np.column_stack([steps[step], neuron]),
        _decode_writes(trace, captured),
    )
