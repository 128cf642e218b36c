"""Learn from scratch and save a model."""

from argparse import ArgumentParser, Namespace

import snnhw
from snnhw.cli import options
from snnhw.cli.outcome import Outcome, accuracy


def add_arguments(parser: ArgumentParser) -> None:
    options.add_shared(parser, "config", "--data", "--backend", *options.PORT, "--seed", "--epochs")
    options.add_out_model(parser)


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
        )
    options.save_model(done.model, args)
    where = f"through {args.port}" if args.port else "on this computer"
    return Outcome(
        {
            "accuracy": done.accuracy,
            "images_per_second": done.images_per_second,
            "model": args.out,
            "classes": done.model.classes,
        },
        [
            ("Data", done.test.data),
            ("Neurons", " then ".join(str(it.neurons) for it in done.model.network.layers)),
            ("Accuracy", accuracy(done.test)),
            ("Speed", f"{done.images_per_second:,.0f} images/s {where}"),
            ("Model", args.out),
        ],
    )
