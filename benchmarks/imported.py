"""Imported networks: the NIR paper's graphs, in `--sensors`, and the example from snnTorch."""

from functools import cache
from pathlib import Path

import numpy as np

import snnhw
from benchmarks.part import BenchmarkError, Figures
from benchmarks.sensors import find_set, scratch_folder
from benchmarks.subject import Subject
from snnhw.flows.estimation import mapped_cycles
from snnhw.flows.importing import Imported
from snnhw.flows.lockstep import Lockstep
from snnhw.fpga.boards import find_board
from snnhw.fpga.fit import choose_mapping
from snnhw.hdl.core import Core
from snnhw.sim.backend import RtlBackend
from snnhw.sim.simulators import find_simulator

BACKENDS = "float", "golden", "rtl"
LIF_SPIKES = {460, 510, 710, 760}
BRAILLE = {"zero": "noDelay_bias_zero", "subtract": "noDelay_noBias_subtract"}


def paper(subject: Subject, name: str) -> Path:
    """A file of the folder nir, which has the paper's folders lif, braille and cnn."""
    if subject.sensors is None:
        raise BenchmarkError("it needs --sensors, a folder that holds nir")
    return find_set(subject.sensors, "nir") / name


def lif(subject: Subject) -> Figures:
    model = snnhw.import_nir(paper(subject, "lif/lif_norse.nir"), dt=1e-4, reset="zero").model
    inputs = np.loadtxt(paper(subject, "lif/lif_norse.csv"), delimiter=",")[:, :1]
    for backend in BACKENDS:
        steps = np.flatnonzero(snnhw.trace(model, inputs, backend=backend)["layer0.spikes"])
        yield f"{backend}: wrong spikes", len(LIF_SPIKES ^ set(steps.tolist()))


def braille_network(subject: Subject, reset: str) -> tuple[snnhw.Model, np.ndarray]:
    graph = paper(subject, f"braille/braille_{BRAILLE[reset]}.nir")
    model = snnhw.import_nir(graph, dt=1e-4, reset=reset, bits=16).model
    return model, np.load(paper(subject, "braille/test_sample0_input.npy"))


def braille(subject: Subject, reset: str) -> Figures:
    """The hidden layer's spikes, against snnTorch's recording of one sample."""
    model, inputs = braille_network(subject, reset)
    recorded = np.load(paper(subject, f"braille/snntorch_activity_{BRAILLE[reset]}.npy"))
    for backend in BACKENDS:
        done = snnhw.trace(model, inputs, backend=backend)
        yield f"{backend}: cells that differ", np.sum(done["layer0.spikes"] != recorded)
    yield "class", int(done.label)
    mapping = choose_mapping(model.graph, find_board("icebreaker"))
    verified = Lockstep(model, mapping, find_simulator("cxxrtl"), np.stack([inputs] * 2)).run()
    yield "mismatches", verified.mismatches
    yield "cycles", verified.cycles_per_image


@cache
def _cnn(graph: Path, sensors: Path) -> Imported:
    return snnhw.import_nir(graph, find_set(sensors, "n-mnist"), reset="subtract")


def cnn_network(subject: Subject) -> Imported:
    return _cnn(paper(subject, "cnn/cnn_sinabs.nir"), subject.sensors)


_trained = {}


def mnist_network(subject: Subject) -> tuple[Imported, object]:
    """The example's network as it is imported, and as snnTorch has it."""
    from examples import snntorch_mnist as example

    if (key := (subject.source, subject.epochs)) not in _trained:
        network = example.train(subject.data.train, *filter(None, [subject.epochs]))
        graph = example.export(network, scratch_folder() / "mnist.nir")
        _trained[key] = snnhw.import_nir(graph, subject.data, **example.SETTINGS), network
    return _trained[key]


def cnn(subject: Subject, board: str) -> Figures:
    yield from _scores_and_speed(subject, cnn_network(subject), board, verified=10)


def mnist(subject: Subject, board: str) -> Figures:
    yield from _scores_and_speed(subject, mnist_network(subject)[0], board, verified=300)


def size(subject: Subject, network: str, board: str) -> Figures:
    """After place and route, with the link."""
    model = {
        "braille": lambda: braille_network(subject, "zero")[0],
        "cnn": lambda: cnn_network(subject).model,
        "mnist": lambda: mnist_network(subject)[0].model,
    }[network]()
    built = snnhw.synth(model, scratch_folder(), board=board)
    yield from {
        "lanes": built.lanes,
        "clock, MHz": built.clock_mhz,
        "Fmax, MHz": built.fmax_mhz,
    }.items()
    yield from ((name, count["used"]) for name, count in built.resources.items())


def _scores_and_speed(subject: Subject, done: Imported, board: str, verified: int) -> Figures:
    assert done.cost and done.dataset
    cost, model, target = done.cost, done.model, find_board(board)
    yield "float accuracy, %", 100 * cost.float_accuracy
    yield "fixed-point accuracy, %", 100 * cost.fixed_accuracy
    yield "loss, points", 100 * (cost.float_accuracy - cost.fixed_accuracy)
    yield "agreement, %", 100 * cost.agreement
    yield "saturations", sum(cost.saturations)

    samples = done.dataset.test.images[: subject.images(verified, len(done.dataset.test))]
    lockstep = Lockstep(
        model, choose_mapping(model.graph, target), find_simulator("cxxrtl"), samples
    )
    result = lockstep.run()
    yield "mismatches", result.mismatches
    yield "lanes", lockstep.mapping.lanes
    yield "samples/s", target.clock_mhz * 1e6 / result.cycles_per_image
    estimate = mapped_cycles(model, lockstep.mapping, samples, None)
    yield "the estimate's error, %", 100 * (estimate / result.cycles_per_image - 1)

    # One at a time, from a sample's first value to its result.
    core = Core(model.graph, lockstep.mapping)
    with lockstep.simulate(core, None) as bench:
        (rtl := RtlBackend(core, bench)).load(model.state)
        ends = [rtl.runner.cycle]
        for number in range(len(samples)):
            rtl.classify(samples[number : number + 1])
            ends.append(rtl.runner.cycle)
    yield "mean latency, microseconds", np.diff(ends).mean() / target.clock_mhz
    yield "longest latency, microseconds", np.diff(ends).max() / target.clock_mhz
