"""What an encoder is to the core."""

from abc import abstractmethod
from typing import Any

from amaranth import Module
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl.lib.register_port import RegisterPort
from snnhw.ir.arrays import Reals
from snnhw.ir.workload import Workload


class Encoder(wiring.Component):
    """Turns raw samples into spike trains.

    Members
    -------
    learn : for each sample, whether it is a learning sample; for a sensor only after its `last`
    i : the raw values
    o : the spike trains, or each input's firing time if the first layer sorts them itself

    Attributes
    ----------
    registers : host ports by register name
    traces : streams that the core shows to lockstep, by port name
    """

    learn: stream.Interface
    i: stream.Interface
    o: stream.Interface

    def __init__(self, raw: data.StructLayout | int, output: data.StructLayout) -> None:
        self.registers: dict[str, RegisterPort] = {}
        self.traces: dict[str, stream.Interface] = {}
        super().__init__(
            {
                "learn": In(stream.Signature(1)),
                "i": In(stream.Signature(raw)),
                "o": Out(stream.Signature(output)),
            }
        )

    @abstractmethod
    def elaborate(self, platform: Any) -> Module: ...

    @abstractmethod
    def cycles(self, workload: Workload) -> list[Reals]:
        """For each of its parts that work side by side, the cycles that each sample takes."""
