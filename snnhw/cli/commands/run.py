"""Train or import, compare, verify, export, build a bitstream and write a report."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import snnhw
from snnhw.cli import options
from snnhw.cli.imported import add_import_options, import_options, imported, refuse_training_options
from snnhw.cli.outcome import Lines, Outcome, built, compared, verified
from snnhw.spec.description import is_graph

if TYPE_CHECKING:
    from snnhw.flows.run import Outputs


def add_arguments(parser: ArgumentParser) -> None:
    options.add_optional_config(parser, None)
    options.add_shared(parser, "--data", "--board", "--lanes", "--seed", "--epochs")
    options.add_out_folder(parser, "out")
    add_import_options(parser)
    parser.set_defaults(data=None)  # A graph can do without, and the sample may not suit it.


def run(args: Namespace) -> Outcome:
    if is_graph(args.config):
        return _run_graph(args)
    for name in import_options(args):
        raise snnhw.InputError(f"--{name} is for a NIR graph, as in `snnhw run GRAPH.nir`")
    done = snnhw.run(
        args.config,
        "sample" if args.data is None else args.data,
        board=args.board,
        lanes=args.lanes,
        out=args.out,
        seed=args.seed,
        epochs=args.epochs,
    )
    comparison = compared(done.comparison)
    values = comparison.values | {"mismatches": done.mismatches, "report": done.report}
    values["paths"] = [asdict(path) for path in done.learning.paths]
    lines = [
        *comparison.lines,
        *verified("RTL, learning", done.learning),
        *verified("RTL, inference", done.inference),
    ]
    if (outputs := done.outputs) is None:
        return _unbuilt(values, lines)

    learning, inference = (
        outputs.built.clock_mhz * 1e6 / check.cycles_per_image
        for check in (done.learning, done.inference)
    )
    values |= {
        "learning_images_per_second": learning,
        "inference_images_per_second": inference,
    }
    noun = done.comparison.dataset.kind.noun
    speed = f"{learning:,.0f} {noun}s/s learning, {inference:,.0f} classifying"
    return _with_outputs(values, lines, speed, outputs)


def _run_graph(args: Namespace) -> Outcome:
    refuse_training_options(args, "seed", "epochs")
    settings = import_options(args) | {"board": args.board, "lanes": args.lanes, "out": args.out}
    done = snnhw.run_nir(args.config, args.data, **settings)
    said, cycles = imported(done.imported), done.inference.cycles_per_image
    values = said.values | {"mismatches": done.inference.mismatches, "report": done.report}
    lines = [*said.lines, *verified("RTL", done.inference)]
    if (outputs := done.outputs) is None:
        return _unbuilt(values, lines)
    values["inference_images_per_second"] = rate = outputs.built.clock_mhz * 1e6 / cycles
    speed = f"{rate:,.0f} {done.imported.model.network.kind.noun}s/s"
    return _with_outputs(values, lines, speed, outputs)


def _unbuilt(values: dict[str, Any], lines: Lines) -> Outcome:
    lines = [*lines, ("Report", values["report"])]
    return Outcome(values | dict.fromkeys(["verilog", "bitstream"]), lines, 1)


def _with_outputs(values: dict[str, Any], lines: Lines, speed: str, outputs: "Outputs") -> Outcome:
    files = {"verilog": outputs.exported.verilog, "model": outputs.model, "plot": outputs.plot}
    values |= asdict(outputs.built) | files
    lines += [
        ("Speed", f"{speed} (simulated, without the serial link)"),
        *built(outputs.built),
        ("Verilog", outputs.exported.verilog),
        ("Model", outputs.model),
        ("Plot", outputs.plot),
        ("Report", outputs.report),
    ]
    return Outcome(values, lines)
