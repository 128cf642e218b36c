"""Score a model on the test split."""

from argparse import ArgumentParser, Namespace

import snnhw
from snnhw.cli import options
from snnhw.cli.outcome import Outcome, accuracy, low_recall


def add_arguments(parser: ArgumentParser) -> None:
    options.add_shared(
        parser, "model", "--data", "--images", "--backend", *options.PORT, "--keep-model"
    )


def run(args: Namespace) -> Outcome:
    done = snnhw.evaluate(
        args.model, args.data, backend=args.backend, port=options.port(args), images=args.images
    )
    return Outcome(
        {
            "accuracy": done.accuracy,
            "images": done.images,
            "fired": done.fired,
            "recall": done.recall,
        },
        [
            ("Data", done.data),
            ("Accuracy", accuracy(done)),
            *low_recall(done),
            ("Decided by a spike", f"{done.fired:.1%}"),
        ],
    )
