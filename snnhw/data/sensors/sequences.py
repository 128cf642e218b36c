"""Spikes, counts or values for each step, as networks that were trained elsewhere take them.

Nothing is fitted to the data here: the network knows its unit, so a value stays what it is.
"""

import numpy as np

from snnhw.data.arrays import ragged, stacked
from snnhw.ir.arrays import Samples
from snnhw.spec.errors import InputError
from snnhw.spec.preparation import SensorPlan


def as_sequence(sample: np.ndarray, inputs: int, repeats: int | None = None) -> np.ndarray:
    """As (steps, inputs). With `repeats`, a sample that has no steps is the input of so many."""
    if sample.dtype.kind not in "biuf":
        raise InputError(f"a sequence must hold numbers, not {sample.dtype}")
    if repeats and sample.size == inputs:
        return np.broadcast_to(sample.reshape(1, inputs), (repeats, inputs))
    if not sample.ndim or not len(sample) or sample[0].size != inputs:
        raise InputError(
            f"the network takes sequences of shape (steps, {inputs}), not {sample.shape}; "
            "for other data, import its graph again with that --data"
        )
    return sample.reshape(len(sample), inputs)


def sequence_words(samples: Samples, plan: SensorPlan) -> Samples:
    """Counts stay as they are, and signed values get the plan's fraction bits."""
    return stacked(ragged([_words(steps, plan) for steps in samples]))


def _words(steps: np.ndarray, plan: SensorPlan) -> np.ndarray:
    largest, (scale,) = plan.largest or 1, plan.scales or (1,)
    words = np.rint(steps * scale) if plan.scales else steps
    if not -largest * bool(plan.scales) <= words.min() <= words.max() <= largest or (
        words.dtype.kind == "f" and (words % 1).any()
    ):
        takes = f"values up to {largest / scale:g}" if plan.scales else f"counts up to {largest}"
        raise InputError(
            f"the network takes {takes}, and a sequence has other values, from {steps.min():g} to "
            f"{steps.max():g}; import its graph again with this --data, or with --input values"
        )
    return words.astype(np.int16)
