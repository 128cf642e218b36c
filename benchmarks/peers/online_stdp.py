"""Brian2, compiled, and the golden model each teach a layer from scratch."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import brian2 as b2
import numpy as np

from benchmarks.part import Figures
from benchmarks.peers.brian2_networks import SETUPS, simulate, weights_of
from benchmarks.peers.timing import best_rates, run_layer, timed
from benchmarks.subject import Subject
from snnhw.ir.graph import lower
from snnhw.model.floating.backend import FloatBackend
from snnhw.model.golden.backend import GoldenBackend


@contextmanager
def standalone() -> Iterator[None]:
    """Within this, `run` compiles a program, by default with -O3 -ffast-math -march=native."""
    with tempfile.TemporaryDirectory() as folder:
        b2.set_device("cpp_standalone", directory=folder, run=False)
        try:
            yield
        finally:
            b2.device.reinit()
            b2.set_device("runtime")


def run_program() -> float:
    """Brian2's own count of the processor time in its main loop, without loading and saving."""
    b2.device.run(with_output=False)
    return b2.device._last_run_time


def race(subject: Subject, setup: str) -> Figures:
    network, train = SETUPS[setup].network().for_data(subject.data.shape), subject.data.train
    images = train.images[: subject.images(SETUPS[setup].images, len(train))]
    labels = np.zeros(len(images), np.uint8)  # They only say that an image is to be learned.
    floating, golden = FloatBackend(lower(network)), GoldenBackend(lower(network))
    spikes, start = golden.encode(images), floating.read_state()

    def from_scratch(work: Callable[[], object]) -> float:
        golden.load(start)
        return timed(work)()

    with standalone():
        synapses = simulate(setup, floating, spikes)
        runners = {
            "Brian2": run_program,
            "golden": partial(from_scratch, lambda: run_layer(golden, spikes, labels)),
            "golden from pixels": partial(from_scratch, lambda: golden.learn(images, labels)),
            "golden, not learning": timed(lambda: run_layer(golden, spikes)),
        }
        rates, theirs = best_rates(len(images), runners), weights_of(synapses)
    run_layer(floating, spikes, labels)
    learned = floating.read_state()["layer0.weights"]
    yield "images", len(images)
    yield "mean change of a weight", abs(learned - start["layer0.weights"]).mean()
    yield "largest gap to the float model's weights", abs(theirs - learned).max()
    yield from ((f"{name}, images/s", rate) for name, rate in rates.items())
    yield "golden over Brian2", rates["golden"] / rates["Brian2"]
