"""Measure the figures of the manual. The exit status is 1 if a target is missed or a part fails."""

import argparse
import json
import sys
import time
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.catalogue import PARTS
from benchmarks.machine import setting
from benchmarks.part import BenchmarkError, Figure, Part
from benchmarks.subject import Subject
from snnhw.spec.errors import InputError, SnnhwError
from snnhw.spec.files import check_writable, write_atomically


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be at least 1, not {text}")
    return int(text)


def parse(words: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help="words of a part's name, such as conv.cycles")
    add("--skip", nargs="+", default=[], metavar="PART", help="leave these out")
    add("--list", action="store_true", help="only list the parts, with their costs")
    add("--data", default="mnist", help="mnist (the default), or a folder of its IDX files")
    add("--sensors", type=Path, metavar="FOLDER", help="holds motion, heartbeats and the like")
    add("--save", type=Path, metavar="FILE", help="keep the results in this JSON file")
    add("--epochs", type=count, metavar="N", help="for a quick trial: train only so long")
    add("--images", type=count, metavar="N", help="for a quick trial: simulate at most so many")
    add("--faults", nargs="+", default=[], metavar="WORD", help="plant only faults with a WORD")
    return parser.parse_intermixed_args(words)


def choose(parts: Sequence[Part], wanted: Sequence[str], skipped: Sequence[str]) -> list[Part]:
    for words in (*wanted, *skipped):
        if not any(part.answers_to(words) for part in parts):
            raise InputError(f"there is no part {words}; --list names them")
    chosen = [
        part
        for part in parts
        if (not wanted or any(map(part.answers_to, wanted)))
        and not any(map(part.answers_to, skipped))
    ]
    if not chosen:
        raise InputError("--skip leaves no part to run")
    return chosen


def list_parts(parts: Sequence[Part]) -> None:
    print(f"{'Part':36}{'Minutes':>8}")
    for part in parts:
        print(f"{part.name:36}{part.minutes:8.1f}")
    print(f"{'In all':36}{sum(part.minutes for part in parts):8.1f}")


def line(figure: Figure) -> str:
    value = f"{figure.value:,.0f}" if abs(figure.value) >= 1000 else f"{figure.value:.4g}"
    verdict = f"{'meets' if figure.met else 'MISSES'} {figure.target}" if figure.target else ""
    return f"  {figure.name:58}{value:>12}  {verdict}".rstrip()


def run_part(part: Part, subject: Subject) -> dict[str, Any]:
    print(f"\n{part.name}", flush=True)
    figures, failure, started = [], None, time.perf_counter()
    try:
        for figure in part.measure(subject):
            print(line(figure), flush=True)
            figures.append(
                figure._asdict()
                | {"target": figure.target and str(figure.target), "met": figure.met}
            )
    except (BenchmarkError, SnnhwError) as error:
        failure = str(error)
    except ModuleNotFoundError as error:
        failure = f"it needs {error.name}; docs/benchmarks.md says what to install"
    except Exception as error:  # The other parts may be hours of work, and don't depend on it.
        traceback.print_exc()
        failure = f"{type(error).__name__}: {error}"
    if failure:
        print(f"  FAILED: {failure}", flush=True)
    return {"figures": figures, "failure": failure, "seconds": time.perf_counter() - started}


def run(parts: Sequence[Part], args: argparse.Namespace) -> bool:
    """Whether every part ran and met its targets."""
    if args.save:
        check_writable(args.save)
    subject = Subject(args.data, args.epochs, args.images, args.faults, args.sensors)
    about = setting() | {"options": " ".join(subject.options)}
    about["options"] += f" --images {args.images}" if args.images else ""
    for name, value in about.items():
        print(f"{name.capitalize():10}{value}")

    results, problems = {}, []
    for part in parts:
        result = results[part.name] = run_part(part, subject)
        missed = (figure["name"] for figure in result["figures"] if figure["met"] is False)
        problems += [f"MISSED  {part.name}: {name}" for name in missed]
        problems += [f"FAILED  {part.name}"] if result["failure"] else []
        if args.save:  # After each part, so that Ctrl-C loses only one.
            write_atomically(args.save, json.dumps(about | {"parts": results}, indent=2) + "\n")
    print("", *problems or ["No target is missed."], sep="\n")
    return not problems


def main(words: Sequence[str] | None = None, parts: Sequence[Part] = PARTS) -> int:
    args = parse(words)
    try:
        chosen = choose(parts, args.parts, args.skip)
        if args.list:
            list_parts(chosen)
            return 0
        return 0 if run(chosen, args) else 1
    except SnnhwError as error:
        print(error, file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
