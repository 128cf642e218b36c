"""The random numbers: PRBS31 (x^31 + x^28 + 1), sixteen bits at a time."""

from snnhw.ir.arrays import Integers
from snnhw.model.jit import inlined


@inlined
def advance(state: int) -> int:
    """The low half of the new state is the number drawn."""
    return (state & 0xFFFF) << 16 | (state >> 15 ^ state >> 12) & 0xFFFF


@inlined
def unpack(generator: Integers) -> int:
    return int(generator[1]) << 16 | int(generator[0])


@inlined
def pack(state: int, generator: Integers) -> None:
    generator[1], generator[0] = state >> 16, state & 0xFFFF


@inlined
def draw(generator: Integers) -> int:
    """Advance a generator's two words in place and return the new low one."""
    state = advance(unpack(generator))
    pack(state, generator)
    return state & 0xFFFF
