"""Search descriptions for the best trades of accuracy, area and speed."""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections import Counter
from typing import TYPE_CHECKING

import snnhw
from snnhw.cli import options
from snnhw.cli.outcome import Lines, Outcome
from snnhw.report.columns import aligned
from snnhw.report.wording import counted, sampling_noise

if TYPE_CHECKING:
    from snnhw.flows.sweep.job import Sweep
    from snnhw.flows.sweep.point import Point

SHOWN_POINTS = 20
SHOWN_REASONS = 3  # For each status.
EPILOG = """\
Points are scored on validation images, held out of the training split.
`snnhw init` writes out all the keys. A key's end is enough if it is unique.

  snnhw sweep --data pictures --vary neurons=40..160:40 --vary weight_bits=4,8
  snnhw sweep --search optuna --vary neurons=20..160 --vary gain=0.1..0.4

To resume after Ctrl-C or a kill, give the same command again: finished work
is kept in --out.

For a cluster, install this snnhw and dask[distributed] on every machine:

  dask scheduler --host HOST
  dask worker tcp://HOST:8786
  snnhw sweep --scheduler tcp://HOST:8786
"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog, parser.formatter_class = EPILOG, RawDescriptionHelpFormatter
    options.add_optional_config(parser, "edge")
    options.add_shared(parser, "--data", "--board", "--seed", "--epochs")
    options.add_out_folder(parser, "sweep")
    parser.add_argument(
        "--vary",
        action="append",
        default=[],
        metavar="KEY=VALUES",
        help="a key of the description, lanes or board, with values such as 40,80 or 40..160:20 or "
        "0.001..0.1:log; repeat it for more keys; by default neurons and weight_bits",
    )
    parser.add_argument("--search", default="grid", help="grid (the default) or optuna")
    parser.add_argument("--trials", type=int, metavar="N", help="for optuna; 32 by default")
    parser.add_argument(
        "--generation", type=int, metavar="N", help="trials proposed at once; 8 by default"
    )
    parser.add_argument("--synth", action="store_true", help="place and route the Pareto front")
    parser.add_argument("--synth-all", action="store_true", help="place and route all that fit")
    parser.add_argument(
        "--jobs", type=int, metavar="N", help="points at once; by default as cores and memory allow"
    )
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="of a Dask cluster, instead of this computer's cores"
    )


def run(args: Namespace) -> Outcome:
    from snnhw.flows.sweep.table import record

    done = snnhw.sweep(
        args.config,
        args.data,
        vary=args.vary,
        board=args.board,
        out=args.out,
        search=args.search,
        trials=args.trials,
        generation=args.generation,
        seed=args.seed,
        epochs=args.epochs,
        synth=args.synth,
        synth_all=args.synth_all,
        jobs=args.jobs,
        scheduler=args.scheduler,
    )
    values = vars(done) | {
        "points": list(map(record, done.points)),
        "front": list(map(record, done.front)),
    }
    held = counted(done.validation_images, done.noun)
    noise = sampling_noise(done.best.accuracy or 0, done.validation_images)
    lines: Lines = [
        ("Varied", "  ".join(done.varied)),
        *_points(done),
        ("Accuracy", f"on {held} held out of the training split, so uncertain by {noise}"),
        *_front(done.front, done.noun.split()[-1]),
        (f"Build point {done.best.number}", done.best.command),
        ("Table", done.table),
        ("Report", done.report),
        *(("Set aside", f"{path}, a file of yours that was in the way") for path in done.set_aside),
    ]
    return Outcome(values, lines)


def _points(done: "Sweep") -> Lines:
    counts = Counter[str](point.status for point in done.points)
    said = ", ".join(f"{count:,} {status}" for status, count in counts.most_common())
    lines: Lines = [("Points", f"{said}; {counted(done.trained, 'network')} trained in this run")]
    for status in sorted(counts, key=lambda status: status == "failed"):
        points = [point for point in done.points if point.status == status and point.reason]
        lines += _reasons(status.capitalize(), points)
    if counts["failed"]:
        lines.append(("", "The same command tries the failed points again."))
    return lines


def _reasons(title: str, points: list["Point"]) -> Lines:
    """Why these points were not scored, with each reason given once."""
    by_reason: dict[str | None, list[int]] = {}
    for point in points:
        by_reason.setdefault(point.reason, []).append(point.number)
    lines = [
        f"point {first}{f' and {len(others):,} more' if others else ''}: {reason}"
        for reason, (first, *others) in by_reason.items()
    ]
    if len(lines) > SHOWN_REASONS:
        lines[SHOWN_REASONS:] = ["the table has the other reasons"]
    return [("" if number else title, line) for number, line in enumerate(lines)]


def _front(front: list["Point"], noun: str) -> Lines:
    from snnhw.flows.sweep.keys import short_names
    from snnhw.flows.sweep.values import spell_value

    names = short_names(list(dict.fromkeys(name for point in front for name in point.settings)))
    rows = [["point", "accuracy", "area", f"{noun}s/s", "of chip's logic", *names.values()]]
    for point in front[:SHOWN_POINTS]:
        figures = f"{point.accuracy:.2%}", f"{point.area:,}", f"{point.images_per_second:,.0f}"
        figures += (f"{point.logic_share:.0%}",)
        settings = (
            spell_value(point.settings[key]) if key in point.settings else "" for key in names
        )
        rows.append([str(point.number), *figures, *settings])
    table = aligned(rows)
    if more := front[SHOWN_POINTS:]:
        table.append(f"and {len(more):,} less accurate")
    source = "after place and route" if front[0].placed else "estimated"
    legend = f"area in logic cells with memory, {source}; {noun}s/s estimated, while classifying"
    lines: Lines = [("Pareto front", legend), *(("", line) for line in table)]
    if tight := ", ".join(str(point.number) for point in front if point.is_tight):
        lines.append(("Tight", f"{tight}: near the limit of the chip's logic; --synth tells"))
    return lines
