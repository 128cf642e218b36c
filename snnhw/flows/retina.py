"""`retina`: how much of each picture its rank-order code holds, as Sen and Furber measure it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from snnhw.data.images.scenes import PHOTOGRAPH, picture_files
from snnhw.flows import progress
from snnhw.flows.board import PortLike
from snnhw.flows.encoding import choose_eye
from snnhw.flows.inputs import Net
from snnhw.model.recovery.code import RankCode, load_code
from snnhw.model.recovery.curve import Curve, recovery_curve
from snnhw.model.recovery.decoding import check_pairing, reconstruct
from snnhw.model.recovery.quality import Edges
from snnhw.model.recovery.table import RankTable, fit_table, load_table, shipped_table
from snnhw.report import retina as draw
from snnhw.spec.errors import InputError
from snnhw.spec.files import about_to_write, check_folder, write_all

METHODS = ("plain", "focal", "lsqr")
SHOWN_SHARES = (0.01, 0.05, 0.1, 0.5)

Paths = Iterable[str | Path] | str | Path


@dataclass(frozen=True)
class Recovery:
    image: Path
    code: RankCode
    curve: Curve | None  # None for a picture with no edges, of which Q is undefined.


@dataclass(frozen=True)
class Study:
    table: RankTable
    images: list[Recovery]
    files: list[Path]


def retina(
    images: Paths = PHOTOGRAPH,
    *,
    method: str = "plain",
    backend: str = "golden",
    port: PortLike = None,
    net: Net | None = None,
    size: int | None = None,
    spikes: int | None = None,
    table: str | Path | None = None,
    fit: bool = False,
    out: str | Path = "retina",
) -> Study:
    """Encode pictures, decode them again, and write their codes and the paper's figures.

    Pictures keep their size, unless `size` bounds their longer side or a `net` crops and scales
    them to its own. The rank table is the shipped one, the file `table`, or with `fit` their own.
    """
    check_folder(out := Path(out))
    corrected, least_squares = _choices(method, spikes)
    if fit and table is not None:
        raise InputError("give either --table or --fit, not both")
    names = _names(paths := _pictures(images))
    outputs = [f"{name}.{end}" for name in names for end in ("reconstructions.png", "spikes.npz")]
    outputs += ["filters.png", "table.png", "quality.png", *["table.npz"] * fit]
    with about_to_write(*(out / name for name in outputs)):
        ranks = shipped_table(corrected) if table is None else load_table(table)
        check_pairing(corrected, ranks, least_squares)
        eye = choose_eye(backend, port, net, corrected)
        originals = [eye.look_at(path, size) for path in paths]

    files: dict[Path, bytes] = {}
    if fit:
        with progress.status("fitting the table"):
            ranks = fit_table(originals, scales=eye.retina.scales, corrected=corrected)
        files[out / "table.npz"] = ranks.to_bytes()
    decode = partial(reconstruct, table=ranks, least_squares=least_squares)
    recoveries = []
    with progress.bar("retina", len(paths)) as bar:
        for path, name, original, code in zip(
            paths, names, originals, eye.encode(originals), strict=True
        ):
            code, edges = code.first(spikes), Edges(original)
            curve = recovery_curve(edges, code, decode) if edges else None
            recoveries.append(Recovery(path, code, curve))
            last = len(code.cells) / code.positions
            shares = [*(share for share in SHOWN_SHARES if share < last), last]
            stages = ((share, decode(code.at_share(share))) for share in shares)
            files[out / f"{name}.reconstructions.png"] = draw.reconstructions(
                original, stages, curve
            )
            files[out / f"{name}.spikes.npz"] = code.to_bytes()
            bar.update()

    files[out / "filters.png"] = draw.filters(eye.retina.scales)
    files[out / "table.png"] = draw.rank_table(ranks)
    if curves := {
        name: recovery.curve
        for name, recovery in zip(names, recoveries, strict=True)
        if recovery.curve
    }:
        files[out / "quality.png"] = draw.quality(curves)
    write_all(files)
    return Study(ranks, recoveries, list(files))


def decode_spikes(
    codes: Paths,
    *,
    method: str = "plain",
    spikes: int | None = None,
    table: str | Path | None = None,
    out: str | Path = "retina",
) -> list[Path]:
    """Write the picture that each saved code stands for. A code says itself if it is FoCal's."""
    check_folder(out := Path(out))
    corrected, least_squares = _choices(method, spikes)
    paths, files = _listed(codes), {}
    outputs = [out / f"{name.removesuffix('.spikes')}.decoded.png" for name in _names(paths)]
    with about_to_write(*outputs):
        ranks, loaded = None if table is None else load_table(table), list(map(load_code, paths))
    for path, output, code in zip(paths, outputs, loaded, strict=True):
        if corrected and not code.corrected:
            raise InputError(f"{path} is a plain code, and focal is a way to encode")
        image = reconstruct(code.first(spikes), ranks, least_squares=least_squares)
        files[output] = draw.picture(image)
    write_all(files)
    return list(files)


def compare_pictures(
    original: str | Path, other: str | Path, size: int | None = None
) -> float | None:
    """Q of two picture files, or None if the original has no edges."""
    eye = choose_eye("float", None, None, corrected=False)
    first, second = (eye.look_at(Path(image), size) for image in (original, other))
    return edges.preserved_in(second) if (edges := Edges(first)) else None


def _choices(method: str, spikes: int | None) -> tuple[bool, bool]:
    """Whether to correct for overlap, and whether to decode by least squares."""
    if (method := method.lower()) not in METHODS:
        raise InputError(f"there is no method {method}; there are {', '.join(METHODS)}")
    if spikes is not None and spikes < 1:
        raise InputError(f"spikes must be at least 1, not {spikes}")
    return method == "focal", method == "lsqr"


def _listed(paths: Paths) -> list[Path]:
    listed = [Path(paths)] if isinstance(paths, str | Path) else list(map(Path, paths))
    if not listed:
        raise InputError("there are no files to work on")
    return listed


def _pictures(images: Paths) -> list[Path]:
    """A folder stands for the pictures in it."""
    paths = []
    for path in _listed(images):
        if path.suffix.lower() == ".npz":
            raise InputError(f"{path} is not a picture; a spike code needs --decode")
        if not (found := picture_files(path) if path.is_dir() else [path]):
            raise InputError(f"there are no pictures in {path}")
        paths += found
    return paths


def _names(paths: list[Path]) -> list[str]:
    """A name for each one's results. No two are alike, even where letter case doesn't count."""
    names: dict[str, str] = {}
    for path in paths:
        name, number = path.stem, 1
        while name.lower() in names:
            number += 1
            name = f"{path.stem}-{number}"
        names[name.lower()] = name
    return list(names.values())
