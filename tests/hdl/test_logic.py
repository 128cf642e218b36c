import pytest
from amaranth import Const, Module, signed
from amaranth.sim import Simulator

from snnhw.hdl.lib.logic import below, exceeds, saturate
from snnhw.hdl.lib.pipeline import powers_of_two


def evaluate(expressions):
    values = []

    async def testbench(ctx):
        values.extend(map(ctx.get, expressions))

    simulator = Simulator(Module())
    simulator.add_testbench(testbench)
    simulator.run()
    return values


def test_saturate():
    values = range(-32, 32)
    clamped = evaluate(saturate(Const(value, signed(6)), 4) for value in values)
    assert clamped == [max(-7, min(7, value)) for value in values]


def test_below():
    pairs = [(value, limit) for value in range(16) for limit in range(19)]
    assert evaluate(below(Const(a, 4), b) for a, b in pairs) == [a < b for a, b in pairs]


# The wide values are compared in halves, and differ in either of them or in both.
WIDE = [high * 2**15 + low for high in (-(2**15), -1, 0, 1, 2**15 - 1) for low in (0, 1, 2**15 - 1)]


@pytest.mark.parametrize(("bits", "values"), [(4, range(-8, 8)), (31, WIDE)])
def test_exceeds(bits, values):
    pairs = [(a, b) for a in values for b in values]
    found = evaluate(exceeds(Const(a, signed(bits)), Const(~b, signed(bits))) for a, b in pairs)
    assert found == [a > b for a, b in pairs]


@pytest.mark.parametrize(
    ("factor", "powers"), [(0, []), (7, [-1, 8]), (-6, [2, -8]), (102, [-2, 8, -32, 128])]
)
def test_powers_of_two(factor, powers):
    assert powers_of_two(factor) == powers
