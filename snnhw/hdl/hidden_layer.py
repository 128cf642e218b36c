"""A dense layer that another one follows."""

from typing import Any

from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from snnhw.hdl import streams
from snnhw.hdl.layer import Layer
from snnhw.hdl.spikes.serializer import SpikeSerializer
from snnhw.ir.arrays import Reals
from snnhw.ir.workload import Activity


class HiddenLayer(wiring.Component):
    """A layer whose spikes become the next one's spike train.

    Members
    -------
    task, i : the layer's
    o : the train, which ends when the layer has learned from the image
    """

    task: stream.Interface
    i: stream.Interface
    o: stream.Interface

    def __init__(self, layer: Layer) -> None:
        self.layer, self.taken = layer, layer.taken
        super().__init__(
            {
                "task": In(stream.Signature(layer.task.payload.shape())),
                "i": In(stream.Signature(layer.i.payload.shape())),
                "o": Out(stream.Signature(streams.event(layer.node.size))),
            }
        )

    def cycles(self, activity: Activity, samples: int) -> Reals:
        """The layer's, and two more to end each step of the train."""
        return self.layer.cycles(activity, samples) + 2 * self.layer.node.steps

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.layer = layer = self.layer
        connect(m, flipped(self.task), layer.task)
        connect(m, flipped(self.i), layer.i)
        m.submodules.serializer = serializer = SpikeSerializer(layer.node)
        connect(m, layer.spikes, serializer.i)
        connect(m, serializer.o, flipped(self.o))
        m.d.comb += [
            serializer.finish.eq(layer.finished.valid),
            layer.finished.ready.eq(serializer.finished),
        ]
        return m
