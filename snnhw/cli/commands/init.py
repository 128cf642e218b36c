"""Write a commented description to start from."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import snnhw
from snnhw.cli import options
from snnhw.cli.outcome import Outcome
from snnhw.spec.files import about_to_write, write_atomically


def add_arguments(parser: ArgumentParser) -> None:
    options.add_optional_config(parser, "edge")
    parser.add_argument(
        "--out", type=Path, default="network.toml", metavar="FILE", help="network.toml by default"
    )
    parser.add_argument("--force", action="store_true", help="replace the file if it exists")


def run(args: Namespace) -> Outcome:
    with about_to_write(args.out, force=True):
        text = snnhw.describe(snnhw.load_network(args.config))
    if args.out.is_file() and not args.force:
        raise snnhw.InputError(f"{args.out} exists; choose another --out, or add --force")
    write_atomically(args.out, text)
    return Outcome({"description": args.out}, [("Description", args.out)])
