"""The constants of a bank of band-pass filters on the mel scale.

A band is a resonator with two states. For each sample x, with m the mean of x and the one before:

    integral -= band
    band += damping * (m - band) + stiffness * integral

That is the usual second-order peak filter, with a gain of 1 at its centre. In this form a low band
at a high sample rate needs no more precise coefficients than any other.
"""

import decimal
import math
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from snnhw.ir.inputs import READING

GUARD_BITS = 6  # Both states have this many bits below a sample's lowest.
DAMPING_TERMS, STIFFNESS_TERMS = 2, 4
TERMS = DAMPING_TERMS + STIFFNESS_TERMS
MAX_EXPONENT, MIN_EXPONENT = 2, -29  # Of a term.
MEL_CORNER_HZ = 700
PI = Decimal("3.141592653589793238462643383")


class Term(NamedTuple):
    """`sign * 2 ** exponent`. A product with it is a shift, which rounds down before the sign."""

    sign: int
    exponent: int

    @property
    def value(self) -> Decimal:
        return self.sign * Decimal(2) ** self.exponent


class Band(NamedTuple):
    centre: float  # In Hz.
    width: float  # In Hz, between the points at half the power.
    damping: float
    stiffness: float
    terms: tuple[Term, ...]  # Those that sum to about the damping, and then the stiffness's.

    @property
    def rounded(self) -> tuple[float, float]:
        """The damping and the stiffness that the terms make."""
        values = [math.ldexp(*term) for term in self.terms]
        return sum(values[:DAMPING_TERMS]), sum(values[DAMPING_TERMS:])

    @property
    def limits(self) -> tuple[int, int]:
        """Bounds on the magnitudes of `band` and `integral` in integers, for any input."""
        damping, stiffness = self.rounded
        real = 1 - (damping + stiffness) / 2
        pole = complex(real, math.sqrt(1 - damping - real * real))

        def gain(*numerator: int) -> float:
            """Bounds the summed magnitudes of an impulse response by those of its envelope."""
            at_pole = sum(factor / pole**delay for delay, factor in enumerate(numerator))
            return 1 + abs(at_pole) * abs(pole) ** 2 / pole.imag / (1 - abs(pole))

        # The samples drive the states through their mean, and each term rounds by less than 1.
        drive = damping / 2 * (-READING.low << GUARD_BITS)
        band = drive * gain(1, 0, -1) + TERMS * gain(1, -1)
        return math.ceil(band), math.ceil(drive * gain(1, 1) + TERMS * gain(1))


@cache
def mel_bands(count: int, low: int, high: int, bandwidth: float, rate: int) -> tuple[Band, ...]:
    """`bandwidth` is a share of the spacing.

    The work is done in decimals, because the last bit of a sine or a logarithm in floating point
    depends on the machine, and could change a term.
    """
    with decimal.localcontext(decimal.Context(prec=28, rounding=decimal.ROUND_HALF_EVEN)):
        step = (Decimal(MEL_CORNER_HZ + high) / (MEL_CORNER_HZ + low)).ln() / (count - 1)
        bands = []
        for number in range(count):
            centre = (MEL_CORNER_HZ + low) * (step * number).exp() - MEL_CORNER_HZ
            width = Decimal(bandwidth) * step * (MEL_CORNER_HZ + centre)
            # A wider band would no longer resonate.
            widest = min(centre, Decimal(rate) / 2 - centre, Decimal(rate) / 8)
            bands.append(_band(centre, min(width, widest), rate))
        return tuple(bands)


def _band(centre: Decimal, width: Decimal, rate: int) -> Band:
    sine, cosine = _sine(PI * width / rate), _sine(PI / 2 - PI * width / rate)
    damping, turn = 2 * sine / (sine + cosine), 2 * _sine(PI * centre / rate) ** 2
    terms = _nearest_terms(damping, DAMPING_TERMS)
    # The stiffness follows the rounded damping, so that the centre stays where it is.
    terms += _nearest_terms((2 - sum(term.value for term in terms)) * turn, STIFFNESS_TERMS)
    return Band(float(centre), float(width), float(damping), float((2 - damping) * turn), terms)


def _nearest_terms(value: Decimal, count: int) -> tuple[Term, ...]:
    """Each is the signed power of two that is nearest to what the ones before it left over."""
    terms = []
    for _ in range(count):
        exponent = MAX_EXPONENT
        while exponent > MIN_EXPONENT and 4 * abs(value) < 3 * Decimal(2) ** exponent:
            exponent -= 1
        terms.append(Term(-1 if value < 0 else 1, exponent))
        value -= terms[-1].value
    return tuple(terms)


def _sine(angle: Decimal) -> Decimal:
    """By its Taylor series, for angles up to a right one."""
    powers = range(1, 30, 2)
    return sum((angle**n * (-1) ** (n // 2) / math.factorial(n) for n in powers), Decimal(0))
