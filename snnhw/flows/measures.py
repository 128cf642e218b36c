"""A network's size and work, as NeuroBench defines them (Yik and others, arXiv 2304.04640)."""

from dataclasses import dataclass, replace

import numpy as np

from snnhw.ir.arrays import Integers, Samples
from snnhw.ir.connection import Axis
from snnhw.ir.graph import Graph
from snnhw.ir.layer import LayerNode
from snnhw.ir.train import Train
from snnhw.model.binary import BinaryRun
from snnhw.model.counts import Spikes
from snnhw.model.patches import cut_patches
from snnhw.model.record import LayerRun
from snnhw.model.software import SoftwareBackend
from snnhw.model.spikes import SpikeTrains
from snnhw.model.step_trains import StepTrains
from snnhw.model.stepped import fan_out


@dataclass(frozen=True)
class Measures:
    """For one sample. An operation is effective if neither its weight nor its input is zero."""

    footprint_bytes: int  # Of the weights, the other parameters and the neurons' state.
    connection_sparsity: float  # The share of the weights that are zero.
    activation_sparsity: float  # The share of the neurons' steps without a spike.
    dense_operations: int  # With the zeros.
    effective_acs: int  # Accumulations, in layers whose inputs are all 0, 1 or -1,
    effective_macs: int  # and multiply-accumulations, in the others.

    @property
    def synaptic_operations(self) -> int:
        return self.effective_acs + self.effective_macs


def measure(backend: SoftwareBackend, sample: Samples) -> Measures:
    """`sample` is a batch of one."""
    graph, operations = backend.graph, np.zeros(3, int)
    spikes = chances = connections = 0
    batch = backend.run(sample, None)
    for layer, run in zip(graph.layers, batch.layers, strict=True):
        weights, activity = backend.state[f"{layer.name}.weights"], run.activity()
        wired = weights >= run.half if isinstance(run, BinaryRun) else weights != 0
        if isinstance(run, BinaryRun):
            assert layer.convolution and isinstance(batch.spikes, SpikeTrains)
            patches, _ = cut_patches(layer.convolution, batch.spikes)
            steps = np.ones(len(patches.starts), int)
            operations += _raced_operations(layer, wired.sum(axis=0), patches, steps)
        elif layer.connection:
            operations += _stepped_operations(layer, wired.sum(axis=0), run)
        else:
            operations += _raced_operations(layer, wired.sum(axis=0), run.inputs, activity.steps)
        if layer.neurons.threshold or (layer.connection and layer.stepping.dynamics.fires):
            spikes += activity.outputs.sum()
            chances += activity.steps.sum() * layer.population
        connections += wired.sum()
    return Measures(
        _footprint(graph),
        float(1 - connections / sum(layer.synapses for layer in graph.layers)),
        float(1 - spikes / max(chances, 1)),
        *operations.tolist(),
    )


def step_inputs(train: Train, trains: StepTrains) -> np.ndarray:
    """What each source sends in each step of one sample, in the network's unit."""
    _, step, source = trains.rows().T
    steps = trains.steps().item()
    sent = np.bincount(step * train.sources + source, trains.values, steps * train.sources)
    inputs = sent.reshape(steps, -1) / 2**train.fraction_bits
    return inputs[:1].repeat(steps, axis=0) if train.held else inputs


def _stepped_operations(layer: LayerNode, wired: np.ndarray, run: LayerRun) -> np.ndarray:
    """`wired` counts the weights of each input that aren't zero. A pool is one input."""
    connection, fired = layer.stepping.connection, run.record.spikes
    assert isinstance(run.inputs, StepTrains)
    rows, columns = connection.rows, connection.columns
    maps = step_inputs(layer.input, run.inputs).reshape(
        -1, rows.size, columns.size, connection.channels
    )
    covered = maps[:, : rows.pools * rows.pool, : columns.pools * columns.pool]
    squares = covered.reshape(len(maps), rows.pools, rows.pool, columns.pools, columns.pool, -1)
    inputs = squares.sum(axis=(2, 4)).reshape(len(maps), -1)

    def of_pools(axis: Axis) -> Axis:
        return axis._replace(size=axis.pools, pool=1)

    pooled = replace(connection, rows=of_pools(rows), columns=of_pools(columns))
    firsts, targets = fan_out(pooled, layer.size)
    reached = np.diff(np.concatenate([[0], wired[targets[:, 1]].cumsum()])[firsts])
    dense = len(inputs) * (len(targets) + connection.recurrent * layer.size) * layer.size
    operations = _by_kind(dense, (inputs != 0).sum(axis=0) @ reached, inputs)
    if connection.recurrent:  # The last step's spikes are not fed back.
        operations[1] += wired[connection.taps + fired.sources[: fired.starts[-2]]].sum()
    return operations


def _raced_operations(
    layer: LayerNode, wired: np.ndarray, inputs: Spikes, steps: Integers
) -> np.ndarray:
    """Only the `steps` that each run took before it stopped count."""
    spikes, times = np.unique(inputs.rows(), axis=0, return_counts=True)
    used = spikes[spikes[:, 1] < steps[spikes[:, 0]]]
    return _by_kind(steps.sum() * layer.synapses, wired[used[:, 2]].sum(), times)


def _by_kind(dense: int, effective: int, inputs: np.ndarray) -> np.ndarray:
    are_spikes = np.isin(inputs, (-1, 0, 1)).all()
    return np.array([dense, effective * are_spikes, effective * (not are_spikes)])


def _footprint(graph: Graph) -> int:
    bits = sum(
        register.rows * register.count * (register.high - register.low).bit_length()
        for register in graph.registers.values()
    )
    for layer in graph.layers:
        if dynamics := layer.neurons.dynamics:
            bits += layer.population * dynamics.bits * (1 + (dynamics.current_decay is not None))
        else:
            bits += layer.size * (layer.potential_limit.bit_length() + 1)
    return -(-bits // 8)
