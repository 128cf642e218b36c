"""Train in float and in fixed point, and explain the gap. Or score an imported model in both."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import snnhw
from snnhw.cli import options
from snnhw.cli.imported import quantised, refuse_training_options
from snnhw.cli.outcome import Lines, Outcome, compared
from snnhw.report.wording import counted

if TYPE_CHECKING:
    from snnhw.flows.comparison import Comparison
    from snnhw.flows.precision.gap import Contrast
    from snnhw.flows.precision.saturation import Clamped


def add_arguments(parser: ArgumentParser) -> None:
    options.add_optional_config(parser, "edge")
    options.add_shared(parser, "--data", "--seed", "--epochs", "--board")
    parser.add_argument(
        "--seeds", type=int, metavar="N", help="how many; 5 by default, or 3 if training is long"
    )
    parser.add_argument(
        "--widths",
        type=_numbers,
        nargs="*",
        metavar="BITS",
        help="weight widths to try beside the description's, from 4 to 12; "
        "by default 4,5,6,8,12, or 4,6 if training is long",
    )
    options.add_out_folder(parser, "comparison")


def run(args: Namespace) -> Outcome:
    from snnhw.flows.inputs import open_net

    widths = args.widths and [bits for word in args.widths for bits in word]
    if isinstance(net := open_net(args.config), snnhw.Model) and net.network.stepped:
        return _compare_imported(args, widths)
    done = snnhw.compare(
        args.config,
        args.data,
        seed=args.seed,
        epochs=args.epochs,
        seeds=args.seeds,
        widths=widths,
        board=args.board,
        out=args.out,
    )
    pair = compared(done)
    files: Lines = [("Report", done.report), ("Predictions", done.predictions_file)]
    return Outcome(pair.values | _values(done), [*pair.lines, *_lines(done), *files])


def _compare_imported(args: Namespace, widths: list[int] | None) -> Outcome:
    refuse_training_options(args, "seed", "seeds", "epochs")
    done = snnhw.compare_imported(args.config, args.data, widths=widths, out=args.out)
    said, files = (
        quantised(done),
        {"report": done.report, "predictions_file": done.predictions_file},
    )
    others = [
        {"bits": bits, "fixed_accuracy": cost.fixed_accuracy, "agreement": cost.agreement}
        for bits, cost in done.widths.items()
    ]
    wording = "{fixed_accuracy:.2%}, and the same class as float for {agreement:.1%}"
    lines = [
        *said.lines,
        *((f"At {other['bits']} bits", wording.format(**other)) for other in others),
    ]
    lines += [("Report", done.report), ("Predictions", done.predictions_file)]
    return Outcome(said.values | {"widths": others} | files, lines)


def _numbers(word: str) -> list[int]:
    try:
        return [int(number) for number in word.replace(",", " ").split()]
    except ValueError:
        raise ArgumentTypeError(f"takes whole numbers, such as 4,6,8, not {word}") from None


def _lines(done: "Comparison") -> Lines:
    counts = "{both:,} both right, {only_float:,} only float, {only_fixed:,} only fixed point, "
    return [
        (
            f"By {done.dataset.kind.noun}",
            (counts + "{neither:,} neither").format(**done.answers.counts),
        ),
        ("Findings", f"over {counted(len(done.seeds), 'seed')}"),
        *(("", line) for line in done.findings),
    ]


def _values(done: "Comparison") -> dict[str, Any]:
    def contrast(scores: "Contrast") -> dict[str, Any]:
        return asdict(scores) | {"mean": scores.mean, "clear": scores.clear}

    def clamped(layer: "Clamped") -> dict[str, Any]:
        names = "at_lower", "at_upper", "offsets_at_limit", "highest_offset"
        return {name: getattr(layer, name) for name in names}

    return {
        "seeds": done.seeds,
        "in_float": asdict(done.in_float) | {"mean": done.in_float.mean},
        "learned": contrast(done.learned),
        "quantised": contrast(done.quantised),
        "widths": [
            vars(width)
            | {"learned": contrast(width.learned), "quantised": contrast(width.quantised)}
            for width in done.widths
        ],
        "answers": done.answers.counts,
        "changed": asdict(done.changed),
        "saturation": [
            asdict(layer) | {"floating": clamped(layer.floating), "fixed": clamped(layer.fixed)}
            for layer in done.saturation
        ],
        "constants": [asdict(constant) for constant in done.constants],
        "findings": done.findings,
        "report": done.report,
        "predictions_file": done.predictions_file,
    }
