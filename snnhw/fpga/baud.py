"""The baud rates that a clock, a USB bridge and the driver can all work with."""

from snnhw.fpga.boards import Board
from snnhw.spec.errors import InputError

MAX_BAUD_ERROR = 0.02
MIN_CYCLES_PER_BIT = 4
USUAL_BAUDS = (3_000_000, 115_200, 2_000_000, 1_000_000, 921_600, 460_800, 230_400)
# A bitstream is built only for one of these, and the driver tries them in this order.
BAUDS = (
    *USUAL_BAUDS,
    *(6_000_000, 12_000_000, 8_000_000, 4_000_000, 2_400_000, 1_500_000, 1_200_000),
    *(750_000, 600_000, 576_000, 500_000, 250_000, 128_000),
    *(57_600, 38_400, 19_200, 14_400, 9_600, 4_800, 2_400, 1_200),
)


def cycles_per_bit(clock_mhz: float, baud: int) -> int:
    if baud < min(BAUDS):
        raise InputError(f"the baud rate must be at least {min(BAUDS):,}, not {baud}")
    if problem := baud_problem(clock_mhz, baud):
        raise InputError(
            f"a clock of {clock_mhz:g} MHz can't make {baud:,} baud: {problem}; "
            f"use {_nearest(clock_mhz, baud, USUAL_BAUDS)}, or another --clock"
        )
    return round(clock_mhz * 1e6 / baud)


def baud_problem(clock_mhz: float, baud: int) -> str | None:
    exact = clock_mhz * 1e6 / baud
    if not MIN_CYCLES_PER_BIT <= exact < 2**32:
        return f"a bit would last {exact:.3g} cycles, and needs {MIN_CYCLES_PER_BIT} or more"
    if (error := abs(exact / round(exact) - 1)) > MAX_BAUD_ERROR:
        return f"it misses by {error:.1%}, and a UART bears {MAX_BAUD_ERROR:.0%}"
    return None


def check_bridge(board: Board) -> None:
    if board.max_baud and board.baud > board.max_baud:
        raise InputError(
            f"the USB bridge of {board.name} takes up to {board.max_baud:,} baud, "
            f"not {board.baud:,}; use a lower --baud"
        )


def check_findable(board: Board) -> None:
    """Refuse a rate at which the driver would not look for the board."""
    if board.baud not in BAUDS:
        rates = tuple(rate for rate in BAUDS if rate <= (board.max_baud or rate))
        raise InputError(
            f"{board.baud:,} baud is not one of the standard rates that the driver tries; "
            f"use {_nearest(board.clock_mhz, board.baud, rates)}"
        )


def _nearest(clock_mhz: float, baud: int, rates: tuple[int, ...]) -> str:
    good = [rate for rate in rates if not baud_problem(clock_mhz, rate)]
    return f"--baud {min(good, key=lambda rate: abs(rate - baud))}" if good else "a lower --baud"
