"""The files that a sweep leaves: a folder for each point, the table and the report."""

import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from snnhw.flows.precision.gap import contrast
from snnhw.flows.provenance import Provenance, argument, hardware_options
from snnhw.flows.sweep import steps
from snnhw.flows.sweep.keys import short_names
from snnhw.flows.sweep.point import BITS_PER_CELL, Point, Status, pareto_front
from snnhw.flows.sweep.scoring import Scorer, Step
from snnhw.flows.sweep.store import digest
from snnhw.flows.sweep.table import as_csv
from snnhw.flows.sweep.values import spell_value
from snnhw.flows.training_record import TrainingRecord
from snnhw.fpga.synthesis import FAMILIES
from snnhw.report import sweep as charts
from snnhw.report.page import render
from snnhw.spec.description import describe

REPORT, TABLE, POINTS = "sweep.html", "sweep.csv", "points"
RUN = "run"  # In a point's folder, for what its command builds.


class Outputs:
    def __init__(self, scorer: Scorer, origin: Provenance, out: Path) -> None:
        self.scorer, self.origin, self.out = scorer, origin, out
        points = [point for _, point in sorted(scorer.points.items())]
        front = {point.number for point in pareto_front(points)}
        self.points = [
            self._with_paths(replace(point, on_front=point.number in front)) for point in points
        ]
        self.front = pareto_front(self.points)

    def files(self) -> Iterator[tuple[Path, str | bytes]]:
        """Yield the files one by one, so that a large sweep's models are never all in memory."""
        report = self._report()
        for point in self.points:
            yield from self._point_files(point)
        yield self.out / TABLE, as_csv(self.points, [axis.name for axis in self.scorer.space.axes])
        yield self.out / REPORT, report

    def _with_paths(self, point: Point) -> Point:
        if not point.network:
            return point
        # With the hash, what a user adds to the folder never ends up beside another design.
        data = self.scorer.space.data(point).digest
        mark = digest(point.network, point.board.name, point.asked_lanes, data)[:6]
        folder = self.out / POINTS / f"{point.number:02}-{mark}"
        bitstream = FAMILIES[point.board.chip.family].bitstream
        return replace(
            point,
            description=folder / "network.toml",
            model=None if point.accuracy is None else folder / steps.MODEL,
            bitstream=folder / bitstream if point.placed else None,
            command=self._command(point, folder / "network.toml") if point.objectives else None,
        )

    def _command(self, point: Point, description: Path) -> str:
        """The command that builds a point. It writes into the point's own folder."""
        words = ["snnhw", "run", argument(str(description)), "--data", self.origin.data or "DATA"]
        words += hardware_options(point.board.name, point.asked_lanes)
        return shlex.join(map(str, [*words, "--out", argument(str(description.with_name(RUN)))]))

    def _point_files(self, point: Point) -> Iterator[tuple[Path, str | bytes]]:
        if not (point.network and point.description):
            return
        yield point.description, describe(point.network)
        was_built = point.placed or point.status == Status.NOT_BUILT
        for step, taken in ((steps.learn, point.model), (steps.build, was_built)):
            if taken and (result := self.scorer.stored(step, point)):
                yield from (
                    (point.description.with_name(n), content) for n, content in result.files.items()
                )

    def _record(self, step: Step) -> TrainingRecord | None:
        """What this training step recorded for the most accurate point."""
        if self.front and (learned := self.scorer.stored(step, self.front[0])):
            return steps.recall(self.scorer.space.data(self.front[0]).dataset, learned)
        return None

    def _report(self) -> bytes:
        space = self.scorer.space
        fixed, floating = map(self._record, (steps.learn, steps.learn_in_float))
        return render(
            "sweep.html",
            points=self.points,
            front=self.front,
            axes=space.axes,
            columns=short_names([axis.name for axis in space.axes]),
            data=space.holdout.dataset,
            record=fixed,
            floating=floating,
            gap=fixed and floating and contrast(fixed.rights[None], floating.rights[None]),
            origin=self.origin,
            charts=charts,
            spell_value=spell_value,
            BITS_PER_CELL=BITS_PER_CELL,
        )
