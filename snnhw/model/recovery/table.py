"""The rank table: how strong the cell of each rank is on average. A decoder knows no more."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from snnhw.ir.arrays import Reals
from snnhw.model.archive import open_archive, pack, write_archive
from snnhw.model.floating.retina import ROUNDING, filter_bank, responses
from snnhw.model.recovery.code import check_image
from snnhw.model.recovery.focal import fire_with_correction
from snnhw.spec.errors import InputError
from snnhw.spec.retina import MAX_PICTURE_SQUARE, MAX_SCALES, count_positions

FORM = "snnhw rank table"
SHIPPED = Path(__file__).with_name("tables")
FIRST_VALUE = 100
BINS = 256  # A table keeps the means of this many bins on a log scale, and as many even ones.


class PowerLaw(NamedTuple):
    """value = factor * rank ** -exponent"""

    factor: float
    exponent: float


@dataclass(frozen=True)
class RankTable:
    ranks: Reals  # From 1 up to the number of positions that it was fitted for.
    values: Reals
    corrected: bool = False  # It is for FoCal's codes.

    @property
    def positions(self) -> int:
        return round(self.ranks[-1])

    def for_positions(self, positions: int, spikes: int | None = None) -> Reals:
        """The values of the first ranks. At another size, equal shares of the positions match."""
        ranks = np.arange(positions if spikes is None else spikes) + 0.5
        return np.interp(ranks * self.positions / positions + 0.5, self.ranks, self.values)

    @cached_property
    def power_law(self) -> PowerLaw:
        """By least squares on the values. On their logarithms, the weak tail would decide it."""
        values = self.for_positions(self.positions)
        ranks = np.arange(1.0, len(values) + 1)
        fit = least_squares(lambda law: law[0] * ranks ** -law[1] - values, [FIRST_VALUE, 0.5])
        return PowerLaw(*fit.x.tolist())

    def to_bytes(self) -> bytes:
        arrays = {"ranks": self.ranks, "values": self.values}
        return pack(FORM, {"corrected": self.corrected}, arrays)

    def save(self, path: str | Path) -> Path:
        return write_archive(Path(path), FORM, self.to_bytes())


def fit_table(
    images: Sequence[np.ndarray], *, scales: int = MAX_SCALES, corrected: bool = False
) -> RankTable:
    """The mean magnitude at each rank, for the size of the largest image."""
    for image in images:
        check_image(image, scales)
    sizes = (count_positions(image.shape[0], image.shape[1], scales) for image in images)
    positions = max(sizes, default=1)
    total = np.zeros(positions)
    for image in images:
        own = _magnitudes(image, scales, corrected)
        total += RankTable(np.arange(1, len(own) + 1, dtype=np.float64), own).for_positions(
            positions
        )
    if total[0] < ROUNDING:
        raise InputError("no cell fires for these images, so no table can be fitted to them")

    spaced = [space(1, positions, BINS) for space in (np.geomspace, np.linspace)]
    firsts = np.unique(np.rint(spaced).astype(int))
    widths = np.diff(firsts, append=positions + 1)
    means = np.add.reduceat(total, firsts - 1) / widths
    return RankTable(firsts + (widths - 1) / 2, means * FIRST_VALUE / means[0], corrected)


def _magnitudes(image: np.ndarray, scales: int, corrected: bool) -> Reals:
    values = responses(image[None], scales)[0]
    if not corrected:
        return np.sort(np.abs(values))[::-1]
    _, fired = fire_with_correction(filter_bank(*image.shape, scales), values)
    return np.pad(fired, (0, len(values) - len(fired)))


def load_table(path: str | Path) -> RankTable:
    with open_archive(Path(path), FORM, "rank table", "snnhw retina --fit") as archive:
        ranks, values = (archive.array(name).astype(float) for name in ("ranks", "values"))
        if ranks.ndim != 1 or ranks.shape != values.shape or not len(ranks):
            raise InputError("it needs one value for each of its ranks")
        if not (
            np.all(np.diff(ranks) > 0) and 1 <= ranks[0] <= ranks[-1] < 4 * MAX_PICTURE_SQUARE**2
        ):
            raise InputError("its ranks must rise, from 1 up to the positions of a picture")
        if not (np.all(np.isfinite(values) & (values >= 0)) and values[0] > 0):
            raise InputError("its values must be magnitudes, and the first above 0")
        return RankTable(ranks, values, bool(archive.header.get("corrected")))


@cache
def shipped_table(corrected: bool) -> RankTable:
    return load_table(SHIPPED / ("focal.npz" if corrected else "plain.npz"))
