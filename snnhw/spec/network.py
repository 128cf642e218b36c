"""The network description: an encoder followed by layers.

Weights are real numbers whatever their width, so that `weight_bits` can change on its own.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

from snnhw.spec.adapt import Adapt
from snnhw.spec.convolution import MAX_INPUTS, Grid
from snnhw.spec.encoders.audio import Audio
from snnhw.spec.encoders.events import Events
from snnhw.spec.encoders.features import Features
from snnhw.spec.encoders.filter import Filter
from snnhw.spec.encoders.signal import Signal
from snnhw.spec.encoders.stepped import Stepped, SteppedKeys
from snnhw.spec.errors import InputError
from snnhw.spec.input import MAX_SIDE, Input
from snnhw.spec.kinds import InputKind
from snnhw.spec.layer import Layer
from snnhw.spec.neurons import NoThreshold
from snnhw.spec.plasticity import Supervised
from snnhw.spec.retina import MAX_RETINA_SIDE, Retina, count_positions
from snnhw.spec.schema import FLAG, Allowed, DescriptionError, Section, key, real, table, whole
from snnhw.spec.stepped import check_stepped

MAX_LAYERS = 8

LAYER_NUMBERS = Allowed(
    "a list of layers' numbers",
    lambda numbers: isinstance(numbers, tuple) and set(map(type, numbers)) == {int},
)


class Shape(NamedTuple):
    """What a network needs to know about its data. `InputKind.size_keys` names the first two."""

    height: int
    width: int
    classes: int  # 0 for a retina without layers.

    def spell(self, kind: InputKind) -> str:
        use = f"{self.classes} classes" if self.classes else "a retina without layers"
        return f"{kind.spell(self.height, self.width)} in {use}"

    def __str__(self) -> str:
        return self.spell(InputKind.IMAGE)


@dataclass(frozen=True, kw_only=True)
class Stage(Section):
    layers: tuple[int, ...] = key((0,), LAYER_NUMBERS, "The layers that learn, counted from 0.")
    images: int | None = key(
        None, whole(1, 10**7), "Show this many images. If unset, go through all the epochs."
    )


@dataclass(frozen=True, kw_only=True)
class Training(Section):
    epochs: int = key(40, whole(1, 10_000), "Passes over the training images.")
    repeats: int | None = key(
        None, whole(1, 10_000), "Each epoch shows each image this often. If unset, once."
    )
    decay: float = key(0.94, real(0, 1), "Factor on all weight changes after each epoch.")
    seed: int = key(
        1,
        whole(0, 2**32 - 1),
        "Seeds the image order, the first weights and the chip's generators.",
    )
    calibrate_gain: bool = key(
        False,
        FLAG,
        "After training on few samples, lower the last layer's threshold gain as far as that "
        "costs no accuracy on validation data, so that more answers come from a spike.",
    )
    stages: tuple[Stage, ...] = table(
        (), "Which layers learn when, one stage after the other. With none, all learn together."
    )


@dataclass(frozen=True, kw_only=True)
class Network(Section):
    input: Input = table(Input(), "The samples. What is left out here comes from the data.")
    encoder: Filter | Retina | Signal | Features | Audio | Events | Stepped = table(
        Filter(), "From raw values to spikes. Its rule decides the kind of input."
    )
    layers: tuple[Layer, ...] = table(
        (Layer(),),
        "Leaky integrate-and-fire neurons. The last layer's first spike decides the class.",
    )
    training: Training = table(Training(), "What the host does between images.")
    adapt: Adapt | None = table(
        None,
        "With this table, the network adapts to the data. A given height or width always holds.",
    )

    def __post_init__(self) -> None:
        self.input.check_for(self.kind)
        if not self.layers and isinstance(self.encoder, Retina):
            return self._check_retina_alone()
        if self.kind == InputKind.IMAGE:
            self._check_size()
        if not 1 <= len(self.layers) <= MAX_LAYERS:
            raise DescriptionError(
                "layers", f"must hold from 1 to {MAX_LAYERS} layers, not {len(self.layers)}"
            )
        if self.stepped:
            return check_stepped(self.encoder, self.layers, self.input.classes)
        if self.input.classes == 1:
            raise DescriptionError("input.classes", "must be at least 2 without dynamics, not 1")
        for number, layer in enumerate(self.layers[:-1]):
            if layer.plasticity.supervised:
                raise DescriptionError(
                    f"layers[{number}].plasticity.rule",
                    'must be "stdp" or "off": only the last layer has classes to reward',
                )
            if isinstance(layer.threshold, NoThreshold):
                raise DescriptionError(
                    f"layers[{number}].threshold.rule", 'is "off", so no spike would get past it'
                )
        self._check_counting()
        self._check_convolutions()
        self._check_stages()
        neurons, classes = self.layers[-1].neurons, self.input.classes
        if classes is not None and self.spare_classes >= classes:
            raise DescriptionError(
                f"layers[{len(self.layers) - 1}].plasticity.spare_classes",
                f"must be less than input.classes, {classes}, not {self.spare_classes}",
            )
        if classes is not None and neurons < classes:
            raise DescriptionError(
                f"layers[{len(self.layers) - 1}].neurons",
                f"must be at least {classes}, one for each class, not {neurons}",
            )

    def _check_retina_alone(self) -> None:
        for name in ("height", "width"):
            if (side := getattr(self.input, name)) is None:
                raise DescriptionError(f"input.{name}", "must be given for a retina without layers")
            if side > MAX_RETINA_SIDE:
                raise DescriptionError(
                    f"input.{name}", f"must be at most {MAX_RETINA_SIDE}, not {side}"
                )
        if self.input.classes is not None:
            raise DescriptionError("input.classes", "must be left out: there are no layers")

    def _check_size(self) -> None:
        height, width = self.input.height or 1, self.input.width or 1
        for name, side in (("height", height), ("width", width)):
            if side > MAX_SIDE:
                raise DescriptionError(
                    f"input.{name}", f"must be at most {MAX_SIDE} with layers, not {side}"
                )
        scales = self.encoder.scales if isinstance(self.encoder, Retina) else 0
        if (cells := 2 * count_positions(height, width, scales)) > MAX_INPUTS:
            raise DescriptionError(
                "input", f"gives the retina {cells:,} cells, and a layer takes up to {MAX_INPUTS:,}"
            )

    def check_classifies(self) -> None:
        if not self.layers:
            raise InputError(
                "this network is a retina without layers, so it has nothing to learn or classify; "
                "`snnhw retina` runs it, and the preset rank-order adds a layer"
            )

    def _check_counting(self) -> None:
        """A sensor's encoder gives spike counts, which only one kind of layer takes."""
        layer, coding = self.layers[-1], f'encoder.rule is "{self.encoder.rule}"'
        if self.kind == InputKind.IMAGE:
            if layer.plasticity.takes_counts:
                raise DescriptionError(
                    f"layers[{len(self.layers) - 1}].plasticity.rule",
                    f'is "{layer.plasticity.rule}", which is for sensors, and {coding}',
                )
        elif len(self.layers) > 1 or layer.convolution:
            raise DescriptionError("layers", f"must be one layer with no convolution, as {coding}")
        elif not isinstance(layer.threshold, NoThreshold):
            raise DescriptionError("layers[0].threshold.rule", f'must be "off", as {coding}')
        elif layer.plasticity.learns and not layer.plasticity.takes_counts:
            raise DescriptionError(
                "layers[0].plasticity.rule", f'must be "count-reward" or "off", as {coding}'
            )

    def _check_convolutions(self) -> None:
        for number, layer in enumerate(self.layers):
            if not layer.convolution:
                continue
            if number == len(self.layers) - 1:
                problem = "is in the last layer: add a layer after it, to decide the class"
            elif number and not self.layers[number - 1].convolution:
                problem = "needs a map as its input, and the layer before it has no convolution"
            elif not isinstance(self.encoder, Filter):
                problem = "needs a map as its input, and a retina's scales don't make one"
            elif self.encoder.coding != "single":
                problem = 'takes one spike per input, so encoder.coding must be "single"'
            else:
                continue
            raise DescriptionError(f"layers[{number}].convolution", problem)
        if self.has_shape and isinstance(self.encoder, Filter):
            channels = self.encoder.channels
            grid = Grid(*self.shape[:2], channels, exclusive=channels == 2)
            for number, layer in enumerate(self.layers):
                if layer.convolution:
                    path = f"layers[{number}].convolution"
                    grid = layer.convolution.over(grid, layer.neurons, path).pooled(layer.neurons)

    def _check_stages(self) -> None:
        learners = {number for number, layer in enumerate(self.layers) if layer.learns}
        staged = {number for stage in self.training.stages for number in stage.layers}
        if staged and staged != learners:
            raise DescriptionError(
                "training.stages",
                f"must name the layers that can learn, {sorted(learners)}, not {sorted(staged)}",
            )

    @property
    def kind(self) -> InputKind:
        return self.encoder.kind

    @property
    def stepped(self) -> bool:
        """Whether its layers have dynamics. Either all have, or none."""
        return isinstance(self.encoder, SteppedKeys) or any(layer.dynamics for layer in self.layers)

    @property
    def has_shape(self) -> bool:
        return not self.layers or None not in (*self.input.size(self.kind), self.input.classes)

    @property
    def shape(self) -> Shape:
        height, width = self.input.size(self.kind)
        classes = self.input.classes if self.layers else 0
        if height is None or width is None or classes is None:
            keys = ", ".join(f"input.{name}" for name in self.kind.size_keys if name)
            raise InputError(f"the description needs {keys} and input.classes")
        return Shape(height, width, classes)

    @property
    def spare_classes(self) -> int:
        rule = self.layers[-1].plasticity
        return rule.spare_classes if isinstance(rule, Supervised) else 0

    def classes_for(self, in_data: int) -> int:
        return self.input.classes or in_data + self.spare_classes

    def with_spare_classes(self, count: int) -> "Network":
        """Beside the classes of `input.classes`, or if that is unset those of the data."""
        self.check_classifies()
        *hidden, last = self.layers
        if not isinstance(last.plasticity, Supervised):
            raise InputError("spare classes need a last layer that learns with labels")
        last = replace(last, plasticity=replace(last.plasticity, spare_classes=count))
        classes = self.input.classes and self.input.classes + count - self.spare_classes
        return replace(self, input=replace(self.input, classes=classes), layers=(*hidden, last))

    def for_data(self, data: Shape) -> "Network":
        """This network with the open parts of its input taken from the data, which must fit."""
        self.check_classifies()
        kind, classes = self.kind, self.classes_for(data.classes)
        size = [own or found for own, found in zip(self.input.size(kind), data, strict=False)]
        if size != [data.height, data.width]:
            raise InputError(
                f"the network takes {kind.spell(*size)}, but the data has {kind.spell(*data[:2])}"
            )
        if classes < data.classes:
            raise InputError(f"the network has {classes} classes, but the data has {data.classes}")
        keys = {name: side for name, side in zip(kind.size_keys, size, strict=True) if name}
        return replace(self, input=replace(self.input, classes=classes, **keys), adapt=None)

    def with_training(self, *, seed: int | None = None, epochs: int | None = None) -> "Network":
        stages = self.training.stages
        if epochs is not None and stages and all(stage.images for stage in stages):
            raise InputError("epochs has no effect: every one of training.stages gives its images")
        changes = {"seed": seed, "epochs": epochs}
        given = {name: value for name, value in changes.items() if value is not None}
        return replace(self, training=replace(self.training, **given))
