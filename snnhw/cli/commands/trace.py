"""Record one sample's spikes and potentials, and count the work that it takes."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

import snnhw
from snnhw.cli import options
from snnhw.cli.imported import saturated
from snnhw.cli.outcome import Outcome


def add_arguments(parser: ArgumentParser) -> None:
    options.add_shared(parser, "model")
    parser.add_argument(
        "input", metavar="INPUT", help="one sample's file, or for spikes a .npy of (steps, inputs)"
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="the .npz file to write"
    )
    parser.add_argument("--backend", default="golden", help="golden (the default), float or rtl")


def run(args: Namespace) -> Outcome:
    done = snnhw.trace(args.model, args.input, backend=args.backend, out=args.out)
    measures = done.measures
    spikes = [int(table.sum()) for name, table in done.arrays.items() if name.endswith(".spikes")]
    values = {"label": done.label, "steps": done.steps, "spikes": spikes} | asdict(measures)
    values |= {"synaptic_operations": measures.synaptic_operations, "saturations": done.saturations}
    operations = f"{measures.effective_acs:,} ACs and {measures.effective_macs:,} MACs"
    sparsity = f"{measures.activation_sparsity:.2%} of activations"
    return Outcome(
        values | {"file": done.file, "plot": done.plot},
        [
            ("Class", done.label),
            (
                "Spikes",
                f"{', '.join(f'{count:,}' for count in spikes)} by layer, in {done.steps:,} steps",
            ),
            *saturated(done.saturations),
            ("Synaptic operations", f"{operations}, of {measures.dense_operations:,} if dense"),
            ("Sparsity", f"{sparsity}, {measures.connection_sparsity:.2%} of weights"),
            ("Footprint", f"{measures.footprint_bytes:,} bytes"),
            ("Arrays", done.file),
            ("Plot", done.plot),
        ],
    )
