"""A convolution's output."""

from typing import Any

from amaranth import EnableInserter, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl import streams
from snnhw.hdl.lib.pipeline import count, register
from snnhw.hdl.lib.ram import ram
from snnhw.hdl.streams import moves
from snnhw.ir.layer import LayerNode
from snnhw.spec.convolution import PatchGrid


class Pool(wiring.Component):
    """Keeps the first spike of each feature in each square of patches, and gives them in order.

    After the last patch it goes through its RAM once for each step, from the highest source down.

    Members
    -------
    i : a patch's spikes
    finish : there are no more in this patch
    o : the spike train, or if `timed` the same as timed inputs
    emptying : that is under way
    """

    i: stream.Interface
    finish: stream.Interface
    o: stream.Interface
    emptying: Signal

    def __init__(self, grid: PatchGrid, layer: LayerNode, timed: bool) -> None:
        self.grid, self.features, self.steps, self.timed = grid, layer.size, layer.steps, timed
        self.outputs = grid.pooled_rows * grid.pooled_columns * layer.size
        self.emptying_cycles = (layer.steps + 1) * self.outputs  # The last pass clears it.
        output = streams.timed(self.outputs, layer.steps) if timed else streams.event(self.outputs)
        super().__init__(
            {
                "i": In(stream.Signature(streams.spike(layer))),
                "finish": In(stream.Signature(streams.OUTCOME)),
                "o": Out(stream.Signature(output)),
                "emptying": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m, o, steps = Module(), self.o, self.steps
        # Each output's step. One past the last step means that it is silent.
        read, write = ram(m, "times", streams.index(steps + 1), self.outputs)
        square, last_patch = self._squares(m, moves(self.finish))
        source = Signal(streams.index(self.outputs), init=self.outputs - 1)
        step = Signal(streams.index(steps))
        m.d.comb += [read.addr.eq(source), write.addr.eq(source), write.data.eq(steps)]

        advance, reading, shown = Signal(), Signal(), Signal()
        output = Module()
        m.submodules.output = EnableInserter(advance)(output)
        output.d.sync += shown.eq(reading)
        last_step = step == steps - 1
        shown_source = register(output, source, "shown_source")
        shown_step = register(output, step, "shown_step")
        ends_step = register(output, source == 0, "shown_ends_step")
        ends_map = ends_step & register(output, last_step, "shown_last_step")
        fires = read.data == shown_step
        m.d.comb += [
            o.valid.eq(shown & (fires | ends_step)),
            advance.eq(~shown | o.ready),
            read.en.eq(advance),
            o.p.source.eq(shown_source),
        ]
        if self.timed:
            m.d.comb += [o.p.step.eq(shown_step), o.p.fires.eq(fires), o.p.last.eq(ends_map)]
        else:
            m.d.comb += [o.p.spike.eq(fires), o.p.ends_step.eq(ends_step)]

        with m.FSM():
            with m.State("CLEAR"):
                m.d.comb += write.en.eq(1)
                m.d.sync += source.eq(source - 1)
                with m.If(source == 0):
                    m.next = "IDLE"
            with m.State("IDLE"), m.If(~shown):
                m.d.comb += self.finish.ready.eq(1)
                m.d.sync += source.eq(square + self.i.p.neuron)
                with m.If(self.i.valid):
                    m.next = "READ"
                with m.Elif(self.finish.valid & last_patch):
                    m.d.sync += source.eq(self.outputs - 1)
                    m.next = "EMPTY"
            with m.State("READ"):
                m.next = "WRITE"
            with m.State("WRITE"):
                m.d.comb += [write.data.eq(self.i.p.step), write.en.eq(self.i.p.step < read.data)]
                m.d.comb += self.i.ready.eq(1)
                m.next = "IDLE"
            with m.State("EMPTY"):
                m.d.comb += [self.emptying.eq(1), reading.eq(1)]
                with m.If(advance):
                    m.d.sync += source.eq(Mux(source == 0, self.outputs - 1, source - 1))
                with m.If(advance & (source == 0)):
                    m.d.sync += step.eq(Mux(last_step, 0, step + 1))
                    with m.If(last_step):
                        m.next = "CLEAR"
        return m

    def _squares(self, m: Module, next_patch: Any) -> tuple[Signal, Any]:
        """The first output of the present patch's square, and whether the patch is the last."""
        grid = self.grid
        last_column = count(m, "column", grid.columns, next_patch)
        last_row = count(m, "row", grid.rows, next_patch & last_column)
        across, down = Signal(streams.index(grid.pool)), Signal(streams.index(grid.pool))
        square = Signal(streams.index(self.outputs))
        with m.If(next_patch & ~last_column):
            m.d.sync += across.eq(across + 1)
            with m.If(across == grid.pool - 1):
                m.d.sync += [across.eq(0), square.eq(square + self.features)]
        with m.Elif(next_patch & ~last_row & (down != grid.pool - 1)):  # The same squares again.
            m.d.sync += [across.eq(0), down.eq(down + 1)]
            m.d.sync += square.eq(square - (grid.pooled_columns - 1) * self.features)
        with m.Elif(next_patch):
            m.d.sync += [
                across.eq(0),
                down.eq(0),
                square.eq(Mux(last_row, 0, square + self.features)),
            ]
        return square, last_column & last_row
