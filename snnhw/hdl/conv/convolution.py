"""A layer whose neurons see one patch of the image at a time."""

from typing import Any

import numpy as np
from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from snnhw.hdl.conv.patches import Patches
from snnhw.hdl.conv.pool import Pool
from snnhw.hdl.layer import Layer
from snnhw.hdl.spikes.sorter import Sorter
from snnhw.ir.arrays import Reals
from snnhw.ir.workload import Activity


class Convolution(wiring.Component):
    """Runs an ordinary layer on each patch in turn, which shares its weights among all positions.

        timed inputs -> patches -> sorter -> layer -> pool -> spike train

    Members
    -------
    task : for each image, what to do with all of its patches
    i : timed inputs
    o : the pooled spike train, or if `timed` the same for another convolution
    """

    task: stream.Interface
    i: stream.Interface
    o: stream.Interface

    def __init__(self, layer: Layer, timed: bool) -> None:
        node = layer.node
        assert node.convolution
        self.layer, self.patches = layer, Patches(node.convolution, node.steps)
        self.sorter, self.pool = (
            Sorter(node.inputs, node.steps),
            Pool(node.convolution, node, timed),
        )
        self.taken = self.patches.taken
        super().__init__(
            {
                "task": In(stream.Signature(layer.task.payload.shape())),
                "i": In(stream.Signature(self.patches.i.payload.shape())),
                "o": Out(stream.Signature(self.pool.o.payload.shape())),
            }
        )

    def cycles(self, activity: Activity, samples: int) -> Reals:
        """Each patch takes as long as the slower of the sorter and the layer."""
        patches, runs = self.patches, activity.per_sample(np.ones(len(activity.sample)), samples)
        sorting = self.sorter.cycles(patches.patch_cycles, activity.inputs.sum(axis=1))
        run = activity.per_sample(np.maximum(sorting, self.layer.run_cycles(activity)), samples)
        skipped = (patches.grid.positions - runs) * self.sorter.cycles(patches.patch_cycles, 0)
        return run + skipped + max(patches.refill_cycles, self.pool.emptying_cycles)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.patches = patches = self.patches
        m.submodules.sorter = sorter = self.sorter
        m.submodules.layer = layer = self.layer
        m.submodules.pool = pool = self.pool

        connect(m, flipped(self.i), patches.i)
        connect(m, patches.o, sorter.i)
        connect(m, sorter.o, layer.i)
        connect(m, layer.spikes, pool.i)
        connect(m, layer.finished, pool.finish)
        connect(m, pool.o, flipped(self.o))
        m.d.comb += [
            layer.task.valid.eq(self.task.valid),
            layer.task.payload.eq(self.task.payload),
            self.task.ready.eq(layer.task.ready & pool.emptying),
        ]
        return m
