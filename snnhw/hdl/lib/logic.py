"""Small combinational functions, in the forms that map well to LUTs and carry chains."""

from collections.abc import Sequence

from amaranth import Cat, Const, Mux, Value

LONGEST_CHAIN = 24  # Bits that an UP5K compares in one carry chain, with time left to act on it.


def choose(values: Sequence[Value], index: Value) -> Value:
    """`values[index]` as a tree of multiplexers, which is smaller than a shifter or a case."""
    if len(values) == 1:
        return values[0]
    bit = (len(values) - 1).bit_length() - 1
    return Mux(index[bit], choose(values[1 << bit :], index), choose(values[: 1 << bit], index))


def look_up(index: Value, table: Sequence[int]) -> Value:
    """`table[index]`, for a small table of constants."""
    return choose([Const(entry) for entry in table], index)


def count_ones(bits: Sequence[Value]) -> Value:
    """For a few bits. As gates, each bit of the count is one LUT and needs no carry chain."""
    count: list[Value] = []
    for number, carry in enumerate(bits, 1):
        for place, bit in enumerate(count):
            count[place], carry = bit ^ carry, bit & carry
        count += [carry] * (number.bit_length() - len(count))
    return Cat(*count)


def below(value: Value, limit: int) -> Value:
    """`value < limit` for an unsigned value. With a constant, gates beat a carry chain."""
    if limit >= 1 << len(value):
        return Const(1)
    bits, result = limit.bit_length(), Const(0)
    for bit in range(bits):
        result = ~value[bit] | result if limit >> bit & 1 else ~value[bit] & result
    return result & (value >> bits == 0)


def exceeds(value: Value, inverted: Value) -> Value:
    """`value > ~inverted`, both signed. A bound that is kept inverted needs no inverters here."""
    bits = min(len(value), len(inverted))
    if bits <= LONGEST_CHAIN:
        return ~(value + inverted)[-1]
    # The upper halves are added with and without a carry, and the lower halves' carry chooses.
    half = bits // 2
    sums = (
        Cat(carry, value[half:]).as_signed() + Cat(carry, inverted[half:]).as_signed()
        for carry in (Const(1), Const(0))
    )
    return ~Mux((value[:half] + inverted[:half])[-1], *(total[-1] for total in sums))


def overflows(value: Value, bits: int) -> Value:
    """Whether `saturate` changes this value."""
    top, rest = value[bits - 1 :], value[: bits - 1]
    return top.any() & ~(top.all() & rest.any())


def saturate(value: Value, bits: int) -> Value:
    """Clamp a signed value to +-(2^(bits - 1) - 1), by looking at bits and not by comparing."""
    limit = 2 ** (bits - 1) - 1
    negative, top, rest = value[-1], value[bits - 1 :], value[: bits - 1]
    too_high = ~negative & top.any()
    too_low = negative & ~(top.all() & rest.any())
    return Mux(too_high, limit, Mux(too_low, -limit, value))[:bits].as_signed()
