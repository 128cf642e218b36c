"""Words that the terminal and the pages share. The command line imports this as it starts."""

import math
from collections.abc import Sequence
from typing import Any

from snnhw.spec.network import Network

RESOURCE_NAMES = {
    "logic_cells": "logic cells",
    "flip_flops": "flip-flops",
    "block_rams": "block RAMs",
    "sprams": "SPRAMs",
    "multipliers": "multipliers",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def split_noun(split: str, noun: str) -> str:
    """Such as "test image", or "synthetic test window"."""
    *adjectives, name = noun.split()
    return " ".join([*adjectives, split, name])


def held_back(evaluation: Any) -> str:
    said = f"{evaluation.held_back:.1%} of the answers are held back as unsure"
    if evaluation.sure_accuracy is None:
        return said
    return f"{said}, and {evaluation.sure_accuracy:.2%} of the rest are right"


def outline(network: Network) -> str:
    return ", then ".join(
        f"{counted(layer.neurons, 'convolutional feature' if layer.convolution else 'neuron')} "
        f"with {layer.weight_bits}-bit weights"
        for layer in network.layers
    )


def use_of_labels(network: Network) -> str:
    rule = network.layers[-1].plasticity
    if rule.learns and not rule.supervised:
        return "learned without labels, which then named the neurons"
    return "learned with labels" if rule.supervised else "with an output layer that doesn't learn"


def paths_run(paths: Sequence[Any]) -> str:
    """How often each learning path ran in `verify`, and which ones it therefore did not check."""
    several = len({path.layer for path in paths}) > 1
    names = [f"{path.rule} {path.path}{f' in layer {path.layer}' * several}" for path in paths]
    counts = ", ".join(f"{name}: {path.count:,}" for name, path in zip(names, paths, strict=True))
    missed = " and ".join(name for name, path in zip(names, paths, strict=True) if not path.count)
    return f"{counts}; so {missed} were NOT CHECKED" if missed else counts


def saturations(count: int) -> str:
    """The register that counts them has 16 bits."""
    return f"{count:,}" + " or more" * (count == 2**16 - 1)


def rare(share: float) -> str:
    """A percentage with two significant digits, however small it is."""
    digits = max(1, -1 - math.floor(math.log10(share))) if share else 0
    return f"{share:.{digits}%}"


def sampling_noise(accuracy: float, images: int) -> str:
    """Half of the 95% interval. Agresti and Coull's two more hits and misses keep it above zero."""
    share = (accuracy * images + 2) / (images + 4)
    return f"about {196 * math.sqrt(share * (1 - share) / (images + 4)):.1f} points"
