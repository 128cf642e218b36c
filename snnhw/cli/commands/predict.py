"""Classify picture files, or the pictures in a folder."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

import snnhw
from snnhw.cli import options
from snnhw.cli.outcome import Lines, Outcome


def add_arguments(parser: ArgumentParser) -> None:
    options.add_shared(parser, "model", "--backend", *options.PORT, "--keep-model")
    parser.add_argument("images", nargs="+", metavar="IMAGE", help="a picture file, or a folder")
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
    for prediction in done:
        notes = {"inverted": prediction.inverted, "centred": prediction.centred}
        said = ", ".join(note for note, holds in notes.items() if holds)
        lines.append((str(prediction.image), f"{prediction.label}" + f"  ({said})" * bool(said)))
    return Outcome({"predictions": list(map(asdict, done))}, lines)
