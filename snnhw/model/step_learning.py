"""A last layer with dynamics that learns. Its rule sees each input's spikes as a count."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from snnhw.ir.arrays import Integers
from snnhw.model.counts import SpikeCounts, sparse_counts
from snnhw.model.jit import compiled_with, for_rule
from snnhw.model.plasticity import NO_LABEL, Episode, Rule
from snnhw.model.record import Record
from snnhw.model.step_trains import StepTrains
from snnhw.model.stepped import SteppedRun


def learn_stepped(
    run: Callable[[StepTrains], SteppedRun],
    rule: Rule,
    trains: StepTrains,
    labels: Integers,
    tracing: bool,
) -> SteppedRun:
    """`run` takes the layer through some samples. Here it gets one at a time, as weights change."""
    runs, outcomes, writes = [], np.zeros(len(labels), np.int32), []
    for sample, label in enumerate(labels):
        runs.append(one := run(train := trains.select(np.array([sample]))))
        one.record.potentials[:, 0] = sample
        counts = sparse_counts(np.bincount(train.sources, minlength=1).astype(np.int32)[None])
        if label != NO_LABEL:
            levels = one.record.levels[0]
            outcomes[sample], rows = for_rule(_learn, rule)(rule, label, counts, levels, tracing)
            rows[:, 0] = sample
            writes.append(rows)
    spikes, *columns = zip(*(one.record for one in runs), strict=True)
    fired: Any = StepTrains.join(spikes)
    record = Record(fired, *map(np.concatenate, columns))._replace(outcome=outcomes)
    return replace(
        runs[0],
        inputs=trains,
        labels=labels,
        thresholds=record.crossings,
        record=record,
        traced=len(record.potentials),
        writes=np.concatenate(writes),
    )


@compiled_with("competition.py", "lfsr.py", "plasticity.py", "*/synapses.py", "*/rules/*.py")
def _learn(
    rule: Rule, label: int, counts: SpikeCounts, levels: np.ndarray, tracing: bool
) -> tuple[int, np.ndarray]:
    writes, unused = [(0, 0, 0, 0) for _ in range(0)], counts
    outcome = rule.learn(Episode(0, label, 0, counts, unused, levels, tracing, writes))  # pyright: ignore[reportArgumentType]
    return outcome.value, np.array(writes) if writes else np.empty((0, 4), np.int64)
