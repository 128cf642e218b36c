"""The arguments that several commands share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import snnhw
from snnhw.fpga.boards import BOARDS
from snnhw.spec.description import PRESETS
from snnhw.spec.files import about_to_write

CONFIG = f"a preset ({', '.join(PRESETS)}) or a TOML description"


def lanes(text: str) -> int | tuple[int, ...]:
    return tuple(map(int, text.split(","))) if "," in text else int(text)


SHARED: dict[str, dict[str, Any]] = {
    "config": {"metavar": "CONFIG", "help": CONFIG},
    "model": {"metavar": "MODEL", "help": "a file that train or import wrote"},
    "net": {"metavar": "NET", "help": f"a model file, {CONFIG}"},
    "--data": {
        "default": "sample",
        "help": "a folder for each class with pictures, CSV, WAV or event files; CSV, .npz or IDX "
        "files; mnist (downloaded once); or sample (the default: digits, or synthetic sensor data)",
    },
    "--backend": {"default": "golden", "help": "golden (the default), float, rtl or board"},
    "--port": {"metavar": "P", "help": "a board's serial port, such as /dev/ttyUSB1 or COM4"},
    "--baud": {"type": int, "metavar": "N", "help": "by default, the standard rates are tried"},
    "--timeout": {
        "type": float,
        "metavar": "S",
        "help": "seconds without progress before giving up on a board; 10 by default",
    },
    "--keep-model": {
        "action": "store_true",
        "help": "go on with what the board has learned from MODEL; by default MODEL is loaded",
    },
    "--board": {
        "default": "icebreaker",
        "help": f"{', '.join(BOARDS)}, or a platform of amaranth-boards; icebreaker by default",
    },
    "--seed": {"type": int, "metavar": "N", "help": "instead of the description's seed"},
    "--epochs": {"type": int, "metavar": "N", "help": "instead of the description's epochs"},
    "--images": {"type": int, "metavar": "N", "help": "only the first N samples"},
    "--lanes": {
        "type": lanes,
        "metavar": "N[,N...]",
        "help": "neurons per cycle in the first layer or in each, or a lone retina's pixels per "
        "cycle; by default the fastest that fits",
    },
    "--json": {"action": "store_true", "help": "print one JSON object and nothing else"},
}
PORT = ("--port", "--baud", "--timeout")


def add_shared(parser: ArgumentParser, *names: str) -> None:
    for name in names:
        parser.add_argument(name, **SHARED[name])


def add_optional_config(parser: ArgumentParser, default: str | None) -> None:
    text = f"{CONFIG}; {default or 'the one for the kind of data'} by default"
    parser.add_argument("config", metavar="CONFIG", nargs="?", default=default, help=text)


def add_out_folder(parser: ArgumentParser, default: str | None = None) -> None:
    text = "folder for the results" + (f"; {default} by default" if default else "")
    parser.add_argument(
        "--out", type=Path, default=default, required=not default, metavar="DIR", help=text
    )


def add_out_model(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, required=True, metavar="MODEL", help="the model file to write"
    )


@contextmanager
def model_output(path: Path) -> Iterator[None]:
    """Around the work whose result `save_model` will write."""
    from snnhw.model.archive import check_replaceable
    from snnhw.model.file import FORM

    if path.suffix.lower() == ".toml":
        raise snnhw.InputError(f"--out {path} is a description's name; use one like model.npz")
    check_replaceable(path, FORM)
    with about_to_write(path):
        yield


def save_model(model: "snnhw.Model", args: Namespace) -> None:
    model.save(args.out)
    if args.port:
        from snnhw.flows.board_records import note_saved

        note_saved(args.out)


def add_rates(parser: ArgumentParser) -> None:
    parser.add_argument("--clock", type=float, metavar="MHZ", help="instead of the board's own")
    parser.add_argument("--baud", type=int, metavar="N", help="instead of the board's own")


def port(args: Namespace, rescue: Path | None = None) -> "snnhw.Port | None":
    values = {name: getattr(args, name, None) for name in ("baud", "timeout", "keep_model")}
    given = {
        key: value for key, value in values.items() if value is not None and value is not False
    }
    if args.port is None and given:
        raise snnhw.InputError(f"--{next(iter(given)).replace('_', '-')} needs a board's --port")
    return None if args.port is None else snnhw.Port(args.port, rescue=rescue, **given)
