"""Learn from scratch and save a model."""

from argparse import ArgumentParser, Namespace

import snnhw
from snnhw.cli import options
from snnhw.cli.outcome import Outcome, accuracy, low_recall, unsure


def add_arguments(parser: ArgumentParser) -> None:
    options.add_shared(parser, "config", "--data", "--backend", *options.PORT, "--seed", "--epochs")
    options.add_out_model(parser)
    text = "leave room for N classes that are learned later, with no new bitstream"
    parser.add_argument("--spare-classes", type=int, metavar="N", help=text)


def run(args: Namespace) -> Outcome:
    port = options.port(args, rescue=args.out.with_suffix(".rescued.npz"))
    with options.model_output(args.out):
        done = snnhw.train(
            args.config,
            args.data,
            backend=args.backend,
            port=port,
            seed=args.seed,
            epochs=args.epochs,
            spare_classes=args.spare_classes,
        )
    options.save_model(done.model, args)
    noun = done.model.network.kind.noun
    where = f"through {args.port}" if args.port else "on this computer"
    copies = (
        f"{done.copied_test_images:,} of the {done.test.images:,} test {noun}s are copies of "
        f"training {noun}s, so the accuracy is likely too high"
    )
    return Outcome(
        {
            "accuracy": done.accuracy,
            "images_per_second": done.images_per_second,
            "model": args.out,
            "classes": done.model.classes,
            "recall": done.test.recall,
            "low_recall": done.test.low_recall,
            "copied_test_images": done.copied_test_images,
            **unsure(done.test).values,
        },
        [
            ("Data", done.test.data),
            ("Neurons", " then ".join(str(layer.neurons) for layer in done.model.network.layers)),
            ("Accuracy", accuracy(done.test)),
            *unsure(done.test).lines,
            *low_recall(done.test),
            *[("Copies", copies)] * bool(done.copied_test_images),
            ("Speed", f"{done.images_per_second:,.0f} {noun}s/s {where}"),
            ("Model", args.out),
        ],
    )
