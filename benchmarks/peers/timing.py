"""Timing that treats both sides alike."""

import time
from collections.abc import Callable, Mapping

import numpy as np

from snnhw.ir.arrays import Labels
from snnhw.model.plasticity import NO_LABEL
from snnhw.model.record import Record
from snnhw.model.software import SoftwareBackend
from snnhw.model.spikes import SpikeTrains

ROUNDS = 5

Runner = Callable[[], float]  # Does the work once, and returns the seconds that count.


def timed(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> Runner:
    def run() -> float:
        started = clock()
        work()
        return clock() - started

    return run


def best_rates(
    images: int, runners: Mapping[str, Runner], rounds: int = ROUNDS
) -> dict[str, float]:
    """Images per second. All take turns, and the first round only compiles and warms up."""
    times = [{name: run() for name, run in runners.items()} for _ in range(1 + rounds)]
    return {name: images / min(seconds[name] for seconds in times[1:]) for name in runners}


def best_rate(images: int, runner: Runner, rounds: int = ROUNDS) -> float:
    return best_rates(images, {"alone": runner}, rounds)["alone"]


def run_layer(model: SoftwareBackend, spikes: SpikeTrains, labels: Labels | None = None) -> Record:
    """The first layer alone. It learns if there are labels."""
    images = len(spikes.starts)
    shown = np.full(images, NO_LABEL, np.int32) if labels is None else labels.astype(np.int32)
    return model.run_layer(model.graph.layers[0], spikes, shown).record
