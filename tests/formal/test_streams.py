"""If a component's inputs keep the stream contract, so do its outputs, whatever else it is fed."""

import pytest
from amaranth import Assert, Assume, Const, Fragment, Module
from amaranth.lib import wiring

from snnhw.fpga.boards import BOARDS
from snnhw.fpga.top import Top
from snnhw.hdl.conv.patches import Patches
from snnhw.hdl.conv.pool import Pool
from snnhw.hdl.encode.image.filter import Filter
from snnhw.hdl.encode.image.jitter import Jitter
from snnhw.hdl.encode.image.time_coder import TimeCoder
from snnhw.hdl.neuron.homeostasis import Homeostasis
from snnhw.hdl.port.access import RegisterAccess
from snnhw.hdl.port.flash import FlashPort
from snnhw.hdl.port.framing import Framer
from snnhw.hdl.port.inbox import Inbox
from snnhw.hdl.readout.labeller import Labeller
from snnhw.hdl.spikes.divisors import Divisors
from snnhw.hdl.spikes.serializer import SpikeSerializer
from snnhw.hdl.spikes.sorter import Sorter
from tests.formal.prover import implies, keeps_contract, prove, refute
from tests.support import (
    REWARD_LAYER,
    conv_layer,
    core_for,
    layered_network,
    plant,
    small_network,
    stdp_layer,
)

# Each component, with a change to its `elaborate` that breaks the contract.
FAULTS = {
    Filter: ("~self.o.valid | self.o.ready", "1"),
    TimeCoder: ("m.If(moves(self.o)):", "m.If(self.o.valid):"),
    Jitter: ("m.If(self.o.ready):", "m.If(1):"),
    Sorter: ("self.o.valid.eq(1)", "self.o.valid.eq(~self.i.valid)"),
    RegisterAccess: ("m.Elif(self.reply.ready):", "m.Else():"),
    Divisors: ("m.If(o.ready & (n == self.steps))", "m.If(n == self.steps)"),
    Homeostasis: ("m.If(self.o.ready):", "m.If(1):"),
    SpikeSerializer: ("m.Elif(o.ready):", "m.Else():"),
    Patches: ("read.en.eq(advance)", "read.en.eq(1)"),
    Pool: ("advance.eq(~shown | o.ready)", "advance.eq(1)"),
    Labeller: ("m.If(self.o.ready):", "m.If(1):"),
    Framer: ("m.If(self.o.ready)", "m.If(1)"),
    Inbox: ("m.If(self.refusal.ready):", "m.If(1):"),
    FlashPort: ('until(timer[-1], "WAKE")', "m.d.comb += self.o.valid.eq(timer[0])"),
}


# These hand on the input's own payload, so induction must know that it is still on offer.
PASSES_ON = {
    Homeostasis: lambda block: block.o.valid,
    Labeller: lambda block: block.o.valid,
    SpikeSerializer: lambda block: block.o.valid & block.o.p.spike,
}

NETWORKS = (
    small_network(2, 2, neurons=3),
    layered_network(
        stdp_layer(homeostasis={}), stdp_layer(), height=2, width=2, steps=3, coding="periodic"
    ),
    layered_network(conv_layer(1, kernel=1), REWARD_LAYER, height=1, width=2, steps=2),
)


def parts(fragment):
    yield from fragment.origins or ()
    for child, *_ in fragment.subfragments:
        yield from parts(child)


def contracts(kind):
    """For the component as it is in a small network's design."""
    tops = (Top(core_for(name, 2, spram=True), BOARDS["icebreaker"]) for name in NETWORKS)
    found = (part for top in tops for part in parts(Fragment.get(top.serial, None)))
    m = Module()
    m.submodules.dut = dut = next(part for part in found if isinstance(part, kind))
    for name, member in dut.signature.members.items():
        port = getattr(dut, name)
        if isinstance(getattr(port, "ready", Const(1)), Const):
            continue
        claim = Assume if member.flow == wiring.In else Assert
        m.d.comb += claim(keeps_contract(m, port))
    if kind is FlashPort:  # Its bytes are a stream while it boots. Later the host paces them.
        m.d.comb += Assume(~dut.send.valid)
    if kind in PASSES_ON:
        m.d.comb += Assert(implies(PASSES_ON[kind](dut), dut.i.valid))
    # Registers' ports are in no signature. The decoder has them all, and others have their own.
    interfaces = [dut, *(port for _, port in getattr(dut, "ports", ()))]
    interfaces += getattr(dut, "registers", {}).values()
    wires = [
        wire for interface in interfaces for *_, wire in interface.signature.flatten(interface)
    ]
    return m, [wire for wire in wires if not isinstance(wire, Const)]


@pytest.mark.parametrize("kind", FAULTS)
def test_proved(kind):
    prove(*contracts(kind), depth=8 if kind in PASSES_ON else 3)


@pytest.mark.parametrize("kind", FAULTS)
def test_refuted_with_a_fault(monkeypatch, kind):
    plant(monkeypatch, kind, "elaborate", *FAULTS[kind])
    refute(*contracts(kind))
