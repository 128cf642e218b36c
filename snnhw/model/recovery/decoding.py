"""From a rank-order code back to an image."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, lsqr

from snnhw.ir.arrays import Reals
from snnhw.model.floating.retina import filter_bank
from snnhw.model.recovery.code import RankCode
from snnhw.model.recovery.table import RankTable, shipped_table
from snnhw.spec.errors import InputError

LSQR_ITERATIONS = 10


def reconstruct(
    code: RankCode, table: RankTable | None = None, *, least_squares: bool = False
) -> Reals:
    """The sum of sign * table[rank] * kernel. Its mean and its contrast mean nothing.

    With `least_squares`, it is instead the image whose responses come nearest to those amounts,
    and to zero where no cell has fired.
    """
    table = table or shipped_table(code.corrected)
    check_pairing(code.corrected, table, least_squares)
    bank, amounts = filter_bank(code.height, code.width, code.scales), np.zeros(code.positions)
    magnitudes = table.for_positions(code.positions, len(code.cells))
    amounts[code.cells >> 1] = np.where(code.cells & 1, -magnitudes, magnitudes)
    if not least_squares:
        return bank.superpose(amounts)
    maps = {
        "matvec": lambda image: bank.respond(image.reshape(1, *bank.shape))[0],
        "rmatvec": lambda amounts: bank.superpose(amounts).ravel(),
    }
    retina = LinearOperator(shape=(bank.positions, code.height * code.width), dtype=float, **maps)
    return lsqr(retina, amounts, iter_lim=LSQR_ITERATIONS)[0].reshape(bank.shape)


def check_pairing(corrected: bool, table: RankTable, least_squares: bool) -> None:
    if table.corrected != corrected:
        has, needs = ("focal", "plain") if table.corrected else ("plain", "focal")
        raise InputError(f"the rank table was fitted for {has} codes, and this is a {needs} one")
    if corrected and least_squares:
        raise InputError("lsqr decodes plain codes, and this one is corrected for overlap already")
