"""`sweep`: score variants of a description, and write their Pareto front and a report."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from snnhw.data.sources import Data
from snnhw.flows.inputs import Config, network_and_data
from snnhw.flows.machine import usual_jobs
from snnhw.flows.provenance import provenance, training_options
from snnhw.flows.sweep import steps
from snnhw.flows.sweep.axes import Axis, Vary, read_axes, usual_axes
from snnhw.flows.sweep.cluster import Cluster
from snnhw.flows.sweep.folder import CACHE, locked, publish
from snnhw.flows.sweep.outputs import POINTS, REPORT, TABLE, Outputs
from snnhw.flows.sweep.point import Point
from snnhw.flows.sweep.pool import Pool
from snnhw.flows.sweep.scoring import Scorer, points_bar
from snnhw.flows.sweep.search import choose_search
from snnhw.flows.sweep.space import Space
from snnhw.flows.sweep.store import Store
from snnhw.fpga.boards import find_board
from snnhw.fpga.synthesis import check_tools
from snnhw.spec.description import load_network
from snnhw.spec.errors import CheckError, InputError
from snnhw.spec.files import about_to_write, check_folder
from snnhw.spec.network import Network

MAX_JOBS = 1024


@dataclass(frozen=True)
class Sweep:
    points: list[Point]  # All that were tried, by their numbers.
    front: list[Point]  # The most accurate first.
    varied: list[str]  # Each as KEY=VALUES.
    training_images: int
    validation_images: int
    trained: int  # Networks that this run trained, because the folder didn't hold them.
    report: Path
    table: Path
    set_aside: list[Path]  # The new names of a user's files that were in the way.
    noun: str = "image"  # What one sample is called.

    @property
    def best(self) -> Point:
        """The most accurate point."""
        return self.front[0]


def sweep(
    config: Config = "edge",
    data: Data = "sample",
    *,
    vary: Vary = (),
    board: str = "icebreaker",
    out: str | Path = "sweep",
    search: str = "grid",
    trials: int | None = None,
    generation: int | None = None,
    seed: int | None = None,
    epochs: int | None = None,
    synth: bool = False,
    synth_all: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Sweep:
    """Train many variants of a description, and find those that no other beats.

    `vary` maps keys to their values, as in `{"neurons": [40, 80], "leak": "0..0.02"}`. Accuracy
    is on images held out of the training split. Steps that `out` already holds are not done again.
    """
    _check_out(out := Path(out))
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise InputError(f"jobs must be from 1 to {MAX_JOBS}, not {jobs}")
    target, method = find_board(board), choose_search(search, trials, generation)
    if synth := synth or synth_all:
        check_tools(target)
    with about_to_write(out / REPORT, out / TABLE):
        network, dataset = network_and_data(config, data)
    network = network.with_training(seed=seed, epochs=epochs)
    axes = read_axes(network, vary) if vary else usual_axes(network, method.takes_ranges)
    if epochs is not None and any(axis.name == "training.epochs" for axis in axes):
        raise InputError("training.epochs is varied, so leave out --epochs")
    count = method.count(axes)

    options = ["--board", target.name, *_vary_options(axes), *method.options]
    options += training_options(network, epochs)
    options += ["--synth-all" if synth_all else "--synth"] * synth
    origin = provenance("sweep", config, data, network, dataset, *options)
    space = Space(_base_network(config, network, axes), dataset, data, target, axes)
    held = space.holdout.dataset
    del dataset  # Frees memory: the space has its own copy.

    workers = Pool() if scheduler is None else Cluster(scheduler)
    with closing(workers), locked(out):
        if jobs is None and isinstance(workers, Cluster):
            jobs = workers.jobs
        scorer = Scorer(space, Store(out / CACHE), workers, jobs or usual_jobs(held, synth))
        with points_bar("sweep", count) as bar:
            method.run(axes, partial(scorer.score, advance=bar.update), network.training.seed)
        if synth:
            scorer.place(every=synth_all)
        scorer.train_best_in_float()
        workers.close()  # Their memory is free before the report takes its own.
        outputs = Outputs(scorer, origin, out)
        set_aside = publish(out, outputs.files(), keep=origin.config)
    if not outputs.front:
        raise CheckError(f"{_why_none(outputs.points)}; {out / REPORT} lists every point")
    return Sweep(
        points=outputs.points,
        front=outputs.front,
        varied=list(map(str, axes)),
        training_images=len(held.train),
        validation_images=len(held.test),
        trained=scorer.steps_run[steps.learn],
        report=out / REPORT,
        table=out / TABLE,
        set_aside=set_aside,
        noun=held.noun,
    )


def _check_out(out: Path) -> None:
    for name in (POINTS, CACHE):
        check_folder(out / name)


def _base_network(config: Config, fitted: Network, axes: list[Axis]) -> Network:
    """The description that points are variants of. Keys that each must refit are unset again."""
    paths = {path for axis in axes for path in axis.paths}
    described = config if isinstance(config, Network) else load_network(config)
    if any(path[0] == "adapt" for path in paths):
        chosen = {"seed": fitted.training.seed, "epochs": fitted.training.epochs}
        return replace(described, training=replace(described.training, **chosen))
    if paths & {("input", "height"), ("input", "width")}:  # The other side follows the images.
        sides = {"height": described.input.height, "width": described.input.width}
        return replace(fitted, input=replace(fitted.input, **sides))
    return fitted


def _vary_options(axes: list[Axis]) -> list[object]:
    return [word for axis in axes for word in ("--vary", axis)]


def _why_none(points: list[Point]) -> str:
    counts = Counter(point.status for point in points)
    examples = {point.status: point for point in reversed(points)}
    causes = (
        f"{count} {status} (point {examples[status].number}: {examples[status].reason})"
        for status, count in counts.most_common()
    )
    return f"no point succeeded: {', '.join(causes)}"
