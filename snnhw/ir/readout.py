"""From the last layer's activity to a class."""

from collections.abc import Iterator
from dataclasses import dataclass

from snnhw.ir.memory_map import Register
from snnhw.ir.numbers import GAIN_MAX, WORD_MAX
from snnhw.ir.weights import Weights

LEAD_BITS = 24
LEAD_MAX = 2**LEAD_BITS - 1  # A result's lead saturates here,
STEP_MAX = 255  # and its step here.


@dataclass(frozen=True)
class Readout:
    """The first neuron to fire decides. If none fires, the highest of the last step does.

    Among neurons with dynamics, the highest `Score` decides once the sample has ended.
    """

    classes: int  # 0 for a retina without layers.
    neurons: int
    # The neurons learned without labels, so each gets the class of which it wins the most samples.
    # Otherwise neuron n stands for class n modulo classes.
    labels_neurons: bool = False

    def registers(self, weights: Weights) -> Iterator[Register]:
        """`weights` are those of the last layer."""
        doc = "An answer is unsure unless it leads by more than this for each input spike."
        yield Register("min_lead", 0x06, doc, 0, GAIN_MAX, scale=weights.fine_scale)
        if not self.labels_neurons:
            return
        for name, number, doc, high in (
            ("labels", 0x03, "Each neuron's class.", self.classes - 1),
            ("votes", 0x04, "The images of that class that each neuron won.", WORD_MAX),
            ("tally", 0x05, "The same for the class being shown. Zero it for each.", WORD_MAX),
        ):
            yield Register(name, number, doc, 0, high, count=self.neurons)
