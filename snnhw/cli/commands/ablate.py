"""Measure what the adaptive threshold and lateral inhibition each add."""

from argparse import ArgumentParser, Namespace

import snnhw
from snnhw.cli import options
from snnhw.cli.outcome import Lines, Outcome


def add_arguments(parser: ArgumentParser) -> None:
    options.add_optional_config(parser, "paper")
    options.add_shared(parser, "--data", "--seed", "--epochs")
    options.add_out_folder(parser, "ablation")


def run(args: Namespace) -> Outcome:
    done = snnhw.ablate(args.config, args.data, out=args.out, seed=args.seed, epochs=args.epochs)
    rows = [
        {
            "name": row.name,
            "float_accuracy": row.float_accuracy,
            "fixed_accuracy": row.fixed_accuracy,
            "fired": row.comparison.fixed.test.fired,
            "description": row.description,
        }
        for row in done.rows
    ]
    images = done.rows[0].comparison.fixed.test.images
    said = "{float_accuracy:.1%} in float, {fixed_accuracy:.1%} in fixed point"
    said += " ({fired:.0%} decided by a spike)"
    counts = ", ".join(f"{label}: {spikes:.1f}" for label, spikes in done.spikes_per_step.items())
    lines: Lines = [
        ("Accuracy", f"on {images:,} test images; labels only name the neurons, after learning"),
        *((row["name"].capitalize(), said.format(**row)) for row in rows),
        (
            "Best fixed thresholds",
            ", ".join(f"{threshold:g}" for threshold in done.fixed_thresholds),
        ),
        ("Mean spikes per step, by class", counts),
        ("Pictures and descriptions", args.out),
    ]
    values = {
        "rows": rows,
        "fixed_thresholds": done.fixed_thresholds,
        "spikes_per_step": done.spikes_per_step,
        "pictures": done.pictures,
    }
    return Outcome(values, lines)
