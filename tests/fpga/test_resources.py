"""What the estimate counts in the elaborated design, against Amaranth's RTLIL of it."""

import re

from amaranth.back import rtlil

from snnhw.fpga.boards import BOARDS
from snnhw.fpga.resources import contents
from snnhw.hdl.port.serial_core import SerialCore
from tests.support import REWARD_LAYER, conv_layer, core_for, layered_network


def test_every_flip_flop_and_memory_is_counted():
    core = core_for(layered_network(conv_layer(kernel=3), REWARD_LAYER), lanes=2)
    memories, logic = contents(core.graph, core.mapping, BOARDS["icebreaker"].chip)
    text = rtlil.convert(SerialCore(core, cycles_per_bit=16), emit_src=False)
    flip_flops = sum(map(int, re.findall(r"cell \$dff \S+\s+parameter \\WIDTH (\d+)", text)))
    # A signal counts in full, even if only a part of it is clocked.
    assert flip_flops <= logic.register_bits <= 1.02 * flip_flops
    assert len(memories) == len(re.findall(r"^ *memory width", text, re.MULTILINE))
