"""The keys by which a description adapts to its data."""

from dataclasses import dataclass

from snnhw.spec.input import MAX_SIDE
from snnhw.spec.neurons import MAX_NEURONS
from snnhw.spec.schema import Allowed, Section, key, table, whole

KEY = Allowed("the path of a key", lambda path: isinstance(path, str))
VALUES = Allowed("a list of values", lambda values: isinstance(values, tuple) and len(values) > 0)


@dataclass(frozen=True, kw_only=True)
class Search(Section):
    values: tuple[object, ...] = key((1,), VALUES, "The values to try. Of equals the first wins.")
    key: str = key("encoder.bins", KEY, "The key, as `snnhw sweep --vary` takes it.")


@dataclass(frozen=True, kw_only=True)
class Adapt(Section):
    min_side: int | None = key(
        None, whole(1, MAX_SIDE), "Images are scaled up until their shorter side is this long."
    )
    max_pixels: int | None = key(
        None,
        whole(1, MAX_SIDE**2),
        "Then they are scaled down to this many pixels, or fewer in proportion to added neurons.",
    )
    max_weights: int | None = key(
        None,
        whole(1, 2**30),
        "Images, or a sensor's coding, shrink until no layer has more weights. Neurons count in "
        "eights.",
    )
    max_inputs: int | None = key(
        None, whole(1, 2**15), "A sensor's coding also shrinks until it has no more outputs."
    )
    neurons: int | None = key(
        None,
        whole(1, MAX_NEURONS),
        "If the last layer has this many neurons and there are more classes, neurons are added.",
    )
    neurons_per_class: int | None = key(
        None,
        whole(1, MAX_NEURONS),
        "With this key, such a layer gets so many for each class, if they fit.",
    )
    images_per_neuron: int | None = key(
        None,
        whole(1, 10_000),
        "That layer loses neurons until it has this many training images for each.",
    )
    epoch_images: int | None = key(
        None, whole(1, 10_000), "An unset training.repeats is as many as fit into this many images."
    )
    search: tuple[Search, ...] = table(
        (), "Keys whose values are chosen on validation data, from every combination that fits."
    )
