"""Say in seconds whether a network fits a board, and how fast it would be."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING

import snnhw
from snnhw.cli import options
from snnhw.cli.outcome import Lines, Outcome

if TYPE_CHECKING:
    from snnhw.flows.estimation import Estimate


def add_arguments(parser: ArgumentParser) -> None:
    options.add_shared(parser, "net", "--data", "--board", "--lanes")


def run(args: Namespace) -> Outcome:
    done = snnhw.estimate(args.net, args.data, board=args.board, lanes=args.lanes)
    board, size = done.board, done.size
    values = {"board": board.name, "clock_mhz": board.clock_mhz, "fits": size.fits}
    values |= asdict(size) | {"tight": done.is_tight, "advice": done.advice}
    for name, speed in (("learning", done.learning), ("classifying", done.classifying)):
        values[name] = speed and asdict(speed)
    return Outcome(values, _size(done) + _speeds(done), int(not size.fits))


def _size(done: "Estimate") -> Lines:
    size, chip = done.size, done.board.chip
    lines: Lines = [("Board", f"{done.board.name}, with lanes = {size.lanes}")]
    if size.weight_bits:
        lines.append(("Weights", f"{size.weight_bits / 8192:,.1f} KiB"))
    if size.logic_cells is not None:
        sprams = f", {size.sprams} of {chip.sprams} SPRAMs" * bool(size.sprams)
        lines += [
            ("Memory", f"{size.block_rams} of {chip.block_rams} block RAMs{sprams}"),
            ("Logic", f"about {round(size.logic_cells, -2):,} of {chip.logic_cells:,} cells"),
        ]
    if size.fits:
        return [*lines, ("Fits", "perhaps: `snnhw synth` can tell" if done.is_tight else "yes")]
    return [*lines, ("Fits", f"NO: {size.shortage}"), ("Use", done.advice)]


def _speeds(done: "Estimate") -> Lines:
    titles = "Learning", "Classifying" if done.size.weight_bits else "Encoding"
    return [
        (
            title,
            f"{speed.images_per_second:,.0f} {done.noun}s/s at {done.board.clock_mhz:g} MHz: "
            f"{speed.cycles_per_image:,.0f} cycles each, over the first {speed.images:,}",
        )
        for title, speed in zip(titles, (done.learning, done.classifying), strict=True)
        if speed
    ]
