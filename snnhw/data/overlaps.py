"""Finding out that the windows in an array were cut from recordings with an overlap."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from snnhw.data.stratify import sample_keys
from snnhw.ir.arrays import Samples

PROBES = 32
AGREEING = 1 / 4  # The share of the probes that must find the same hop.
HEAD = 8  # The samples by which a window's start is found. A shorter overlap is not.


def overlap_spans(windows: Samples) -> NDArray[np.int64] | None:
    """A `Split`'s spans for windows in any order, or None if they don't overlap by a fixed hop."""
    if windows.ndim < 2 or windows.dtype.kind not in "iuf" or not (hop := _hop(windows)):
        return None
    keys, firsts, copy_of = np.unique(sample_keys(windows), return_index=True, return_inverse=True)
    by_start = {key: n for n, key in enumerate(sample_keys(windows[n, :-hop] for n in firsts))}
    following = [by_start.pop(key, None) for key in sample_keys(windows[n, hop:] for n in firsts)]
    spans = np.full((len(keys), 3), -1)
    # Recordings begin at the windows that follow no other. What is left then runs in circles.
    for first in [*sorted(set(range(len(keys))) - set(following)), *range(len(keys))]:
        number, start = first, 0
        while number is not None and spans[number, 1] < 0:
            spans[number] = keys[first], start, start + windows.shape[1]
            number, start = following[number], start + hop
    return spans[copy_of]


def _hop(windows: Samples) -> int | None:
    by_head = {window[:HEAD].tobytes(): number for number, window in enumerate(windows)}
    probes = windows[:: -(-len(windows) // PROBES)]
    hops: Counter[int] = Counter()
    for probe in probes:
        for hop in range(1, len(probe) - HEAD + 1):
            number, rest = by_head.get(probe[hop : hop + HEAD].tobytes()), probe[hop:]
            is_match = number is not None and np.array_equal(rest, windows[number, :-hop])
            if is_match and np.ptp(rest, axis=0).any():  # Flat stretches match by chance.
                hops[hop] += 1
                break
    return next((hop for hop, count in hops.most_common(1) if count > AGREEING * len(probes)), None)
