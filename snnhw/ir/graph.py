"""The graph: a description, lowered once into the form that every other package reads.

    input -> encoder -> layers -> readout

Nodes are frozen dataclasses. A field with `compare=False` only gives registers their first values,
so two graphs are equal exactly if they make the same gateware.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from snnhw.ir.arrays import Labels, Samples
from snnhw.ir.encoders import ENCODERS
from snnhw.ir.encoders.encoder import Encoder
from snnhw.ir.encoders.retina import RetinaEncoder
from snnhw.ir.inputs import Field, Input, check_whole, lower_input
from snnhw.ir.layer import LayerNode, lower_layer, lower_stepped_layer
from snnhw.ir.memory_map import MemoryMap, Register, memory_map
from snnhw.ir.readout import Readout
from snnhw.spec.convolution import MAX_INPUTS
from snnhw.spec.errors import InputError
from snnhw.spec.network import Network, Shape, Stage, Training
from snnhw.spec.schema import DescriptionError


@dataclass(frozen=True)
class Graph:
    input: Input
    encoder: Encoder
    layers: tuple[LayerNode, ...]  # A retina may have none, and then gives out its own spikes.
    readout: Readout
    training: Training = field(compare=False)

    @property
    def shape(self) -> Shape:
        return Shape(*self.input.size, self.readout.classes)

    @property
    def learns(self) -> bool:
        return any(layer.learns for layer in self.layers)

    @property
    def stepped(self) -> bool:
        """Whether its layers have dynamics."""
        return any(layer.connection for layer in self.layers)

    @property
    def supervised(self) -> bool:
        """Whether its weights learn with labels."""
        return any(layer.rule and layer.rule.supervised for layer in self.layers)

    @property
    def stages(self) -> tuple[Stage, ...]:
        return self.training.stages or (Stage(layers=tuple(range(len(self.layers)))),)

    @property
    def lone_retina(self) -> RetinaEncoder:
        """The encoder of a graph without layers."""
        assert isinstance(self.encoder, RetinaEncoder) and not self.layers
        return self.encoder

    @cached_property
    def registers(self) -> MemoryMap:
        return memory_map(self._registers())

    def check_samples(self, samples: Samples, labels: Labels | None = None) -> None:
        self.input.check(samples)
        if labels is None:
            return
        check_whole("labels", labels, Field(8))
        if labels.shape != (len(samples),):
            found = f"{len(samples)} {self.input.kind.noun}s"
            raise InputError(f"there are {found} but labels of shape {labels.shape}")

    def _registers(self) -> Iterator[Register]:
        yield from self.encoder.registers()
        if sum(layer.learns for layer in self.layers) + self.readout.labels_neurons > 1:
            doc = "Bit n lets layer n learn, and the bit above them lets labelling."
            yield Register(
                "learners", 0x02, doc,
                0, 2 ** (len(self.layers) + 1) - 1, init=learner_bits(self.stages[0].layers),
            )  # fmt: skip
        if self.layers:
            yield from self.readout.registers(self.layers[-1].weights)
        for layer in self.layers:
            yield from (register.of_layer(layer.number) for register in layer.registers())


def learner_bits(layers: Iterable[int]) -> int:
    return sum(1 << number for number in set(layers))


@lru_cache(maxsize=256)
def lower(network: Network) -> Graph:
    """The description must have its whole shape."""
    classes, samples = network.shape.classes, lower_input(network)
    # Without layers nothing runs in steps, so they must not count in the fingerprint.
    coding = network.encoder if network.layers else replace(network.encoder, steps=1)
    encoder = ENCODERS[coding.rule](coding, samples)
    if network.layers and (sources := encoder.output.sources) > MAX_INPUTS:
        raise DescriptionError(
            "encoder", f"has {sources:,} outputs, and a layer takes up to {MAX_INPUTS:,}"
        )
    layers: list[LayerNode] = []
    for number, keys in enumerate(network.layers):
        train, last = (layers[-1] if layers else encoder).output, number == len(network.layers) - 1
        if keys.dynamics:
            layers.append(lower_stepped_layer(number, keys, train, classes, last))
        else:
            layers.append(lower_layer(number, keys, train, classes))
    readout = Readout(classes, 0)
    if layers:
        rule = layers[-1].rule
        readout = Readout(classes, layers[-1].size, bool(rule and not rule.supervised))
    return Graph(samples, encoder, tuple(layers), readout, network.training)
