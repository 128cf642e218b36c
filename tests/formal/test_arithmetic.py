"""Saturating arithmetic never wraps, and the forms made for LUTs equal the plain ones."""

import pytest
from amaranth import Assert, Module, Mux, Signal, signed

from snnhw.hdl.lib import logic, pipeline
from tests.formal.prover import implies, past, prove, refute
from tests.support import plant


def saturation():
    """For results of 2 to 24 bits, from values that are up to 8 bits wider."""
    m, value = Module(), Signal(32)
    for bits in range(2, 25):
        limit = 2 ** (bits - 1) - 1
        for extra in (0, 1, 2, 8):
            wide = value[: bits + extra].as_signed()
            clamped = Mux(wide > limit, limit, Mux(wide < -limit, -limit, wide))
            m.d.comb += Assert(logic.saturate(wide, bits) == clamped)
    return m, [value]


def comparison():
    m, a, b = Module(), Signal(24), Signal(24)
    for bits in range(1, 25):
        value, bound = a[:bits].as_signed(), b[:bits].as_signed()
        m.d.comb += Assert(logic.exceeds(value, ~bound) == (value > bound))
    for limit in (*range(34), 120, 784, 65535, 65536):
        m.d.comb += Assert(logic.below(a[:16], limit) == (a[:16] < limit))
    return m, [a, b]


def sums():
    """Each adder of the tree has as few bits as its range needs, and none too few."""
    m, a, b, c = Module(), Signal(signed(5)), Signal(5), Signal(4)
    wide = pipeline.Term(a, -16, 15), pipeline.Term(b, 0, 31), pipeline.Term(c, 0, 15)
    one_bit = pipeline.Term(a[0], 0, 1)  # With it, a sum just reaches a power of two.
    for terms in ([7 * wide[0], -3 * wide[1], wide[2]], [wide[1], one_bit]):
        total = pipeline.weighted_sum(m, terms, "sum")
        exact, filled = sum(term.factor * term.signal for term in terms).as_signed(), 1
        for _ in range(pipeline.sum_cycles(term.factor for term in terms)):
            exact, filled = past(m, exact).as_signed(), past(m, filled)
        m.d.comb += Assert(implies(filled, total.value == exact))
    return m, [a, b, c]


FAULTS = {
    saturation: (logic, "saturate", "top.all() & rest.any()", "top.all()"),
    comparison: (logic, "below", "value >> bits == 0", "value >> bits + 1 == 0"),
    sums: (pipeline, "add", "max(high, 1) + 1", "max(high // 2, 1) + 1"),
}


@pytest.mark.parametrize("claim", FAULTS)
def test_proved(claim):
    prove(*claim(), depth=4 if claim is sums else 1)


@pytest.mark.parametrize("claim", FAULTS)
def test_refuted_with_a_fault(monkeypatch, claim):
    plant(monkeypatch, *FAULTS[claim])
    refute(*claim())
