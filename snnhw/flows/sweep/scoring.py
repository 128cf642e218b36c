"""Running each point's steps in parallel, and skipping those that are already stored."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from functools import partial
from importlib import metadata
from typing import Any

from tqdm import tqdm

from snnhw.flows import progress
from snnhw.flows.estimation import Size
from snnhw.flows.provenance import HARDWARE_PACKAGES
from snnhw.flows.sweep import steps
from snnhw.flows.sweep.cluster import Cluster
from snnhw.flows.sweep.point import Placed, Point, Status, pareto_front
from snnhw.flows.sweep.pool import Pool, StepFailed, Task
from snnhw.flows.sweep.search import Settings
from snnhw.flows.sweep.space import Space
from snnhw.flows.sweep.store import Result, Store, code_version, digest
from snnhw.ir.graph import lower
from snnhw.ir.schedule import images_shown
from snnhw.spec.network import Network

Step = Callable[..., Result]


def points_bar(title: str, points: int) -> Any:
    return tqdm(desc=title, total=points, unit=" points", leave=False, disable=None, smoothing=0)


class Scorer:
    def __init__(self, space: Space, store: Store, workers: Pool | Cluster, jobs: int) -> None:
        self.space, self.store, self.workers, self.jobs = space, store, workers, jobs
        self.points: dict[int, Point] = {}  # By their numbers.
        self.steps_run: Counter[Step] = Counter()  # Without those found in the store.
        self.lock = threading.Lock()

    def score(self, settings: Sequence[Settings], advance: Callable[[int], Any]) -> list[Point]:
        """Score a point for each of the settings. `advance` gets the counts of those done."""
        asked = [self.space.point(chosen) for chosen in settings]
        groups: dict[Network, list[Point]] = {}
        for point in asked:
            if point.network and point.number not in self.points:
                groups.setdefault(point.network, []).append(point)
            self.points.setdefault(point.number, point)
        advance(len(asked) - sum(map(len, groups.values())))
        longest_first = [
            groups[network] for network in sorted(groups, key=self._effort, reverse=True)
        ]
        for done in self._in_parallel(self._score_group, longest_first):
            self.points |= {point.number: point for point in done}
            advance(len(done))
        return [self.points[point.number] for point in asked]

    def place(self, every: bool) -> None:
        """Place and route the front, again and again, since placed sizes may change the front."""
        with points_bar("place and route", 0) as bar:
            while True:
                scored = [
                    replace(point, status=Status.SCORED, reason=None)
                    for point in self.points.values()
                    if point.status in (Status.SCORED, Status.DOUBTFUL)
                ]
                waiting = [
                    point
                    for point in (scored if every else pareto_front(scored))
                    if not point.placed
                ]
                if not waiting:
                    return
                bar.total += len(waiting)
                bar.refresh()
                for done in self._in_parallel(self._place, waiting):
                    self.points[done.number] = done
                    bar.update()

    def train_best_in_float(self) -> None:
        """Train the best point in float for the report, which leaves it out if this fails."""
        for point in pareto_front(list(self.points.values()))[:1]:
            with progress.status(f"train point {point.number} in float"):
                self._run(steps.learn_in_float, point)

    def stored(self, step: Step, point: Point) -> Result | None:
        return self.store.load(self._key(step, point))

    def _score_group(self, points: list[Point]) -> list[Point]:
        """Score points that differ only in board and lanes, and so share one training."""
        points = [self._size(point) for point in points]
        if not (fitting := [point for point in points if point.status == Status.SCORED]):
            return points
        first, trained = self._run(steps.learn, fitting[0])
        return [
            self._speed(point, first, trained) if point in fitting else point for point in points
        ]

    def _size(self, point: Point) -> Point:
        point, result = self._run(steps.size, point)
        if not result:
            return point
        size = Size(**result.values)
        status = Status.SCORED if size.fits else Status.TOO_LARGE
        return replace(point, estimate=size, status=status, reason=size.shortage)

    def _speed(self, point: Point, first: Point, trained: Result | None) -> Point:
        if not trained:
            return replace(point, status=first.status, reason=first.reason)
        point = replace(point, accuracy=trained.values["accuracy"])
        point, result = self._run(steps.speed, point, trained.files[steps.MODEL])
        return _mark_if_doubtful(replace(point, **result.values)) if result else point

    def _place(self, point: Point) -> Point:
        point, trained = self._run(steps.learn, point)
        if not trained:
            return point
        point, result = self._run(steps.build, point, trained.files[steps.MODEL])
        return replace(point, placed=Placed(**result.values)) if result else point

    def _run(self, step: Step, point: Point, *extra: Any) -> tuple[Point, Result | None]:
        """Run a step or load its result. If there is none, the point returned says why."""
        assert point.network
        if not (result := self.stored(step, point)):
            work = partial(steps.attempt, step, (*self._arguments(step, point), *extra))
            try:
                result = self.workers.run(Task(work, code_version()), self.space.data(point))
            except StepFailed as error:
                return replace(point, status=Status.FAILED, reason=str(error)), None
            self.store.save(self._key(step, point), result)
            with self.lock:
                self.steps_run[step] += 1
        if refusal := result.values.get("refusal"):
            return replace(point, status=Status(refusal), reason=result.values["reason"]), None
        return point, result

    def _arguments(self, step: Step, point: Point) -> tuple[Any, ...]:
        if step in (steps.learn, steps.learn_in_float):
            return (point.network,)
        return point.network, point.board, point.asked_lanes

    def _key(self, step: Step, point: Point) -> str:
        tools = list(map(metadata.version, HARDWARE_PACKAGES)) if step is steps.build else None
        inputs = self.space.data(point).digest, self._arguments(step, point)
        return digest(code_version(), tools, step.__name__, *inputs)

    def _effort(self, network: Network) -> int:
        weights = sum(layer.synapses for layer in lower(network).layers)
        return weights * images_shown(lower(network), len(self.space.holdout.dataset.train))

    def _in_parallel(self, work: Callable[[Any], Any], items: list[Any]) -> Iterator[Any]:
        """Map `work` over the items in threads, which only wait for the worker processes."""
        threads = ThreadPoolExecutor(self.jobs)
        try:
            for future in as_completed([threads.submit(work, item) for item in items]):
                yield future.result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)


def _mark_if_doubtful(point: Point) -> Point:
    """Mark a point whose estimated logic exceeds the chip's. It may still fit once placed."""
    if point.logic_share <= 1:
        return point
    cells, chip = point.used("logic_cells"), point.board.chip
    lack = f"it needs about {cells:,} logic cells, and the {chip.name} has {chip.logic_cells:,}"
    return replace(point, status=Status.DOUBTFUL, reason=f"{lack}; --synth-all tries it")
