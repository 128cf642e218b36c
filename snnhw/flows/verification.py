"""`verify`: choosing the model, the images and the mapping for a lockstep run."""

from dataclasses import replace
from pathlib import Path

from snnhw.data.dataset import Split
from snnhw.data.images.scenes import load_scenes
from snnhw.data.sources import Data
from snnhw.flows import progress
from snnhw.flows.coverage import Search, Segment, first_samples, learning_paths
from snnhw.flows.inputs import Net, first_images, net_and_data, open_net, untrained
from snnhw.flows.lockstep import Lockstep, Verification
from snnhw.flows.retina_lockstep import RetinaLockstep
from snnhw.flows.training import train
from snnhw.fpga.boards import find_board
from snnhw.fpga.fit import choose_mapping
from snnhw.ir.graph import lower
from snnhw.ir.limits import check_gateware_size
from snnhw.ir.mapping import Lanes
from snnhw.ir.schedule import shuffles
from snnhw.model.file import Model
from snnhw.sim.simulators import find_simulator
from snnhw.spec.errors import InputError
from snnhw.spec.files import about_to_write

SLOW_SIMULATOR_IMAGES = 10
RETINA_PIXELS = 2**17  # Unless told otherwise, a retina alone is shown images up to this in all.
MAX_STALL = 0.95


def verify(
    net: Net = "edge",
    data: Data = "sample",
    *,
    sim: str = "cxxrtl",
    board: str = "icebreaker",
    learn: bool = False,
    images: int | None = None,
    lanes: Lanes | None = None,
    stall: float = 0,
    waveform: str | Path | None = "mismatch.vcd",
) -> Verification:
    """Simulate the gateware in lockstep with the golden model.

    With `learn`, training images are presented in the first epoch's order, and both sides learn;
    then they label their neurons, if they must, by a tenth as many. Unless `images` is given, the
    run also goes to later states of training, until every path of every learning rule has run.
    Without `learn`, test images are presented. A description is then trained first, because zero
    weights would prove little.
    A retina without layers is shown what `load_scenes` makes of `data`.
    `stall` is the chance that each stream pauses in a cycle.
    """
    simulator, target = find_simulator(sim), find_board(board)
    simulator.check_board(target)
    if not 0 <= stall <= MAX_STALL:
        raise InputError(f"stall must be from 0 to {MAX_STALL}, not {stall}")
    outputs = [] if waveform is None else [waveform := Path(waveform)]
    with about_to_write(*outputs):
        opened = open_net(net)
    network = opened.network if isinstance(opened, Model) else opened
    if learn and network.stepped and not network.layers[-1].learns:
        raise InputError("these layers with dynamics don't learn, so verify them without --learn")
    if not network.layers:
        if learn:
            network.check_classifies()
        mapping, (height, width, _) = choose_mapping(lower(network), target, lanes), network.shape
        usual = max(RETINA_PIXELS // (height * width), 2) if simulator.fast else 1
        with about_to_write(*outputs):
            scenes = load_scenes(data, height, width, images, usual)
        lockstep = RetinaLockstep(untrained(network), mapping, simulator, scenes, None, stall)
        return lockstep.run(waveform)

    with about_to_write(*outputs):
        network, dataset = net_and_data(opened, data)
    check_gateware_size(graph := lower(network))
    mapping = choose_mapping(graph, target, lanes)

    split = dataset.test
    if learn:
        split = dataset.train[next(shuffles(graph, len(dataset.train)))]
    usual = len(split) if simulator.fast else min(SLOW_SIMULATOR_IMAGES, len(split))
    if not learn or images is not None:
        split = first_images(split, usual if images is None else images)

    model = opened
    if not isinstance(model, Model):
        model = untrained(network, dataset) if learn else train(network, dataset).model
    segments = []
    if learn and images is None:
        # Without a trained state to check, a slow simulator can skip the first images.
        may_skip = not simulator.fast and model is not opened
        segments = _covering(model, split, usual, may_skip)
    labels = split.labels if learn else None
    lockstep = Lockstep(model, mapping, simulator, split.images, labels, stall, segments)
    return replace(lockstep.run(waveform), noun=dataset.noun)


def _covering(model: Model, split: Split, count: int, may_skip: bool) -> list[Segment]:
    """The first `count` images, and what it takes to reach the learning paths that they miss."""
    first = first_samples(model.graph, model.state, count, learning=True)
    search = Search(model.graph, split.images, split.labels)
    with progress.status("looking for images that take every learning path"):
        if not (missed := search.missed_by(first)):
            return [first]
        if may_skip:
            return search.reaching(learning_paths(model.graph), model.state, count) or [first]
        return [first, *search.reaching(missed, model.state)]
