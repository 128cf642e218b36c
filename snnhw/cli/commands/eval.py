"""Score a model on the test split."""

from argparse import ArgumentParser, Namespace

import snnhw
from snnhw.cli import options
from snnhw.cli.outcome import Outcome, accuracy, low_recall, unsure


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
            **unsure(done).values,
        },
        [
            ("Data", done.data),
            ("Accuracy", accuracy(done)),
            *unsure(done).lines,
            *low_recall(done),
            # A sensor's layer has no threshold.
            *[("Decided by a spike", f"{done.fired:.1%}")] * (done.noun == "image"),
        ],
    )
