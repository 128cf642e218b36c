"""What the columns of a sensor's table are: the label, the time, an identifier or a value."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from snnhw.data.labels import check_names
from snnhw.data.sensors.frames import (
    Column,
    Frame,
    Name,
    distinct_count,
    is_text,
    numbers,
    spell_column,
)
from snnhw.ir.arrays import Integers
from snnhw.spec.classes import class_name, listed
from snnhw.spec.errors import InputError
from snnhw.spec.input import MAX_CLASSES
from snnhw.spec.preparation import SensorPlan

LABEL_NAMES = ("label", "labels", "class", "target", "activity", "gesture")
WEAK_LABEL_NAMES = ("species", "diagnosis", "outcome", "category", "y")  # Or those of a value.
TIME_WORDS = {"time", "timestamp", "datetime", "date", "seconds", "millis", "micros", "elapsed"}
TIME_NAME = re.compile(r"(t|ts|sec|secs|ms)( [mnuµ]?s(ec)?)?")
ID_NAME = re.compile(
    r"(.* )?(id|uuid)|unnamed.*|index|idx|row|no|nr|name|file( ?name)?|path|split|fold"
    r"|(subject|user|person|participant|patient|session|trial|recording|record)( ?(id|no|number))?"
)
FEW_VALUES = 32  # An unnamed column of numbers with more is no label.


def plain(name: Name) -> str:
    """The same for TimeStamp (ms) and time_stamp_ms."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def named_label(names: Iterable[Name], known: Sequence[str] = LABEL_NAMES) -> Name | None:
    found = {re.sub(" (id|name)$", "", plain(name)): name for name in names}
    found |= {plain(name): name for name in names}
    return next((found[name] for name in known if name in found), None)


def find_label(frame: Frame, known: str | None = None) -> Name:
    """By its name, or else the only column of words, or the last or first if it has few values."""
    names = list(frame.columns)
    is_axis = named_label(names, ("x",)) is not None
    usual = (*LABEL_NAMES, *WEAK_LABEL_NAMES[: -1 if is_axis else None])
    if (name := named_label(names, (plain(known), *usual) if known else usual)) is not None:
        return name
    others = [name for name in names if not is_id(name) and not is_time(name)]
    few = min(FEW_VALUES, len(frame) / 2)
    texts = [n for n in others if is_text(frame[n]) and distinct_count(frame[n]) <= MAX_CLASSES]
    ends = [
        name
        for name in dict.fromkeys(others[-1:] + others[:1])
        if name in texts or (distinct_count(frame[name]) <= few and not _has_fractions(frame, name))
    ]
    candidates = list(dict.fromkeys(ends + texts))
    if len(texts) == 1 and texts[0] in ends:
        candidates = texts
    if len(candidates) == 1 and len(others) > 1:
        return candidates[0]
    if len(candidates) > 1:
        first, second = map(spell_column, candidates[:2])
        raise InputError(f"{first} or {second} may be the label; name that column label")
    raise InputError(
        "it has no labels; add a column named label, or put the files in a folder for each class"
    )


def known_label(frame: Frame, plan: SensorPlan) -> Name | None:
    """The column that is plainly the label, in a table that needs none."""
    known = (plain(plan.label),) if plan.label else ()
    if (label := named_label(frame.columns, known + LABEL_NAMES)) is not None:
        return None if label in plan.columns else label
    width = len(plan.columns or plan.scales) + bool(plan.step) if plan.scaled else frame.shape[1]
    has_no_names = not isinstance(frame.columns[0], str)
    with suppress(InputError):
        return find_label(frame) if has_no_names and frame.shape[1] > width else None
    return None


def label_codes(column: Column) -> tuple[Integers, list[str]]:
    """Each row's place among the names of the classes, or -1 if it has no label, and the names."""
    codes, cells = column.factorize()
    spelled = [class_name(cell) if str(cell).strip() else "" for cell in cells]
    names = sorted(set(spelled) - {""})
    if len(names) > 1:
        check_names(names)
    return np.array([*(names.index(name) if name else -1 for name in spelled), -1])[codes], names


def is_time(name: Name) -> bool:
    return bool(TIME_WORDS & set(plain(name).split()) or TIME_NAME.fullmatch(plain(name)))


def is_id(name: Name) -> bool:
    return bool(ID_NAME.fullmatch(plain(name)))


def find_time(frame: Frame, label: Name | None) -> Name | None:
    """By its name. Without a header, it is the first column if that rises evenly."""
    names = [name for name in frame.columns if name != label]
    if named := [name for name in names if is_time(name)]:
        return max(named, key=lambda name: distinct_count(frame[name]))
    if len(names) < 2 or not isinstance(names[0], int):
        return None
    if is_text(frame[names[0]]):
        return names[0] if ":" in str(frame[names[0]].iloc[0]) else None
    steps = np.diff(numbers(frame[names[0]]))
    usual = np.median(steps) if len(steps) else 0
    return names[0] if usual > 0 and np.mean(np.abs(steps - usual) < usual / 2) > 0.8 else None


def counts_rows(frame: Frame, name: Name) -> bool:
    column = frame[name]
    return column.dtype.kind in "iuf" and len(column) > 8 and bool((np.diff(column) == 1).all())


def matched(frame: Frame, found: Sequence[Name], wanted: Sequence[str]) -> list[Name]:
    """The columns with the wanted names. If either side has no names, `found` in its order."""
    if not wanted or isinstance(frame.columns[0], int):
        if wanted and len(found) != len(wanted):
            raise InputError(
                f"it has {len(found)} columns of values, and {len(wanted)} are needed: "
                f"{listed(wanted)}"
            )
        return list(found)
    by_name: dict[str, Name] = {plain(name): name for name in frame.columns}
    by_name |= {name: name for name in frame.columns}
    places = [by_name.get(name, by_name.get(plain(name))) for name in wanted]
    if None in places:
        raise InputError(
            f"it has no column {wanted[places.index(None)]}; the columns {listed(wanted)} are "
            f"needed, and it has {listed(list(map(str, frame.columns)))}"
        )
    return [place for place in places if place is not None]


def _has_fractions(frame: Frame, name: Name) -> bool:
    return bool(np.nansum(numbers(frame[name]) % 1))
