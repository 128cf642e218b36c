"""Make a model of a network that was trained elsewhere and saved as NIR."""

from argparse import ArgumentParser, Namespace

import snnhw
from snnhw.cli import options
from snnhw.cli.imported import add_import_options, import_options, imported
from snnhw.cli.outcome import Outcome


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("graph", metavar="GRAPH", help="a .nir file")
    options.add_out_model(parser)
    parser.add_argument("--data", help="labelled samples, to choose the formats on and to score")
    add_import_options(parser)


def run(args: Namespace) -> Outcome:
    with options.model_output(args.out):
        done = snnhw.import_nir(args.graph, args.data, **import_options(args))
    done.model.save(args.out)
    said = imported(done)
    return Outcome(said.values | {"model": args.out}, [*said.lines, ("Model", args.out)])
