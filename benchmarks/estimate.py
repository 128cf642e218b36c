"""The estimate against synthesis and simulation, on designs that it was not fitted to."""

import hashlib
import json
import random
import tempfile
import time
from collections.abc import Iterator
from importlib import metadata
from itertools import cycle
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import hypothesis
import numpy as np
from PIL import Image

import snnhw
from benchmarks.part import Figures
from benchmarks.subject import Subject
from snnhw.data.dataset import Split
from snnhw.data.images.scenes import load_scenes
from snnhw.flows.estimation import IMAGES, estimate_cycles, estimate_size
from snnhw.flows.hardware import board_design
from snnhw.flows.inputs import untrained
from snnhw.flows.lockstep import Lockstep
from snnhw.flows.retina_lockstep import RetinaLockstep
from snnhw.fpga import synthesis
from snnhw.fpga.boards import BOARDS, Board
from snnhw.fpga.fit import choose_mapping
from snnhw.fpga.tools import cache_folder, run_tool
from snnhw.ir.graph import lower
from snnhw.sim.simulators import SIMULATORS
from snnhw.spec.files import write_atomically
from snnhw.spec.layer import Layer
from snnhw.spec.network import Network, Shape
from snnhw.spec.schema import from_table, to_table
from tests import strategies, support

HELD_OUT = 100  # The seed. No design that it draws was used to fit a constant.
DIGITS = 100
BOARDS_IN_TURN = (BOARDS["icebreaker"], BOARDS["ulx3s-85f"])
VARIED = "edge conv edge unsupervised edge paper rank-order retina-64 edge"
ANY_NETWORK = (
    strategies.networks() | strategies.layered_networks() | strategies.convolutional_networks()
)
KERNELS = ([[1]], [[0, -1, 0], [-1, 5, -1], [0, -1, 0]], [[-1, -2, 1], [-3, 12, 2], [0, -5, -1]])


class Design(NamedTuple):
    name: str
    network: Network
    board: Board
    lanes: int

    def __str__(self) -> str:
        return f"{self.name}, {self.board.chip.family}, lanes = {self.lanes}"


def variant(preset: str, board: Board, draw: random.Random) -> Design:
    """A preset with what a sweep would vary drawn at random."""
    table: Any = to_table(snnhw.load_network(preset))
    if not table["layers"]:
        table["input"] = {side: draw.randint(16, 128) for side in ("height", "width")}
        table["encoder"]["scales"] = draw.randint(2, 8)
        return Design(preset, from_table([Network], table), board, draw.choice((1, 2, 4)))
    side, classes = draw.choice((14, 20, 28, 28, 32)), draw.choice((2, 4, 10, 10))
    table["input"] = {"height": side, "width": side, "classes": classes}
    encoder, first = table["encoder"], table["layers"][0]
    if encoder.get("coding") != "periodic" and "read_bits" not in first:
        encoder |= {"steps": draw.choice((2, 4, 8, 12, 16)), "spread": None}
    if "kernel" in encoder:
        encoder["kernel"] = draw.choice((encoder["kernel"], *KERNELS))
    for layer in table["layers"]:
        layer["neurons"] = max(round(layer["neurons"] * draw.uniform(0.2, 1.5)), classes)
        layer["weight_bits"] = draw.randint(4, 12)
    table["encoder"] = {key: value for key, value in encoder.items() if value is not None}
    lanes = draw.randint(1, min(first["neurons"], 8 if board.chip.sprams else 32))
    return Design(preset, from_table([Network], table), board, lanes)


def variants(seed: int, count: int) -> Iterator[Design]:
    """Of each preset and for each chip family in turn. Those that don't fit are drawn again."""
    for number, preset, board in zip(range(count), cycle(VARIED.split()), cycle(BOARDS_IN_TURN)):
        draw = random.Random(f"{seed} {number}")
        while not estimate_size(*(design := variant(preset, board, draw))[1:]).fits:
            pass
        yield design


def oddities(seed: int, count: int) -> Iterator[Design]:
    """Tiny descriptions that mix all options, as the property tests draw them."""
    drawn: list[Network] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=10 * count + 1,
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(ANY_NETWORK)
    def collect(network: Network) -> None:
        drawn.append(network)

    collect()
    for number, network in enumerate(drawn[10::10]):  # Neighbours are much alike.
        lanes = min(1 + number % 3, network.layers[0].neurons)
        yield Design("random", network, BOARDS_IN_TURN[number % 2], lanes)


