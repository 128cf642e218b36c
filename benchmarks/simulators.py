"""How fast each simulator runs the core of `edge`, while it learns and is traced."""

import time

import snnhw
from benchmarks.part import Figures
from benchmarks.subject import Subject
from benchmarks.variants import varied
from snnhw.flows.inputs import untrained
from snnhw.fpga.boards import find_board
from snnhw.fpga.fit import choose_mapping
from snnhw.fpga.netlist import Wired
from snnhw.hdl.core import Core
from snnhw.ir.graph import lower
from snnhw.sim.backend import RtlBackend
from snnhw.sim.simulators import find_simulator


def speed(subject: Subject, name: str, neurons: int, images: int) -> Figures:
    data = snnhw.load_data("sample")
    network = varied(snnhw.load_network("edge"), {"layers.0.neurons": neurons}).for_data(data.shape)
    split = data.train[: subject.images(images, len(data.train))]
    core = Core(lower(network), choose_mapping(lower(network), find_board("icebreaker")))
    yield "neurons", neurons

    started = time.perf_counter()
    with find_simulator(name).open(Wired(core)) as bench:
        yield "to build, s", time.perf_counter() - started
        rtl, started = RtlBackend(core, bench), time.perf_counter()
        rtl.load(untrained(network).state)
        yield "to load the weights, s", time.perf_counter() - started
        started = time.perf_counter()
        timed = rtl.trace(split.images, split.labels)
        seconds = time.perf_counter() - started
    yield "cycles/s", (timed.end_cycle - timed.start_cycle) / seconds
    yield "images/s", len(split) / seconds
