"""The unlabelled files and arrays that are handed to a trained model, as the chip's samples."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from snnhw.data.arrays import as_samples, is_ragged, joined, ragged
from snnhw.data.dataset import Split
from snnhw.data.events import is_events
from snnhw.data.folders import files_below
from snnhw.data.found import naming
from snnhw.data.numpy_files import is_numpy, read_array
from snnhw.data.sensors import columns, frames, sound
from snnhw.data.sensors.features import feature_rows
from snnhw.data.sensors.readers import READERS, read_clip, read_event_file
from snnhw.data.sensors.recordings import Stretch, read_recording, table_stretches
from snnhw.data.sensors.scaling import scaled
from snnhw.data.sensors.sequences import as_sequence
from snnhw.data.sensors.shaping import check_width, shaped
from snnhw.data.sensors.windows import window_at, window_starts, with_window
from snnhw.data.tables import is_table
from snnhw.ir.arrays import Integers, Samples
from snnhw.spec.classes import natural_order
from snnhw.spec.errors import InputError
from snnhw.spec.kinds import InputKind
from snnhw.spec.preparation import SensorPlan

SHORTEST = 1 / 8  # Of a window. A recording that is shorter is not repeated to fill it.


@dataclass(frozen=True)
class Place:
    """Where in a file a sample is. Rows count from 1, without the header, and include the last."""

    first_row: int | None = None
    last_row: int | None = None
    start_time: float | None = None  # In the unit of the time column, or in seconds.
    end_time: float | None = None


Placed = tuple[Samples, list[Place]]


def sensor_paths(sources: Iterable[str | Path] | str | Path, kind: InputKind) -> list[Path]:
    """These files, and in place of each folder the files of this kind below it."""
    reader, paths = READERS[kind], []
    for path in map(Path, [sources] if isinstance(sources, str | Path) else sources):
        if not path.is_dir():
            paths.append(path)
            continue
        found = (natural_order(files_below(path, wanted)) for wanted in reader.formats)
        if not (below := next(filter(None, found), None)):
            raise InputError(f"there are no {reader.described} in the folder {path}")
        paths += map(Path, below)
    return paths


def file_samples(path: Path, plan: SensorPlan) -> Placed:
    """A recording's windows, a table's rows, the parts of a sound, or one recording of events."""
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    reader = READERS[plan.kind]
    name = "table.csv" if is_table(path.name) else path.name
    if not is_numpy(name) and not any(wanted(name) for wanted in reader.formats):
        raise InputError(f"{path} is not what this model takes, which is {reader.described}")
    if plan.kind == InputKind.EVENTS:
        return ragged([read_event_file(path, plan)[0]]), [Place()]
    with naming(path):
        if plan.kind == InputKind.AUDIO:
            return _clip_parts(*read_clip(path), plan)
        if plan.kind == InputKind.SPIKES:
            return _sequences(read_array(path), plan)
        if is_numpy(name) and _is_batch(array := read_array(path), plan):
            samples, owners = _array_samples(np.atleast_2d(array), plan)
            return samples, [Place(row, row) for row in (owners + 1).tolist()]
        if plan.kind == InputKind.FEATURES:
            return _rows(frames.read_frame(path), plan)
        return _windows(read_recording(path, plan, labelled=False)[0], plan)


def given_samples(given: Any, plan: SensorPlan) -> tuple[Samples, Integers]:
    """Also says which of the given ones each is from, as long recordings give several."""
    if _is_frame(given) and plan.kind == InputKind.FEATURES and plan.columns:
        samples, _ = _rows(given, plan)
        return samples, np.arange(len(samples))
    if isinstance(given, str | Path) or (_is_frame(given) and plan.kind == InputKind.SIGNAL):
        raise InputError("that is one recording or file; give it in a list")
    if not hasattr(given, "__array__"):
        if not isinstance(given, Iterable):
            raise InputError(f"samples must be an array or a list, not {type(given).__name__}")
        given = list(given)
        if any(isinstance(one, str | Path) or _is_frame(one) for one in given):
            parts = [_one_source(one, plan) for one in given]
            samples, counts = joined(parts), list(map(len, parts))
            are_rows = plan.kind == InputKind.FEATURES
            return samples, np.arange(len(samples)) if are_rows else np.repeat(
                range(len(parts)), counts
            )
    return _array_samples(as_samples(given), plan)


def _one_source(source: Any, plan: SensorPlan) -> Samples:
    if isinstance(source, str | Path):
        return file_samples(Path(source), plan)[0]
    if _is_frame(source) and plan.kind == InputKind.SIGNAL:
        return _windows(table_stretches(source, plan, labelled=False)[0], plan)[0]
    return _array_samples(as_samples([source]), plan)[0]


def _array_samples(samples: Samples, plan: SensorPlan) -> tuple[Samples, Integers]:
    if _is_one_sample(samples, plan):
        raise InputError(f"an array of shape {samples.shape} is one sample; give it in a list")
    if plan.kind == InputKind.SIGNAL:
        _check_length(min(map(len, samples)), plan)
    # A piece keeps its recording's label, which here says where it came from.
    (split,), _ = shaped([Split(samples, np.arange(len(samples)))], plan)
    return scaled(split.images, plan), split.labels.astype(int)


def _is_one_sample(samples: Samples, plan: SensorPlan) -> bool:
    if is_ragged(samples):
        return any(not np.ndim(sample) for sample in samples)
    width = {InputKind.SIGNAL: len(plan.scales), InputKind.EVENTS: 4, InputKind.AUDIO: 2}
    width[InputKind.SPIKES] = 0 if plan.window else plan.inputs or 0
    has_rows = samples.ndim == 2 and not is_events(samples)
    return samples.ndim == 1 or (has_rows and samples.shape[1] == width.get(plan.kind))


def _is_batch(array: np.ndarray, plan: SensorPlan) -> bool:
    return plan.kind == InputKind.FEATURES or not _is_one_sample(array, plan)


def _is_frame(given: object) -> bool:
    return hasattr(given, "columns") and hasattr(given, "iloc")


def _check_length(length: int, plan: SensorPlan) -> None:
    if plan.window and length < SHORTEST * plan.window:
        raise InputError(
            f"a recording has only {length} samples in a row, and a window has {plan.window}"
        )


def _rows(frame: frames.Frame, plan: SensorPlan) -> Placed:
    rows = feature_rows(frame, plan, columns.known_label(frame, plan))
    check_width(rows.shape[1], plan)
    return scaled(rows, plan), [Place(row, row) for row in range(1, len(rows) + 1)]


def _windows(stretches: list[Stretch], plan: SensorPlan) -> Placed:
    if not stretches:
        raise InputError("it has no row without a missing value")
    longest = max(stretches, key=lambda stretch: len(stretch.values))
    check_width(longest.values.shape[1], plan)
    _check_length(len(longest.values), plan)
    plan = with_window(plan, [longest.values])
    window, windows, places = plan.window or 0, [], []
    for stretch in [one for one in stretches if len(one.values) >= window] or [longest]:
        for start in window_starts(len(stretch.values), plan):
            ends = [start, min(start + window, len(stretch.values)) - 1]
            rows = ends if stretch.rows is None else stretch.rows[ends].tolist()
            times = [] if stretch.times is None else stretch.times[ends].tolist()
            windows.append(window_at(stretch.values, start, window))
            places.append(Place(rows[0] + 1, rows[1] + 1, *times))
    return scaled(ragged(windows), plan), places


def _sequences(array: np.ndarray, plan: SensorPlan) -> Placed:
    """A file holds one sequence, or a batch of them."""
    step = array if plan.window else np.atleast_1d(array)[:1]
    if array.ndim < 3 - bool(plan.window) or step.size == plan.inputs:
        return scaled(ragged([as_sequence(array, plan.inputs or 0, plan.window)]), plan), [Place()]
    samples, owners = _array_samples(as_samples(array), plan)
    return samples, [Place(row, row) for row in (owners + 1).tolist()]


def _clip_parts(clip: np.ndarray, rate: int | None, plan: SensorPlan) -> Placed:
    assert plan.rate
    clip = sound.resampled(clip, rate, plan) if rate else clip
    bounds = sound.clip_bounds(len(clip), plan)
    places = [Place(start_time=a / plan.rate, end_time=b / plan.rate) for a, b in bounds]
    return scaled(ragged([clip[start:stop] for start, stop in bounds]), plan), places
