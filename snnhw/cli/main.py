"""The entry point: parse, run one command, print, and turn errors into one line."""

import argparse
import importlib
import io
import json
import os
import pkgutil
import sys
from collections.abc import Sequence
from typing import Any

from snnhw.cli import commands, options
from snnhw.spec.errors import SnnhwError

INTERRUPTED = 130


class PrintVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib import metadata

        print(f"snnhw {metadata.version('snnhw')}")
        parser.exit()


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="snnhw",
        description="Turn a spiking neural network into FPGA hardware that learns on the chip. "
        "Start with `snnhw run`.",
        epilog="Exit status: 0 for success, 1 for a failed check, 2 for bad input.",
    )
    parser.add_argument("--version", action=PrintVersion, nargs=0, help="print the version")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for _, name, _ in pkgutil.iter_modules(commands.__path__):
        command = importlib.import_module(f"{commands.__name__}.{name}")
        subparser = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
        options.add_shared(subparser, "--json")
        subparser.set_defaults(run=command.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every console can show every class name.
        sys.stdout.reconfigure(errors="backslashreplace")
    args = make_parser().parse_args(argv)
    try:
        outcome = args.run(args)
    except SnnhwError as error:
        return _fail(str(error), error.exit_status, args.json)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"{place}{error.strerror or error}", 2, args.json)
    except MemoryError:
        return _fail("out of memory: use a smaller network or less data", 2, args.json)
    except KeyboardInterrupt:
        return _fail("interrupted", INTERRUPTED, args.json)
    try:
        print(json.dumps(outcome.values, default=str) if args.json else outcome.text(), flush=True)
    except BrokenPipeError:  # As after `| head`.
        _drop_output()
    except OSError as error:
        _drop_output()
        return _fail(f"standard output: {error.strerror}", 2, as_json=False)
    return outcome.status


def _drop_output() -> None:
    """Python would flush it again as it exits, and fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str, status: int, as_json: bool) -> int:
    print(f"snnhw: {message}", file=sys.stderr)
    if as_json:
        print(json.dumps({"error": message}))
    return status
