"""One recording in the form that a core takes: a row of x, y, polarity and time for each event."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from snnhw.ir.inputs import EventInput
from snnhw.spec.errors import InputError
from snnhw.spec.preparation import Size

Events = NDArray[np.int32]  # (events, 4), in order of time, which is in microseconds from 0.

MAX_SENSOR_SIDE = EventInput.fields["x"].high + 1
MAX_EVENTS = EventInput(MAX_SENSOR_SIDE, MAX_SENSOR_SIDE).limit
MAX_MICROSECONDS = EventInput.fields["time"].high

# What tonic, faery, Metavision and dv-processing call the four columns.
FIELD_NAMES = {
    "x": ("x",),
    "y": ("y",),
    "polarity": ("p", "polarity", "on", "pol"),
    "time": ("t", "timestamp", "ts", "time"),
}


class EventRecording(NamedTuple):
    events: Events
    size: Size | None  # The sensor's height and width, if the file states them.


def is_events(array: object) -> bool:
    """Whether this is a structured array of events, such as tonic's."""
    names = array.dtype.names if isinstance(array, np.ndarray) else None
    return names is not None and "x" in map(str.lower, names)


def as_events(array: np.ndarray, size: Size | None = None) -> Events:
    """Check a recording, sort it by time, and let it start at 0.

    It is a structured array with the fields x, y, p and t in any order, or has the columns x, y,
    polarity and time. With `size`, a height and a width, its events must lie on such a sensor.
    """
    x, y, polarity, time = _columns(np.asarray(array))
    check_count(len(x))
    if not len(x):
        raise InputError("it has no events")
    for name, column in zip(FIELD_NAMES, (x, y, polarity, time), strict=True):
        if column.dtype.kind not in "biuf" or column.ndim != 1 or not np.isfinite(column).all():
            raise InputError(f"its {name} must be a number in every event")
    _check_places(x, y, size)
    if not np.isin(polarity, (-1, 0, 1)).all() or (polarity.min() < 0 and not polarity.all()):
        raise InputError(
            "its polarity must be true or false, 0 or 1, or -1 or 1; "
            "the columns of an array without field names are x, y, polarity and time"
        )
    events = np.empty((len(x), 4), np.int32)
    for index, column in enumerate((x, y, polarity > 0, _microseconds(time))):
        events[:, index] = column
    if (time[1:] < time[:-1]).any():
        return events[np.argsort(time, kind="stable")]
    return events


def check_count(events: int) -> None:
    if events > MAX_EVENTS:
        raise InputError(
            f"it has more than {MAX_EVENTS:,} events, which is the limit; "
            "cut it into shorter recordings"
        )


def _columns(array: np.ndarray) -> list[np.ndarray]:
    if array.dtype.names is None:
        if array.ndim != 2 or array.shape[1] != 4:
            raise InputError(
                "events need the fields x, y, p and t, or the four columns x, y, polarity and "
                f"time, but this array has no fields and the shape {array.shape}"
            )
        return list(array.T)
    if array.ndim > 1:
        raise InputError(f"a recording is a list of events, but this has the shape {array.shape}")
    columns = []
    for role, names in FIELD_NAMES.items():
        found = [field for field in array.dtype.names if field.lower() in names]
        if len(found) != 1:
            raise InputError(
                f"it needs one field for the {role} of an event, such as {names[0]}, "
                f"but has the fields {', '.join(array.dtype.names)}"
            )
        columns.append(np.atleast_1d(array[found[0]]))
    if columns[-1].dtype.kind == "m":
        columns[-1] = columns[-1] / np.timedelta64(1, "us")
    return columns


def _check_places(x: np.ndarray, y: np.ndarray, size: Size | None) -> None:
    if size and max(size) > MAX_SENSOR_SIDE:
        raise InputError(
            f"its sensor has {size[1]}x{size[0]} pixels; the limit is {MAX_SENSOR_SIDE} on a side"
        )
    if any(place.dtype.kind == "f" and (place % 1).any() for place in (x, y)):
        raise InputError("its x and y must be whole pixels")
    height, width = size or (MAX_SENSOR_SIDE, MAX_SENSOR_SIDE)
    outside = (x < 0) | (x >= width) | (y < 0) | (y >= height)
    if outside.any():
        first = outside.argmax()
        raise InputError(
            f"its event {first + 1:,} is at x = {x[first]}, y = {y[first]}, outside "
            f"{'the' if size else 'the largest'} sensor of {width}x{height} pixels"
        )


def _microseconds(time: np.ndarray) -> np.ndarray:
    """The time since the first event."""
    span = time.max().item() - time.min().item()
    if span > MAX_MICROSECONDS:
        raise InputError(
            f"it lasts {span / 1e6:,.2f} s, and the limit is {MAX_MICROSECONDS // 10**4 / 100} s; "
            "cut it into shorter recordings, and give times in microseconds"
        )
    if time.dtype.kind != "f":
        return time.astype(np.int64) - time.min().astype(np.int64)
    # Fractions in so short a span mean a larger unit, which would crush the recording.
    if span < MAX_MICROSECONDS / 1000 and (time % 1).any():
        raise InputError(
            f"its times have fractions and span only {span:g}, so they seem to be in seconds or "
            "milliseconds; give them in whole microseconds"
        )
    return np.rint(time.astype(np.float64) - time.min())
