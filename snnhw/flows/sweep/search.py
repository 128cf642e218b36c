"""Which settings to try: all of a grid, or those that Optuna proposes."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from snnhw.flows.sweep.axes import Axis
from snnhw.flows.sweep.point import Point
from snnhw.flows.sweep.values import MAX_POINTS, Span
from snnhw.spec.errors import InputError

Settings = dict[str, Any]  # A value for each axis, by its name.
Score = Callable[[Sequence[Settings]], list[Point]]

RANDOM_TRIALS = 8
# What Optuna is told of a point that can't be built, so that it looks elsewhere.
WORST = (0, -1e9, 0)


class Grid:
    """Tries every combination of the values."""

    takes_ranges = False
    options = ()

    def count(self, axes: list[Axis]) -> int:
        if (count := math.prod(map(len, self._values(axes)))) > MAX_POINTS:
            raise InputError(
                f"the grid has {count:,} points, and the limit is {MAX_POINTS:,}; "
                "give fewer values, or use --search optuna"
            )
        return count

    def run(self, axes: list[Axis], score: Score, seed: int) -> None:
        names = [axis.name for axis in axes]
        score(
            [
                dict(zip(names, values, strict=True))
                for values in itertools.product(*self._values(axes))
            ]
        )

    def _values(self, axes: list[Axis]) -> list[list[Any]]:
        return [
            axis.values.for_grid() if isinstance(axis.values, Span) else axis.values
            for axis in axes
        ]


@dataclass(frozen=True)
class Optuna:
    """Lets Optuna's TPE sampler propose the points, one generation at a time.

    It is told a generation's results together, in the order in which it proposed them. So its
    proposals don't depend on the workers, and a resumed sweep asks for the same points again.
    """

    trials: int = 32
    generation: int = 8
    takes_ranges = True

    @property
    def options(self) -> tuple[object, ...]:
        return "--search", "optuna", "--trials", self.trials, "--generation", self.generation

    def count(self, axes: list[Axis]) -> int:
        return self.trials

    def run(self, axes: list[Axis], score: Score, seed: int) -> None:
        import optuna

        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        try:
            sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=RANDOM_TRIALS)
            directions = [optuna.study.StudyDirection.MAXIMIZE] * len(WORST)
            study = optuna.create_study(directions=directions, sampler=sampler)
            for first in range(0, self.trials, self.generation):
                asked = [study.ask() for _ in range(min(self.generation, self.trials - first))]
                points = score(
                    [{axis.name: _propose(trial, axis) for axis in axes} for trial in asked]
                )
                for trial, point in zip(asked, points, strict=True):
                    study.tell(trial, point.objectives or WORST)
        finally:
            optuna.logging.set_verbosity(verbosity)


def choose_search(name: str, trials: int | None, generation: int | None) -> Grid | Optuna:
    counts = {"trials": trials, "generation": generation}
    given = {option: count for option, count in counts.items() if count is not None}
    if name.lower() not in ("grid", "optuna"):
        raise InputError(f"there is no search {name}; there are grid and optuna")
    for option, count in given.items():
        if name.lower() == "grid":
            raise InputError(f"--{option} is for --search optuna; a grid tries all its points")
        if not 1 <= count <= MAX_POINTS:
            raise InputError(f"{option} must be from 1 to {MAX_POINTS:,}, not {count}")
    return Grid() if name.lower() == "grid" else Optuna(**given)


def _propose(trial: Any, axis: Axis) -> Any:
    name, values = axis.name, axis.values
    if isinstance(values, Span):
        if values.step:
            return values.stepped(trial.suggest_int(name, 0, values.steps))
        suggest = trial.suggest_int if values.whole else trial.suggest_float
        return values.rounded(suggest(name, values.low, values.high, log=values.log))
    if all(isinstance(value, int | float) for value in values):  # Near numbers score alike.
        return sorted(values)[trial.suggest_int(name, 0, len(values) - 1)]
    return values[trial.suggest_categorical(name, range(len(values)))]
