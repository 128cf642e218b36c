"""Pixels sorted into buckets."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from snnhw.hdl import streams
from snnhw.hdl.lib.pipeline import register
from snnhw.hdl.lib.ram import ram


class Buckets(wiring.Component):
    """A linked list of pixels for each bucket. Lists grow at their heads: last in, first out.

    Members
    -------
    bucket : the one that the other members mean
    push : a pixel to put into it, one per cycle; the cycle after the last is still taken
    empty : forget its pixels
    open : let `node` be the first pixel of the bucket that was meant a cycle ago
    follow : let `node` be the next pixel
    node, last : that pixel, if there is one, and whether none comes after it
    """

    bucket: Signal
    push: stream.Interface
    empty: Signal
    open: Signal
    follow: Signal
    node: data.View
    last: Signal

    def __init__(self, pixels: int, buckets: int) -> None:
        self.pixels, self.buckets = pixels, buckets
        super().__init__(
            {
                "bucket": In(streams.index(buckets)),
                "push": In(streams.flow(streams.index(pixels))),
                "empty": In(1),
                "open": In(1),
                "follow": In(1),
                "node": Out(data.StructLayout({"source": streams.index(pixels), "valid": 1})),
                "last": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pointer = self.node.shape()
        # Transparent, because neighbouring pixels often share a bucket.
        head, set_head = ram(m, "heads", pointer, self.buckets, transparent=True)
        link, set_link = ram(m, "links", pointer, self.pixels)

        # Push: read the bucket's head, and a cycle later put the pixel in front of it.
        pushing = Signal()
        source, bucket = register(m, self.push.payload, "source"), register(m, self.bucket, "into")
        m.d.sync += pushing.eq(self.push.valid)
        m.d.comb += [
            head.addr.eq(self.bucket),
            set_link.addr.eq(source),
            set_link.data.eq(head.data),
            set_link.en.eq(pushing),
            set_head.addr.eq(Mux(pushing, bucket, self.bucket)),
            set_head.data.source.eq(source),
            set_head.data.valid.eq(pushing),
            set_head.en.eq(pushing | self.empty),
        ]

        following: Any = Signal(pointer)
        m.d.comb += [
            following.eq(Mux(self.open, head.data, link.data)),
            link.addr.eq(following.source),
            link.en.eq(self.open | self.follow),
            self.last.eq(~self.node.valid | ~link.data.valid),
        ]
        with m.If(link.en):
            node = register(m, following, "node")
        m.d.comb += self.node.eq(node)
        return m
