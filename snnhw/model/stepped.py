"""A layer with dynamics over a batch: from its node and its registers to what it did."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any, Protocol

import numpy as np

from snnhw.ir.arrays import Integers, State
from snnhw.ir.connection import Axis, Connection
from snnhw.ir.dynamics import Score
from snnhw.ir.layer import LayerNode
from snnhw.ir.numbers import WORD_MAX
from snnhw.ir.readout import STEP_MAX
from snnhw.ir.workload import Activity
from snnhw.model.plasticity import NO_LABEL
from snnhw.model.record import LayerRun, Record
from snnhw.model.step_loop import NO_SCORE, Cells, StateArithmetic, Synapses, run_steps
from snnhw.model.step_trains import StepTrains


class StepArithmetic(StateArithmetic, Protocol):
    """A model's number system for one layer."""

    def state_type(self, layer: LayerNode) -> type:
        """It holds every sum on the way to a potential."""
        ...

    def parameter(self, layer: LayerNode, name: str, registers: State) -> np.ndarray:
        """A parameter's register or constant, in the unit in which the loop uses it."""
        ...

    def levels(self, layer: LayerNode, scores: np.ndarray) -> np.ndarray:
        """Scores in the unit of the layer's weights, which is how the readout takes them."""
        ...


@dataclass(frozen=True)
class SteppedRun(LayerRun):
    layer: LayerNode

    def activity(self) -> Activity:
        trains, fired = self.inputs, self.record.spikes
        assert isinstance(trains, StepTrains)
        connection, samples = self.layer.stepping.connection, np.arange(len(self.labels))
        reached = np.diff(fan_out(connection, self.layer.size)[0])[trains.sources]
        sweeps = np.ones(len(reached), int)
        if trains.values is not None:  # Their digits in the non-adjacent form.
            values = np.abs(trains.values.astype(int))
            sweeps = np.bitwise_count(3 * values ^ values).astype(int)
        return Activity(
            sample=samples,
            inputs=trains.totals(sweeps)[:, None],
            outputs=fired.per_step(),
            active=trains.totals(sweeps * reached),
            steps=self.record.steps,
            crossings=self.record.crossings,
            learning=self.labels != NO_LABEL,
            outcome=self.record.outcome,
        )


def run_stepped(
    layer: LayerNode,
    arithmetic: StepArithmetic,
    registers: State,
    trains: StepTrains,
    tracing: bool,
) -> SteppedRun:
    connection, dynamics = layer.stepping
    steps, count, kind = trains.steps(), layer.population, arithmetic.state_type(layer)
    wide = np.promote_types(kind, np.int64)
    scores = np.zeros((len(steps) * (dynamics.score is not None), count), wide)
    traced = np.empty((steps.sum() * tracing, 2 + count), wide)
    if tracing:
        traced[:, :2] = trains.step_numbers()
    synapses = Synapses(
        np.ascontiguousarray(registers["weights"].T),
        *fan_out(connection, layer.size),
        recurrent=connection.recurrent,
        unit=2**layer.input.fraction_bits,
        held=layer.input.held,
    )
    cells = _cells(layer, arithmetic, registers)
    spikes, starts, saturations = run_steps(
        synapses, cells, arithmetic, trains, trains.values, scores, traced
    )
    counter = registers["saturations"]
    counter[:] = min(counter.item() + saturations, WORD_MAX)

    nothing = np.zeros(len(steps), np.int32)
    fired: Any = StepTrains(
        spikes, None, starts, trains.first_steps
    )  # In the place of SpikeTrains.
    record = Record(
        spikes=fired,
        steps=steps,
        crossings=nothing,
        outcome=nothing,
        deciding_step=np.minimum(steps - 1, STEP_MAX),
        levels=arithmetic.levels(layer, scores),
        potentials=traced,
    )
    no_writes, labels = np.empty((0, 4), int), nothing + NO_LABEL
    return SteppedRun(trains, labels, nothing, record, len(traced), no_writes, None, layer)


def _cells(layer: LayerNode, arithmetic: StepArithmetic, registers: State) -> Cells:
    connection, dynamics = layer.stepping
    own, kind = dynamics.per_neuron, arithmetic.state_type(layer)

    def for_all(name: str, present: bool) -> np.ndarray:
        if not present:
            return np.empty(0, kind)
        by_feature = arithmetic.parameter(layer, name, registers)
        return np.full((connection.positions, layer.size), by_feature, kind).ravel()

    return Cells(
        size=layer.population,
        bias=for_all("bias", True),
        drift=for_all("drift", "drift" in own),
        decay=for_all("decay", "decay" in own or dynamics.decay.exact != 1),
        current_decay=for_all("current_decay", dynamics.current_decay is not None),
        threshold=for_all("threshold", dynamics.fires),
        reset=for_all("reset", not dynamics.subtracts),
        delays_reset=dynamics.delays_reset,
        score=1 + list(Score).index(dynamics.score) if dynamics.score else NO_SCORE,
    )


@lru_cache(maxsize=64)
def fan_out(connection: Connection, features: int) -> tuple[Integers, Integers]:
    """The tables `first_targets` and `targets` of `Synapses`."""
    rows, columns, channels = connection.rows, connection.columns, connection.channels
    targets = []
    for above, beside in product(_meetings(rows), _meetings(columns)):
        position, tap = np.moveaxis(
            above[:, None] * (columns.positions, columns.kernel) + beside, -1, 0
        )
        weights = tap.ravel() * channels + np.arange(channels)[:, None]
        targets.append(np.stack(np.broadcast_arrays(position.ravel() * features, weights), -1))
    counts = np.repeat([pixel.shape[1] for pixel in targets], channels)
    listed = np.concatenate([pixel.reshape(-1, 2) for pixel in targets])
    return np.concatenate([[0], counts.cumsum()]), listed.astype(np.int32)


def _meetings(axis: Axis) -> list[Integers]:
    """For each source along an axis, a row of (position, tap) wherever the kernel lies over it."""
    taps = np.arange(axis.kernel)
    pools = np.arange(axis.positions)[:, None] * axis.stride - axis.padding + taps
    pools[pools >= axis.pools] = -1
    return [np.argwhere(pools == source // axis.pool) for source in range(axis.size)]