def size(subject: Subject) -> Figures:
    errors, wrong = {board.chip.family: [] for board in BOARDS_IN_TURN}, 0
    for number, design in enumerate([*variants(HELD_OUT, 18), *oddities(HELD_OUT, 6)]):
        estimate, used = estimate_size(*design[1:]), _packed(design)
        rams = used["block_rams"], used.get("sprams", 0)
        wrong += (estimate.block_rams, estimate.sprams) != rams
        error = round(100 * ((estimate.logic_cells or 0) / used["logic_cells"] - 1), 1)
        errors[design.board.chip.family].append(error)
        yield f"{number}: {design}: {used['logic_cells']:,} cells, off by %", error
    yield "designs with a wrong count of RAMs", wrong
    for family, its_errors in errors.items():
        yield from _summary(family, its_errors)


def cycles(subject: Subject) -> Figures:
    errors = {"variants": [], "random": []}
    runs = [
        (design, "variants", run) for design in variants(HELD_OUT, 9) for run in _digit_runs(design)
    ]
    runs += [
        (design, "random", run) for design in oddities(HELD_OUT, 12) for run in _noise_runs(design)
    ]
    for number, (design, family, (model, images, labels)) in enumerate(runs):
        mapping, simulator = (
            choose_mapping(lower(design.network), design.board, design.lanes),
            SIMULATORS["cxxrtl"],
        )
        kind = Lockstep if design.network.layers else RetinaLockstep
        simulated = kind(model, mapping, simulator, images, labels).run().cycles_per_image
        estimate = estimate_cycles(model, design.board, images, labels, design.lanes)
        errors[family].append(error := round(100 * (estimate / simulated - 1), 2))
        doing = "classifying" if labels is None else "learning"
        yield f"{number}: {design}, {doing}: {simulated:,.0f}, off by %", error
    for kind, its_errors in errors.items():
        yield from _summary(kind, its_errors)


def speed(subject: Subject) -> Figures:
    """Processor time, once Numba has compiled the golden model."""
    board, images = BOARDS["icebreaker"], snnhw.load_data("sample").test.images[:IMAGES]
    for preset in ("edge", "unsupervised", "rank-order", "conv", "paper"):
        model = snnhw.train(preset, epochs=1).model
        started = time.process_time()
        estimate_size(model.network, board)
        yield f"{preset}: size, ms", 1000 * (time.process_time() - started)
        estimate_cycles(model, board, images[:2])
        started = time.process_time()
        estimate_cycles(model, board, images)
        yield f"{preset}: cycles of {IMAGES} images, ms", 1000 * (time.process_time() - started)
    too_large = Network(layers=(Layer(neurons=1000),)).for_data(Shape(28, 28, 10))
    started = time.process_time()
    estimate_size(too_large, board)
    yield "too many weights: size, ms", 1000 * (time.process_time() - started)


def _summary(title: str, errors: list[float]) -> Figures:
    yield f"{title}: mean error, %", fmean(map(abs, errors))
    yield f"{title}: worst error, %", max(map(abs, errors))


def _packed(design: Design) -> dict[str, int]:
    """What `synth` would report. Packing settles that, so placement is left out."""
    mapping = choose_mapping(lower(design.network), design.board, design.lanes)
    top, _ = board_design(untrained(design.network), design.board, mapping)
    with tempfile.TemporaryDirectory() as name:
        build = synthesis.Build(top, folder := Path(name))
        tools = [metadata.version(f"yowasp-{tool}") for tool in ("yosys", build.nextpnr[0])]
        sources = [(folder / f"{synthesis.NAME}.{end}").read_text() for end in ("il", "ys")]
        key = hashlib.sha256(repr([tools, sources]).encode()).hexdigest()[:32]
        if not (report := cache_folder() / "packed" / f"{key}.json").exists():
            build.synthesise()
            tool, *options, _, _ = build.nextpnr  # The last two name the placed design's file.
            run_tool(tool, [*options, "--pack-only"], folder)
            write_atomically(report, (folder / "report.json").read_text())
    counts = json.loads(report.read_text())["utilization"]
    cells = synthesis.FAMILIES[design.board.chip.family].resources
    return {kind: counts[cell]["used"] for kind, cell in cells.items() if cell in counts}


def _digit_runs(design: Design) -> Iterator[tuple[Any, Any, Any]]:
    """Learning from scratch and classifying after an epoch, on the sample scaled to the design."""
    network, (height, width, classes) = design.network, design.network.shape
    if not network.layers:
        yield untrained(network), load_scenes("sample", height, width, 4, 4), None
        return
    sample = snnhw.load_data("sample").train
    scaled = np.stack([Image.fromarray(image).resize((width, height)) for image in sample.images])
    digits = Split(scaled, sample.labels % classes)
    shown = digits[:DIGITS]
    yield untrained(network), shown.images, shown.labels
    yield snnhw.train(network, snnhw.Dataset(digits, shown), epochs=1).model, shown.images, None


def _noise_runs(design: Design) -> Iterator[tuple[Any, Any, Any]]:
    images, labels = support.noisy_images(design.network, IMAGES)
    for shown in (labels, None):
        yield support.excitable_model(design.network), images, shown
