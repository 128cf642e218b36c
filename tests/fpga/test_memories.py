"""The count of RAMs, against Yosys's own choice for memories of every shape."""

import json
import random
from collections import Counter

import pytest
from amaranth import Module, Signal
from amaranth.back import rtlil

from snnhw.fpga.memories import BLOCK_RAMS, LUT_RAM, Request, map_freely
from snnhw.fpga.netlist import BEFORE_SYNTHESIS, convert
from snnhw.hdl.lib.ram import ram

CELLS = {
    "SB_RAM40_4K": BLOCK_RAMS["ice40"],
    "DP16KD": BLOCK_RAMS["ecp5"],
    "TRELLIS_DPR16X4": LUT_RAM,
}


def random_memories():
    """Half of them are so small that logic, LUT RAM and block RAM are close rivals."""
    draw = random.Random(1)
    for number in range(60):
        parts = draw.choice([1, 1, 1, 2, 5])
        width, depth = parts * draw.randint(1, 24 // parts), round(2 ** draw.uniform(1, 13))
        if number % 2:
            depth = max(round(2 ** draw.uniform(5, 9) / width), 2)
        yield Request(width, depth, parts, transparent=parts == 1 and number % 3 == 0)


@pytest.mark.parametrize("family", ["ice40", "ecp5"])
def test_each_memory_gets_the_rams_that_yosys_gives_it(family):
    m, ports, expected = Module(), [], Counter()
    for number, memory in enumerate(random_memories()):
        name, part = f"memory{number}", memory.width // memory.parts
        read, write = ram(
            m, name, memory.width, memory.depth, transparent=memory.transparent, granularity=part
        )
        m.d.comb += (output := Signal(memory.width, name=f"{name}_output")).eq(read.data)
        ports += [read.addr, write.addr, write.data, write.en, output]
        mapping = map_freely(memory, family)
        expected[name, mapping.kind] = mapping.rams

    synthesis = f"{BEFORE_SYNTHESIS}; synth_{family} -top top -run :map_ffram"
    script = f"{synthesis}; select top; write_json -selected"
    cells = json.loads(convert(rtlil.convert(m, ports=ports), script))["modules"]["top"]["cells"]
    found = Counter(
        (name.partition(".")[0], CELLS[cell["type"]])
        for name, cell in cells.items()
        if cell["type"] in CELLS
    )
    assert found == expected
    assert len({kind for _, kind in expected}) > 1
