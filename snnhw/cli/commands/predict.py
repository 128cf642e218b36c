"""Classify files: pictures, recordings, tables, sound or events."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from operator import attrgetter
from statistics import median_low
from typing import TYPE_CHECKING

import snnhw
from snnhw.cli import options
from snnhw.cli.outcome import Lines, Outcome

if TYPE_CHECKING:
    from snnhw.flows.prediction import Prediction


def add_arguments(parser: ArgumentParser) -> None:
    options.add_shared(parser, "model", "--backend", *options.PORT, "--keep-model")
    parser.add_argument("images", nargs="+", metavar="FILE", help="a file, or a folder")
    parser.add_argument(
        "--as-is",
        action="store_true",
        help="only resize; by default pictures are prepared as the training images were",
    )


def run(args: Namespace) -> Outcome:
    done = snnhw.predict(
        args.model, args.images, backend=args.backend, port=options.port(args), as_is=args.as_is
    )
    lines: Lines = []
    for path, answers in groupby(done, attrgetter("image")):
        first, *others = answers = list(answers)
        if first.first_row is not None and first.first_row == first.last_row:
            lines += [(f"{path}, row {row.first_row}", _answer([row])) for row in answers]
        elif others and (first.first_row or first.end_time):
            lines += [(str(path), f"{len(answers):,} answers"), *_timeline(answers)]
        else:
            lines += [(str(path), _answer([answer])) for answer in answers]
    values = [
        {key: value for key, value in vars(answer).items() if value is not None} for answer in done
    ]
    return Outcome({"predictions": values}, lines)


def _answer(run: Sequence["Prediction"]) -> str:
    """Of one prediction, or of several equal ones with their median lead."""
    first, lead = run[0], median_low(answer.lead for answer in run)
    notes = [name for name in ("inverted", "centred", "unsure") if getattr(first, name)]
    notes += [f"{len(run):,} in a row"] * (len(run) > 1)
    return f"{first.label}  ({', '.join([*notes, f'lead {lead:,}'])})"


def _timeline(answers: list["Prediction"]) -> Lines:
    lines: Lines = []
    for run in _runs(answers):
        first, last = run[0], run[-1]
        if first.start_time is None:
            place = f"rows {first.first_row} to {last.last_row}"
        else:
            place = f"{_time(first.start_time)} to {_time(last.end_time or 0)}"
        lines.append((f"  {place}", _answer(run)))
    return lines


def _time(time: float) -> str:
    return f"{time:.3f}".removesuffix("0")


def _runs(answers: list["Prediction"]) -> Iterator[list["Prediction"]]:
    """Equal answers are joined, unless the recording has a gap between them."""
    starts = [_start(answer) for answer in answers]
    hops = [0, *(later - earlier for earlier, later in pairwise(starts))]
    usual, run = median_low(hops[1:]), []
    for answer, hop in zip(answers, hops, strict=True):
        differs = run and (answer.label, answer.unsure) != (run[0].label, run[0].unsure)
        if differs or (run and not 0 < hop <= 1.5 * usual):
            yield run
            run = []
        run.append(answer)
    yield run


def _start(answer: "Prediction") -> float:
    return (answer.first_row or 0) if answer.start_time is None else answer.start_time
