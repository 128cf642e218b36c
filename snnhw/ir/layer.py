"""A layer: a connection, its neurons and its learning rule."""

from collections.abc import Iterator
from dataclasses import dataclass

from snnhw.ir.memory_map import Register
from snnhw.ir.neurons import Measure, Neurons, lower_neurons
from snnhw.ir.numbers import LEAK_BITS
from snnhw.ir.rules import RULES
from snnhw.ir.rules.rule import Rule
from snnhw.ir.train import Train
from snnhw.ir.weights import Weights, lower_weights
from snnhw.spec import layer as spec
from snnhw.spec.convolution import PatchGrid


@dataclass(frozen=True)
class LayerNode:
    """A convolution's neurons take each patch as a sample, so its `input` is that of one patch."""

    number: int
    size: int  # Neurons.
    classes: int  # Where it matters, neuron n stands for class n modulo classes.
    input: Train
    weights: Weights
    neurons: Neurons
    rule: Rule | None = None
    convolution: PatchGrid | None = None

    @property
    def name(self) -> str:
        """What its registers' names begin with."""
        return f"layer{self.number}"

    @property
    def inputs(self) -> int:
        return self.input.sources

    @property
    def steps(self) -> int:
        return self.input.steps

    @property
    def synapses(self) -> int:
        return self.inputs * self.size

    @property
    def memory_bits(self) -> int:
        """The bits of all its weights."""
        return self.synapses * self.weights.bits

    @property
    def positions(self) -> int:
        """How often its neurons run for one sample, at most."""
        return self.convolution.positions if self.convolution else 1

    @property
    def learns(self) -> bool:
        return bool(self.rule or self.neurons.homeostasis)

    @property
    def binary(self) -> bool:
        """Whether it is a convolution of the image in which a potential is a count of matches.

        The models and the gateware each have a faster way to run those.
        """
        weights, neurons = self.weights, self.neurons
        return (
            self.convolution is not None
            and (self.number, self.steps, neurons.winners) == (0, 1, 1)
            and (weights.low, weights.high >> weights.unread_bits) == (0, 1)
            and (neurons.threshold is not None and neurons.threshold.measure == Measure.ONE)
            and not neurons.homeostasis
            and not (self.rule and (self.rule.name != "stdp" or self.rule.soft_bounds))
        )

    @property
    def output_limit(self) -> int:
        """The most spikes that its neurons fire in one run."""
        return self.neurons.winners * -(-self.steps // (self.neurons.refractory + 1))

    @property
    def potential_limit(self) -> int:
        """No potential can pass all of a sample's input, nor the level where leak meets input."""
        weight, leak = self.weights.read_limit, self.neurons.leak
        total = self.input.spike_limit * weight
        if not leak:
            return total
        return min(total, -(-(self.input.step_limit * weight << LEAK_BITS) // leak))

    @property
    def output(self) -> Train:
        if not (patches := self.convolution):
            return Train(self.size, self.steps, self.neurons.winners, self.output_limit)
        grid = patches.pooled(self.size)
        sources = grid.height * grid.width * grid.channels
        wins = patches.positions
        if patches.overlap:  # A patch lies in several squares.
            wins = grid.height * grid.width * patches.pool**2
        spikes = min(sources, wins * self.neurons.winners)
        pooled = patches if self.binary else None
        return Train(sources, self.steps, spikes, spikes, grid, pooled=pooled)

    def registers(self) -> Iterator[Register]:
        """Named and numbered within the layer."""
        weights = self.weights
        yield Register(
            "weights", 0, "A row for each neuron, an index for each input.",
            int(weights.low), int(weights.high), self.inputs, self.size, weights.scale,
            init=self.rule.first_weights if self.rule else 0, seed_name=self.name,
        )  # fmt: skip
        if self.neurons.threshold:
            yield self.neurons.threshold.register(weights)
        if self.rule:
            yield from self.rule.registers()
        if self.neurons.homeostasis:
            yield from self.neurons.homeostasis.registers(self.size)


def lower_layer(number: int, keys: spec.Layer, train: Train, classes: int) -> LayerNode:
    patches = None
    if keys.convolution and train.grid:
        patches = keys.convolution.over(train.grid, keys.neurons)
        train = Train(patches.patch_inputs, train.steps, patches.patch_spikes, patches.patch_spikes)
    weights, lower_rule = lower_weights(keys), RULES.get(keys.plasticity.rule)
    return LayerNode(
        number=number,
        size=keys.neurons,
        classes=classes,
        input=train,
        weights=weights,
        neurons=lower_neurons(keys, weights, train.steps),
        rule=lower_rule and lower_rule(keys.plasticity, weights, train, keys.neurons, classes),
        convolution=patches,
    )
