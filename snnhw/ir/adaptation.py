"""Fitting a description to data: its `[adapt]` table, and the parts of `[input]` it leaves open."""

from collections.abc import Iterator
from dataclasses import replace

from snnhw.ir.graph import lower
from snnhw.spec.adapt import Adapt
from snnhw.spec.input import MAX_SIDE
from snnhw.spec.kinds import InputKind
from snnhw.spec.network import Network, Shape
from snnhw.spec.neurons import MAX_NEURONS
from snnhw.spec.preparation import Size
from snnhw.spec.schema import DescriptionError

# Memory is filled in whole words, and a word of the UP5K's SPRAM holds this many weights.
# Packed rows may need less. Counting on that would change the sizes of stored descriptions.
NEURONS_PER_WORD = 8


def adapted(network: Network, data: Shape, images: int) -> Network:
    """For this many training images. The result has a whole shape, and nothing left to adapt."""
    network.check_classifies()
    rules = network.adapt or Adapt()
    classes = network.classes_for(data.classes)
    given = network.layers[-1].neurons
    network = _with_repeats(_with_neurons(network, rules, classes, images), rules, images)
    if network.kind != InputKind.IMAGE:
        return _shrunk(network.for_data(data), rules)
    if network.input.height or network.input.width:
        return network.for_data(Shape(*_completed(network, data), data.classes))
    pixels = (rules.max_pixels or MAX_SIDE**2) * min(given / network.layers[-1].neurons, 1)
    *larger, smallest = (Shape(*size, data.classes) for size in _sizes(network, rules, data))
    suitable = (
        shape
        for shape in larger
        if shape.height * shape.width <= pixels and _fits(network, rules, shape)
    )
    return network.for_data(next(suitable, smallest))


def _with_neurons(network: Network, rules: Adapt, classes: int, images: int) -> Network:
    *hidden, last = network.layers
    if last.neurons != rules.neurons:
        return network
    wanted = (
        min(rules.neurons_per_class * classes, MAX_NEURONS)
        if rules.neurons_per_class
        else last.neurons
    )
    most = images // rules.images_per_neuron if rules.images_per_neuron else wanted
    neurons = max(min(wanted, most), classes, last.winners)
    return replace(network, layers=(*hidden, replace(last, neurons=neurons)))


def _shrunk(network: Network, rules: Adapt) -> Network:
    """A sensor's network within the limits, if it can be: a coarser coding, then fewer neurons."""
    while not within_limits(network, rules) and (encoder := network.encoder.smaller()):
        network = replace(network, encoder=encoder)
    (layer,), classes = network.layers, network.shape.classes
    for neurons in range(layer.neurons, classes - 1, -classes) if rules.neurons_per_class else ():
        if within_limits(
            fewer := replace(network, layers=(replace(layer, neurons=neurons),)), rules
        ):
            return fewer
    return network


def _with_repeats(network: Network, rules: Adapt, images: int) -> Network:
    repeats = (rules.epoch_images or 0) // images
    if repeats < 2 or network.training.repeats:
        return network
    return replace(network, training=replace(network.training, repeats=repeats))


def _completed(network: Network, data: Shape) -> Size:
    """A side that is left out keeps the images' shape."""
    height, width = network.input.height, network.input.width
    scale = height / data.height if height else (width or 1) / data.width
    return height or _side(data.height * scale), width or _side(data.width * scale)


def _sizes(network: Network, rules: Adapt, data: Shape) -> Iterator[Size]:
    """Sizes with the images' proportions, from the wanted one down."""
    if not network.adapt:
        yield data.height, data.width
        return
    short, long = sorted([data.height, data.width])
    patch = network.layers[0].convolution.kernel if network.layers[0].convolution else 1
    for side in range(_side(long * max((rules.min_side or 1) / short, 1)), 0, -1):
        height, width = (max(_side(given * side / long), patch) for given in data[:2])
        yield height, width


def _side(length: float) -> int:
    return min(max(round(length), 1), MAX_SIDE)


def _fits(network: Network, rules: Adapt, shape: Shape) -> bool:
    try:
        return within_limits(network.for_data(shape), rules)
    except DescriptionError:  # A convolution would have too many inputs or outputs.
        return False


def within_limits(network: Network, rules: Adapt | None) -> bool:
    """Whether a network with a whole shape keeps to `max_weights` and `max_inputs`."""
    try:
        layers = lower(network).layers
    except DescriptionError:  # The first layer would have too many inputs.
        return False
    if rules is None:
        return True
    words = max(layer.inputs * -(-layer.size // NEURONS_PER_WORD) for layer in layers)
    too_large = rules.max_weights and words * NEURONS_PER_WORD > rules.max_weights
    return not (too_large or (rules.max_inputs and layers[0].inputs > rules.max_inputs))
