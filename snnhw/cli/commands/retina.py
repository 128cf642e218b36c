"""Encode pictures as spikes in rank order, and measure how much of them comes back."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import snnhw
from snnhw.cli import options
from snnhw.cli.outcome import Lines, Outcome

if TYPE_CHECKING:
    from snnhw.flows.retina import Recovery

NO_EDGES = "has no edges, so Q is undefined"
CREDIT = "the astronaut Eileen Collins, by NASA, in the public domain"
DEFAULTS = {"method": "plain", "backend": "golden", "out": Path("retina"), "fit": False}
ENCODING = ("backend", "port", "baud", "timeout", "net", "fit")


def add_arguments(parser: ArgumentParser) -> None:
    add, other = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    text = "pictures of up to 2048x2048 pixels, or folders of them; by default a photograph"
    add("images", nargs="*", metavar="IMAGE", help=text)
    text = "plain (the default), focal to correct for overlap, or lsqr to decode by least squares"
    add("--method", default="plain", help=text)
    add("--size", type=int, metavar="N", help="scale pictures down to N pixels on the longer side")
    add("--spikes", type=int, metavar="N", help="stop after N spikes; by default after all")
    add("--fit", action="store_true", help="fit the rank table to these pictures, and save it")
    add("--table", type=Path, metavar="FILE", help="a table that --fit saved, for the shipped one")
    add("--net", help="a retina such as retina-64, to whose size pictures are cropped and scaled")
    options.add_shared(parser, "--backend", *options.PORT)
    options.add_out_folder(parser, "retina")
    other("--decode", action="store_true", help="each IMAGE is a saved code: write its picture")
    other("--compare", action="store_true", help="only print Q of two pictures, the original first")


def run(args: Namespace) -> Outcome:
    if args.compare:
        return _compare(args)
    if args.decode:
        return _decode(args)
    names = ("method", "backend", "net", "size", "spikes", "table", "fit", "out")
    given = {name: getattr(args, name) for name in names}
    given |= {"images": args.images} if args.images else {}
    done = snnhw.retina(port=options.port(args), **given)

    factor, exponent = done.table.power_law
    origin = "fitted to these pictures" if args.fit else args.table or "the shipped one"
    lines: Lines = [] if args.images else [("Picture", CREDIT)]
    lines += [
        (str(coded.image) if args.images else "Recovered", _summary(coded)) for coded in done.images
    ]
    if len(curves := [coded.curve for coded in done.images if coded.curve]) > 1:
        q = sum(curve.q_final for curve in curves) / len(curves)
        lines.append(
            ("Mean", _recovered(q, sum(curve.share_for_90 for curve in curves) / len(curves)))
        )
    lines += [
        ("Rank table", f"{origin}, about {factor:.0f} x rank^{-exponent:.2f}"),
        ("Figures and codes", args.out),
    ]
    images = list(map(_values, done.images))
    return Outcome({"exponent": exponent, "images": images, "files": done.files}, lines)


def _compare(args: Namespace) -> Outcome:
    _refuse_unused(args, "--compare", *ENCODING, "method", "spikes", "table", "out")
    if len(args.images) != 2:
        raise snnhw.InputError(f"--compare takes two pictures, not {len(args.images)}")
    q = snnhw.compare_pictures(*args.images, size=args.size)
    return Outcome({"q": q}, [(args.images[0], NO_EDGES) if q is None else ("Q", f"{q:.3f}")])


def _decode(args: Namespace) -> Outcome:
    _refuse_unused(args, "--decode", *ENCODING, "size")
    if not args.images:
        raise snnhw.InputError("--decode needs a spike code; `snnhw retina` saves one per picture")
    given = {name: getattr(args, name) for name in ("method", "spikes", "table", "out")}
    paths = snnhw.decode_spikes(args.images, **given)
    return Outcome({"files": paths}, list(zip(args.images, paths, strict=True)))


def _refuse_unused(args: Namespace, mode: str, *names: str) -> None:
    for name in names:
        if getattr(args, name) != DEFAULTS.get(name):
            raise snnhw.InputError(f"--{name} has no use with {mode}")


def _recovered(q: float, share: float) -> str:
    return f"Q = {q:.3f}, and 90% of it once {share:.1%} of the positions have fired"


def _summary(coded: "Recovery") -> str:
    if coded.curve is None:
        return NO_EDGES
    spikes = f"{len(coded.code.cells):,} spikes in all"
    return f"{_recovered(coded.curve.q_final, coded.curve.share_for_90)} ({spikes})"


def _values(coded: "Recovery") -> dict[str, Any]:
    code, curve = coded.code, coded.curve
    return {
        "image": coded.image,
        "height": code.height,
        "width": code.width,
        "positions": code.positions,
        "spikes": len(code.cells),
        "q_final": curve and curve.q_final,
        "share_for_90": curve and curve.share_for_90,
        "curve": curve and [{"share": share, "q": q} for share, q in curve.q.items()],
        "note": None if curve else f"the picture {NO_EDGES}",
    }
