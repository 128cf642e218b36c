"""The payloads of a layer with dynamics."""

from amaranth import Shape, signed
from amaranth.lib import data

from snnhw.hdl.streams import index
from snnhw.ir.layer import LayerNode
from snnhw.ir.train import Train


def spike(train: Train) -> data.StructLayout:
    """A source and what it sends, which is no spike if that is 0.

    Each step is one or more of these. The end of a sample is also the end of a step.
    """
    height, width, channels, _ = train.layout
    return data.StructLayout(
        {
            "row": index(height),
            "column": index(width),
            "channel": index(channels),
            "value": Shape.cast(range(train.low, train.high + 1)),
            "ends_step": 1,
            "ends_sample": 1,
        }
    )


def any_spike(layer: LayerNode) -> data.StructLayout:
    """One of the layer's input, or of its own: a further channel of the first row and column."""
    if not layer.stepping.connection.recurrent:
        return spike(layer.input)
    train = layer.input
    value = Shape.cast(range(train.low, max(train.high, 2**train.fraction_bits) + 1))
    wider = {"channel": index(layer.inputs), "value": value}
    return data.StructLayout({**spike(train).members, **wider})


def total(layer: LayerNode) -> Shape:
    """A neuron's sum of one step's weights."""
    return signed(layer.sum_limit.bit_length() + 1)


def state(layer: LayerNode) -> Shape:
    """A potential or a current."""
    return signed(layer.stepping.dynamics.bits)
