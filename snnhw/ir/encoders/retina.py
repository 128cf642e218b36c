"""The rank-order retina's integers."""

from dataclasses import dataclass
from decimal import Context, Decimal, localcontext
from functools import cache
from itertools import accumulate, pairwise
from operator import mul

from snnhw.ir.encoders.encoder import Encoder
from snnhw.ir.inputs import ImageInput
from snnhw.ir.train import Train
from snnhw.spec.retina import CENTRE_SIGMA, SURROUND_RATIO, Retina, count_positions, reach

TAP_UNIT = 960  # The largest round number with which every tap has 10 bits.
LINE_SHIFT, SUM_SHIFT = 7, 10  # Bits dropped after the vertical pass, and after the horizontal one.
MANTISSA_BITS = 5  # Of a sort key, after the leading one.


@dataclass(frozen=True)
class RetinaEncoder(Encoder):
    name = "retina"

    height: int
    width: int
    scales: int
    spikes: int  # The most in one image.
    steps: int

    @property
    def positions(self) -> int:
        return count_positions(self.height, self.width, self.scales)

    @property
    def cells(self) -> int:
        return 2 * self.positions

    @property
    def spikes_per_step(self) -> int:
        return -(-self.spikes // self.steps)

    @property
    def tap_sum(self) -> int:
        """The coarsest scale's, which is the largest."""
        return sum(taps(self.scales - 1)[0])

    @property
    def line_limit(self) -> int:
        return 255 * self.tap_sum >> LINE_SHIFT

    @property
    def response_limit(self) -> int:
        return self.line_limit * self.tap_sum >> SUM_SHIFT

    @property
    def keys(self) -> int:
        """More than any response's sort key."""
        return self.response_limit.bit_length() - MANTISSA_BITS + 1 << MANTISSA_BITS

    @property
    def output(self) -> Train:
        return Train(self.cells, self.steps, self.spikes, self.spikes)


def lower(keys: Retina, image: ImageInput) -> RetinaEncoder:
    positions = count_positions(image.height, image.width, keys.scales)
    spikes = min(keys.spikes or positions, positions)
    return RetinaEncoder(image.height, image.width, keys.scales, spikes, keys.steps)


@cache
def taps(scale: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The centre's and the surround's taps, from -reach to reach.

    Both have exactly the same sum, so that an even patch gives 0. It is TAP_UNIT over the root of
    the kernel's norm: after two passes all scales are in one unit, with no multiplier or shifter.
    """
    # Decimal's exp is correctly rounded and the C library's is not, so all machines agree.
    with localcontext(Context()):
        sigma = Decimal(CENTRE_SIGMA) * 2**scale
        centre, surround = (
            _gaussian(width, reach(scale)) for width in (sigma, SURROUND_RATIO * sigma)
        )
        own, shared, other = (
            Decimal(sum(map(mul, *pair))) ** 2
            for pair in ((centre, centre), (centre, surround), (surround, surround))
        )
        total = round(TAP_UNIT / (own - 2 * shared + other).sqrt().sqrt())
        return _rounded(centre, total), _rounded(surround, total)


def _gaussian(sigma: Decimal, radius: int) -> list[Decimal]:
    bell = [(-((at / sigma) ** 2) / 2).exp() for at in range(-radius, radius + 1)]
    total = sum(bell)
    return [height / total for height in bell]


def _rounded(shares: list[Decimal], total: int) -> tuple[int, ...]:
    """Symmetric whole numbers with this total. Each carries its rounding error inwards."""
    running = [0, *(round(so_far * total) for so_far in accumulate(shares[: len(shares) // 2]))]
    side = [after - before for before, after in pairwise(running)]
    return *side, total - 2 * running[-1], *reversed(side)
