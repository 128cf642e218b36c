"""Teach a trained model new examples or new classes."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import snnhw
from snnhw.cli import options
from snnhw.cli.outcome import Lines, Outcome
from snnhw.report.wording import counted
from snnhw.spec.classes import listed

if TYPE_CHECKING:
    from snnhw.flows.learning import Change, Learned


def add_arguments(parser: ArgumentParser) -> None:
    options.add_shared(parser, "model")
    text = "the new examples, in any form that train takes"
    parser.add_argument("--data", required=True, metavar="D", help=text)
    options.add_out_model(parser)
    text = "old data, to mix in and to score on"
    parser.add_argument("--rehearse", metavar="OLD", help=text)
    parser.add_argument("--check", metavar="OLD", help="old data, only to score on")
    text = "instead of the description's field_rate"
    parser.add_argument("--rate", type=float, metavar="X", help=text)
    text = "over the examples; by default more for fewer examples"
    parser.add_argument("--passes", type=int, metavar="N", help=text)
    text = "the HTML report; by default NAME.report.html beside the model"
    parser.add_argument("--report", type=Path, metavar="FILE", help=text)
    options.add_shared(parser, "--seed", "--backend", *options.PORT, "--keep-model")


def run(args: Namespace) -> Outcome:
    settings = ("rehearse", "check", "backend", "rate", "passes", "seed")
    with options.model_output(args.out):
        report = args.report or args.out.with_suffix(".report.html")
        if report.suffix.lower() not in (".html", ".htm") or report.resolve() == args.out.resolve():
            raise snnhw.InputError(f"--report {report} needs a name of its own that ends in .html")
        port = options.port(args, rescue=args.out.with_suffix(".rescued.npz"))
        given = {name: getattr(args, name) for name in settings}
        done = snnhw.learn(args.model, args.data, port=port, report=report, **given)
    options.save_model(done.model, args)
    values = _values(done.new) | {
        "old": done.old and _values(done.old),
        "worse": done.worse,
        "new_classes": done.new_classes,
        "needs_bitstream": done.needs_bitstream,
        "classes": done.model.classes,
        "model": args.out,
        "report": report,
    }
    shown = "once" if done.passes == 1 else f"{done.passes} times"
    lines: Lines = [("Examples", f"{done.examples:,}, shown {shown}")]
    lines += [("New classes", listed(done.new_classes))] * bool(done.new_classes)
    lines += _lines("Accuracy", done.new) + (_lines("Old data", done.old) if done.old else [])
    lines += _warnings(done, rehearsed=bool(args.rehearse))
    return Outcome(values, [*lines, ("Model", args.out), ("Report", report)])


def _values(change: "Change") -> dict[str, object]:
    return {
        "accuracy_before": change.before.accuracy,
        "accuracy": change.after.accuracy,
        "recall_before": change.before.recall,
        "recall": change.after.recall,
        "images": change.after.images,
    }


def _lines(title: str, change: "Change") -> Lines:
    before, after = change.before, change.after
    whole = f"{before.accuracy:.2%} before and {after.accuracy:.2%} after"
    return [
        (title, f"{whole}, on {counted(after.images, 'sample')}: {change.origin}"),
        *(
            (f"  {name}", f"{before.recall[name]:6.1%} -> {after.recall[name]:6.1%} of {count:,}")
            for name, count in change.counts.items()
        ),
    ]


def _warnings(done: "Learned", rehearsed: bool) -> Lines:
    lines: Lines = []
    if done.worse:
        falls = [f"{name} ({was:.0%} to {now:.0%})" for name, (was, now) in done.worse.items()]
        advice = "" if rehearsed else "; --rehearse OLD mixes old examples in"
        lines.append(("Much worse", f"old classes got much worse: {listed(falls)}{advice}"))
    if done.unscored:
        advice = "" if done.old else "; to see whether they got worse, give --check OLD"
        lines.append(("Not scored", f"the old classes {listed(done.unscored)}{advice}"))
    if done.needs_bitstream:
        neurons = done.model.network.layers[-1].neurons
        grown = f"the model had no spare room, and has {neurons} neurons now"
        cause = grown if done.new_classes else "the last layer has a learning rule now"
        lines.append(("Hardware", f"a new bitstream is needed: {cause}"))
    return lines
