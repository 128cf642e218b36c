"""A layer: a connection, its neurons and its learning rule."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from snnhw.ir.connection import Connection, lower_connection
from snnhw.ir.dynamics import Dynamics, lower_dynamics
from snnhw.ir.memory_map import Register
from snnhw.ir.neurons import Measure, Neurons, lower_neurons
from snnhw.ir.numbers import LEAK_BITS, Quantised
from snnhw.ir.rules import RULES
from snnhw.ir.rules.rule import Rule
from snnhw.ir.train import Train
from snnhw.ir.weights import Weights, lower_weights
from snnhw.spec import layer as spec
from snnhw.spec.convolution import PatchGrid


class Stepping(NamedTuple):
    connection: Connection
    dynamics: Dynamics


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
    connection: Connection | None = None  # In its place, if the neurons have dynamics.

    @property
    def name(self) -> str:
        """What its registers' names begin with."""
        return f"layer{self.number}"

    @property
    def stepping(self) -> Stepping:
        """What only a layer with dynamics has."""
        assert self.connection and self.neurons.dynamics
        return Stepping(self.connection, self.neurons.dynamics)

    @property
    def population(self) -> int:
        """The neurons that have a state. With dynamics, `size` counts a convolution's features."""
        return self.size * (self.connection.positions if self.connection else 1)

    @property
    def inputs(self) -> int:
        """A neuron's weights."""
        if self.connection:
            return self.connection.taps + self.connection.recurrent * self.size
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
        if self.connection:
            return self.population * self.steps
        return self.neurons.winners * -(-self.steps // (self.neurons.refractory + 1))

    @property
    def sum_limit(self) -> int:
        """With dynamics, the largest sum of a neuron's weighted inputs in one step."""
        train, connection = self.input, self.stepping.connection
        spikes = train.step_limit if train.step_limit > train.sources else connection.fan_in
        own = connection.recurrent * self.size << train.fraction_bits
        return (spikes * max(train.high, -train.low) + own) * self.weights.high

    @property
    def potential_limit(self) -> int:
        """No potential can pass all of a sample's input, nor the level where leak meets input."""
        if dynamics := self.neurons.dynamics:  # The readout compares scores in their place.
            return dynamics.score_limit(self.steps)
        weight, leak = self.weights.read_limit, self.neurons.leak
        total = self.input.spike_limit * weight
        if not leak:
            return total
        return min(total, -(-(self.input.step_limit * weight << LEAK_BITS) // leak))

    @property
    def output(self) -> Train:
        if connection := self.connection:
            return Train.stepped(connection.map(self.size), self.steps, pool=connection.pool)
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
        if self.neurons.dynamics:
            yield from self.neurons.dynamics.registers(self.size)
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


def lower_stepped_layer(
    number: int, keys: spec.Layer, train: Train, classes: int, last: bool
) -> LayerNode:
    path, weights = f"layers[{number}]", lower_weights(keys)
    recurrent = bool(keys.dynamics and keys.dynamics.recurrent)
    connection = lower_connection(train, keys.convolution, recurrent, keys.neurons, path)
    dynamics = lower_dynamics(keys, weights, train, last, path)
    neurons = Neurons(Quantised(0, 1), None, keys.neurons, refractory=0, dynamics=dynamics)
    rule = None
    if lower_rule := RULES.get(keys.plasticity.rule):
        counted = replace(train, counted=train.steps)
        rule = lower_rule(keys.plasticity, weights, counted, keys.neurons, classes)
    return LayerNode(
        number, keys.neurons, classes, train, weights, neurons, rule, connection=connection
    )
