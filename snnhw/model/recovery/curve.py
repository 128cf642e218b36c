"""How Q grows as the spikes arrive."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from snnhw.ir.arrays import Reals
from snnhw.model.recovery.code import RankCode
from snnhw.model.recovery.quality import Edges

PERCENTS = (0.1, 0.5, 1, 2, 3, 5, 7.5, 10, 12.5, 15, 20, 25, 30, 40, 50, 75)
MOST = 0.9
PRECISION = 0.001  # Of the share that gives MOST of the final Q.


@dataclass(frozen=True)
class Curve:
    """Shares are of the positions, at each of which one cell can fire."""

    q: dict[float, float]  # By share, up to the last spike's.
    share_for_90: float

    @property
    def q_final(self) -> float:
        return self.q[max(self.q)]


def recovery_curve(edges: Edges, code: RankCode, decode: Callable[[RankCode], Reals]) -> Curve:
    @cache
    def q_at(share: float) -> float:
        return edges.preserved_in(decode(code.at_share(share)))

    last = len(code.cells) / code.positions
    shares = [*(percent / 100 for percent in PERCENTS if percent / 100 < last), last]
    enough = MOST * q_at(last)
    high = next(share for share in shares if q_at(share) >= enough)
    low = max((share for share in shares if share < high), default=0)
    while high - low > PRECISION:
        middle = (low + high) / 2
        low, high = (low, middle) if q_at(middle) >= enough else (middle, high)
    return Curve({share: q_at(share) for share in shares}, high)
