"""Where Yosys puts a memory: in the kind and shape of RAM that costs least by its own weights."""

from typing import NamedTuple

from snnhw.ir.mapping import SPRAM_DEPTH, SPRAM_WIDTH

MULTIPLEXER_COST = 0.5  # For each bit that is chosen among stretches, and each write enable.
PORT_COST, BYPASS_COST = 2, 6  # For a read port of its own, and for making that transparent.
ROM_BIT_COST = 1 / 16  # In logic, where a bit that can be written costs 1.


class Kind(NamedTuple):
    """As the memory libraries that come with Yosys describe it."""

    shapes: tuple[tuple[int, int], ...]  # (width, depth)
    byte: int  # The bits that share a write enable.
    cost: int


class Request(NamedTuple):
    width: int
    depth: int
    parts: int = 1  # Of a word, that are written on their own. A ROM has none.
    transparent: bool = False


class RamChoice(NamedTuple):
    cost: float
    kind: Kind | None  # None for plain logic.
    rams: int = 0
    stretches: int = 1  # Into which the depth is cut, and among which a read has to choose.


SPRAM = Kind(((SPRAM_WIDTH, SPRAM_DEPTH),), 4, 2048)
LUT_RAM = Kind(((4, 16),), 4, 4)
BLOCK_RAMS = {
    "ice40": Kind(((2, 2048), (4, 1024), (8, 512), (16, 256)), 1, 64),
    "ecp5": Kind(((1, 16384), (2, 8192), (4, 4096), (9, 2048), (18, 1024), (36, 512)), 9, 128),
}


def map_freely(memory: Request, family: str) -> RamChoice:
    """For a memory that doesn't say where it goes."""
    bits = memory.width * memory.depth
    options = [RamChoice(bits * (1 if memory.parts else ROM_BIT_COST), None)]
    if family == "ecp5" and memory.parts:
        options.append(map_onto(memory, LUT_RAM))
    return min([*options, map_onto(memory, BLOCK_RAMS[family])], key=lambda choice: choice.cost)


def map_onto(memory: Request, kind: Kind) -> RamChoice:
    """The stretches of a deep memory lie side by side, to fill the RAMs' width."""

    def in_shape(width: int, depth: int) -> RamChoice:
        byte, parts = min(kind.byte, width) if memory.parts else 1, memory.parts or 1
        padded = parts * -(-memory.width // parts // byte) * byte
        stretches = -(-memory.depth // depth)
        rams = -(-stretches * padded // width)
        choices = (stretches - 1) * memory.width + (stretches > 1) * stretches * memory.parts
        glue = choices * MULTIPLEXER_COST + PORT_COST + memory.transparent * BYPASS_COST
        return RamChoice(rams * kind.cost + glue, kind, rams, stretches)

    return min((in_shape(*shape) for shape in kind.shapes), key=lambda choice: choice.cost)
