"""Train, compare, verify, export, build a bitstream and write a report."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict

import snnhw
from snnhw.cli import options
from snnhw.cli.outcome import Outcome, built, compared, verified


def add_arguments(parser: ArgumentParser) -> None:
    options.add_optional_config(parser, None)
    options.add_shared(parser, "--data", "--board", "--lanes", "--seed", "--epochs")
    options.add_out_folder(parser, "out")


def run(args: Namespace) -> Outcome:
    done = snnhw.run(
        args.config,
        args.data,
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
        lines.append(("Report", done.report))
        return Outcome(values | dict.fromkeys(["verilog", "bitstream"]), lines, 1)

    learning, inference = (
        outputs.built.clock_mhz * 1e6 / check.cycles_per_image
        for check in (done.learning, done.inference)
    )
    values |= asdict(outputs.built) | {
        "verilog": outputs.exported.verilog,
        "model": outputs.model,
        "plot": outputs.plot,
        "learning_images_per_second": learning,
        "inference_images_per_second": inference,
    }
    noun = done.comparison.dataset.kind.noun
    speed = f"{learning:,.0f} {noun}s/s learning, {inference:,.0f} classifying"
    lines += [
        ("Speed", f"{speed} (simulated, without the serial link)"),
        *built(outputs.built),
        ("Verilog", outputs.exported.verilog),
        ("Model", outputs.model),
        ("Plot", outputs.plot),
        ("Report", done.report),
    ]
    return Outcome(values, lines)
