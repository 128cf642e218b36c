"""`estimate`: a design's size and speed, with no synthesis and no simulation of the gateware."""

from dataclasses import dataclass

import numpy as np

from snnhw.data.images.scenes import load_scenes
from snnhw.data.sources import Data
from snnhw.flows.fitting import fit
from snnhw.flows.inputs import Net, first_images, net_and_data, open_net, untrained
from snnhw.flows.tracing import stage_shares
from snnhw.fpga.boards import Board, find_board
from snnhw.fpga.fit import COMFORTABLE_SHARE, advice, choose_mapping, shortage, weight_shortage
from snnhw.fpga.resources import needs, weight_needs
from snnhw.hdl.core import Core
from snnhw.hdl.retina.core import RetinaCore
from snnhw.ir.arrays import Images, Labels, Samples
from snnhw.ir.graph import lower
from snnhw.ir.mapping import Lanes, Mapping
from snnhw.ir.schedule import shuffles
from snnhw.model.file import Model
from snnhw.model.golden.backend import GoldenBackend
from snnhw.model.golden.encoders import golden_retina
from snnhw.spec.errors import InputError
from snnhw.spec.network import Network

IMAGES, SCENES = 300, 2  # From each split, and for a retina without layers.


@dataclass(frozen=True)
class Size:
    """If the weights alone are too much for the chip, only their memories are counted."""

    lanes: int
    weight_bits: int  # Of all weights together.
    block_rams: int
    sprams: int
    logic_cells: int | None  # None if the weights alone are too much.
    shortage: str | None  # Why it can't fit.

    @property
    def fits(self) -> bool:
        return self.shortage is None


@dataclass(frozen=True)
class Speed:
    cycles_per_image: float
    images_per_second: float  # At the board's clock, without the serial link.
    images: int  # That it is the mean of.


@dataclass(frozen=True)
class Estimate:
    """A design that doesn't fit has no speeds."""

    board: Board
    size: Size
    learning: Speed | None = None  # None if nothing learns.
    classifying: Speed | None = None  # For a retina without layers, encoding.
    advice: str | None = None  # What would make it fit.
    noun: str = "image"  # What the speeds count.

    @property
    def is_tight(self) -> bool:
        """The logic is so near the chip's limit that only `synth` can tell."""
        return (self.size.logic_cells or 0) > COMFORTABLE_SHARE * self.board.chip.logic_cells


def estimate_size(network: Network, board: Board, lanes: Lanes | None = None) -> Size:
    """What `synth` would report. It needs the network's shape, and no data or training."""
    graph, chip = lower(network), board.chip
    mapping = choose_mapping(graph, board, lanes)
    bits = sum(layer.memory_bits for layer in graph.layers)
    if problem := weight_shortage(graph, mapping, chip):
        return Size(mapping.lanes, bits, *weight_needs(graph, mapping, chip), None, problem)
    return Size(mapping.lanes, bits, *needs(graph, mapping, chip), shortage(graph, mapping, chip))


def estimate_cycles(
    model: Model,
    board: Board,
    images: Samples,
    labels: Labels | None = None,
    lanes: Lanes | None = None,
) -> float:
    """About what `verify` would report as cycles per image. With `labels`, the model learns."""
    return mapped_cycles(model, choose_mapping(model.graph, board, lanes), images, labels)


def mapped_cycles(model: Model, mapping: Mapping, images: Samples, labels: Labels | None) -> float:
    """The golden model counts the activity, and the core's blocks say what that costs."""
    graph = model.graph
    graph.check_samples(images, labels)
    if not len(images):
        raise InputError("there are no images to estimate the cycles from")
    if not graph.layers:
        spikes = [len(cells) for cells in golden_retina(graph.lone_retina).rank(images)]
        return RetinaCore(graph, mapping).cycles(np.array(spikes))
    core, golden, total = Core(graph, mapping), GoldenBackend(graph), 0.0
    golden.load(model.state)
    for registers, share in stage_shares(graph, len(images), labels is not None):
        golden.load(registers)
        workloads = golden.workloads(images[share], None if labels is None else labels[share])
        total += sum(core.cycles(workload).sum() for workload in workloads)
    return float(total / len(images))


def estimate(
    net: Net = "edge",
    data: Data = "sample",
    *,
    board: str = "icebreaker",
    lanes: Lanes | None = None,
) -> Estimate:
    """Size, and speed on the first images of each split, which are those that `verify` takes.

    A description learns from scratch, and is trained before it classifies, as in `verify`.
    """
    target, opened = find_board(board), open_net(net)
    network = opened.network if isinstance(opened, Model) else opened
    network, dataset = net_and_data(opened, data) if network.layers else (network, None)
    size = estimate_size(network, target, lanes)
    if not size.fits:
        return Estimate(target, size, advice=advice(network, target, lanes))

    def speed(model: Model, images: Images, labels: Labels | None = None) -> Speed:
        cycles = estimate_cycles(model, target, images, labels, lanes)
        return Speed(cycles, target.clock_mhz * 1e6 / cycles, len(images))

    model = opened if isinstance(opened, Model) else untrained(network, dataset)
    if dataset is None:
        scenes = load_scenes(data, network.shape.height, network.shape.width, None, SCENES)
        return Estimate(target, size, classifying=speed(model, scenes))
    learning = None
    if model.graph.learns:
        first = dataset.train[next(shuffles(model.graph, len(dataset.train)))[:IMAGES]]
        learning = speed(model, first.images, first.labels)
    if model is not opened:
        golden = GoldenBackend(model.graph)
        golden.load(model.state)
        fit(golden, model.graph, dataset.train, "train golden")
        model = Model(network, golden.read_state())
    first = first_images(dataset.test, min(IMAGES, len(dataset.test)))
    return Estimate(target, size, learning, speed(model, first.images), noun=dataset.noun)
