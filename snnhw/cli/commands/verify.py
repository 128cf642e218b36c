"""Simulate the gateware in lockstep with the golden model."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

import snnhw
from snnhw.cli import options
from snnhw.cli.outcome import Outcome, verified


def add_arguments(parser: ArgumentParser) -> None:
    options.add_shared(parser, "net", "--data", "--board", "--images", "--lanes")
    parser.add_argument(
        "--sim",
        default="cxxrtl",
        help="cxxrtl (the default), amaranth, icarus, verilator, "
        "or netlist for the synthesised iCE40 cells in Icarus",
    )
    parser.add_argument(
        "--learn",
        action="store_true",
        help="present training images with learning on, until every learning path has run",
    )
    parser.add_argument(
        "--stall", type=float, default=0, metavar="P", help="chance that a stream pauses in a cycle"
    )
    parser.add_argument(
        "--waveform",
        type=Path,
        default="mismatch.vcd",
        metavar="FILE",
        help="where to record a mismatch; mismatch.vcd by default",
    )


def run(args: Namespace) -> Outcome:
    done = snnhw.verify(
        args.net,
        args.data,
        sim=args.sim,
        board=args.board,
        learn=args.learn,
        images=args.images,
        lanes=args.lanes,
        stall=args.stall,
        waveform=args.waveform,
    )
    lines = [*verified("RTL", done), ("Weights changed", f"{done.weights_changed:,}")]
    return Outcome(asdict(done) | {"mismatches": done.mismatches}, lines, done.mismatches)
