"""The forms of `snnhw.ir.protocol`'s messages, as logic."""

from collections.abc import Mapping
from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data

from snnhw.hdl.lib.logic import below, choose
from snnhw.ir.inputs import Input
from snnhw.ir.protocol import Command, Record, request_size, value_bytes


def has_its_size(is_: Mapping[Command, Value], size: Value, source: Input) -> Value:
    """A request of `size` bytes is one of the commands, and as long as that command must be."""
    fits = {command: size == request_size(command) for command in Command}
    for command in (Command.CLASSIFY, Command.LEARN, Command.FEED):
        if source.marks_last:
            fits[command] = ~below(size, request_size(command, value_bytes(source)))
        else:
            fits[command] = size == request_size(command, source.limit)
    one_word = request_size(Command.WRITE, 2)
    fits[Command.WRITE] = ~below(size, one_word) & (size[0] == one_word % 2)
    return Cat(is_[command] & fits[command] for command in Command).any()


def octet_of(m: Module, record: Record, values: Mapping[str, Any], index: Value) -> Value:
    """One byte of a record that holds these values."""
    packed = Signal(data.StructLayout(record.bits))
    m.d.comb += [packed[name].eq(values[name]) for name in record.bits]
    return choose([packed.as_value()[8 * n : 8 * n + 8] for n in range(record.size)], index)
