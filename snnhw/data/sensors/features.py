"""A table with a row of named features for each sample."""

from dataclasses import replace

import numpy as np

from snnhw.data.sensors import columns, frames
from snnhw.data.sensors.frames import Frame, Name
from snnhw.ir.arrays import Reals
from snnhw.spec.classes import listed
from snnhw.spec.errors import InputError
from snnhw.spec.preparation import SensorPlan

MAX_FEATURES = 2048
MOST_WORDS = 32  # Of a column of text. Rarer words set none of its features.


def with_columns(plan: SensorPlan, frame: Frame, label: Name | None) -> SensorPlan:
    """With the features that this training table has."""
    used = _value_columns(frame, label)
    if not used:
        raise InputError("it has no columns of features beside its labels and identifiers")
    unused = [str(name) for name in frame.columns if name not in used and name != label]
    has_names = isinstance(used[0], str)
    remarks = [f"labels from {frames.spell_column(label)}"] if label is not None else []
    remarks += [f"not used: {listed(unused)}"] * bool(unused and has_names)
    return replace(
        plan,
        columns=tuple(str(name) if has_names else frames.spell_column(name) for name in used),
        words=tuple(_words(frame, name) for name in used),
        label=label if isinstance(label, str) else None,
        remarks=(*plan.remarks, *remarks),
    )


def feature_rows(frame: Frame, plan: SensorPlan, label: Name | None) -> Reals:
    """The plan's features, found by name. A missing number is NaN."""
    found = [name for name in frame.columns if name != label and not columns.is_id(name)]
    is_counted = all(name.startswith("column ") for name in plan.columns)
    if is_counted and plan.columns and isinstance(frame.columns[0], int):
        places = [int(name.split()[1]) - 1 for name in plan.columns]
        found = places if len(found) > len(places) and places[-1] < frame.shape[1] else found
    names = columns.matched(frame, found, plan.columns)
    parts = [
        frames.words(frame[name])[:, None] == np.array(words, object)
        if words
        else frames.numbers(frame[name])[:, None]
        for name, words in zip(names, plan.words or [()] * len(names), strict=True)
    ]
    return np.concatenate(parts, axis=1, dtype=float)


def as_rows(given: np.ndarray) -> np.ndarray:
    """As (samples, features)."""
    if given.ndim > 2 and sum(side > 1 for side in given.shape[1:]) > 1:
        raise InputError(f"features must have the shape (samples, features), not {given.shape}")
    try:
        rows = given if given.dtype.kind in "buif" else given.astype(float)
    except (ValueError, TypeError):
        raise InputError(
            "an array of features must hold equally many numbers in each row; "
            "give a table with text as a CSV file"
        ) from None
    if (count := rows[0].size) > MAX_FEATURES:
        raise InputError(f"there are {count:,} features; the limit is {MAX_FEATURES:,}")
    return rows.reshape(len(rows), -1)


def _value_columns(frame: Frame, label: Name | None) -> list[Name]:
    """Identifiers and dates say which row it is. In a sorted table they would give the class."""

    def is_value(name: Name) -> bool:
        column = frame[name]
        if name == label or columns.is_id(name) or columns.counts_rows(frame, name):
            return False
        if frames.is_text(column):
            return not columns.is_time(name) and frames.distinct_count(column) <= max(
                len(column) / 4, 2
            )
        is_clock = columns.is_time(name) and column.is_monotonic_increasing
        return bool(column.notna().any()) and not is_clock

    return list(filter(is_value, frame.columns))


def _words(frame: Frame, name: Name) -> tuple[str, ...]:
    if not frames.is_text(frame[name]):
        return ()
    words, counts = np.unique(frames.words(frame[name].dropna()), return_counts=True)
    return tuple(sorted(filter(None, words[np.argsort(-counts, kind="stable")[:MOST_WORDS]])))
