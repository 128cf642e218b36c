"""What kind of data a file, a folder or an array seems to hold."""

from collections import Counter
from pathlib import Path

import numpy as np

from snnhw.data.arrays import is_ragged
from snnhw.data.events import is_events
from snnhw.data.folders import files_below, nearest_files
from snnhw.data.images.arrays import grey_bytes, may_be_images, shaped_images
from snnhw.data.images.idx import is_idx
from snnhw.data.images.pictures import is_picture
from snnhw.data.images.tables import has_pixels
from snnhw.data.numpy_files import is_numpy, numpy_sets, read_array
from snnhw.data.sensors.columns import find_label, find_time
from snnhw.data.sensors.files import is_csv, is_event_file, is_sound, labelled_files, npy_classes
from snnhw.data.sensors.frames import Frame, is_text, numbers, read_frame
from snnhw.data.sensors.windows import USUAL_WINDOW
from snnhw.data.tables import is_table, open_table
from snnhw.ir.arrays import Samples
from snnhw.spec.errors import InputError
from snnhw.spec.kinds import InputKind

Kinds = tuple[InputKind, ...]  # The likeliest first.

IMAGE, SIGNAL, FEATURES, AUDIO, EVENTS, _ = InputKind
JUDGED_ROWS, JUDGED_SAMPLES = 20_000, 1000
SHORTEST_RUN = 16  # In a recording, a label lasts for at least this many rows.


def array_files(path: Path) -> list[Path]:
    """The files of the one set of NumPy arrays that this is, or none if it is something else."""
    if path.is_file():
        return [path] if is_numpy(path.name) else []
    others = is_picture, is_idx, is_sound, is_event_file, is_csv
    files = nearest_files(path, lambda name: is_numpy(name) or any(has(name) for has in others))
    if not all(is_numpy(file.name) and "emnist" not in file.name.lower() for file in files):
        return []
    if npy_classes(path) or len(sets := numpy_sets(files)) != 1:
        return []
    # A model or an array of means may lie above the folders of the data itself.
    deeper = files_below(path, lambda name: any(has(name) for has in others[:-1]))
    return [] if any(deeper) else sets[0]


def array_kinds(samples: Samples) -> Kinds:
    first = samples[0]
    if is_events(first):
        return (EVENTS,)
    if is_ragged(samples):
        is_whole = first.dtype.kind in "iu"
        if first.ndim == 1:
            return AUDIO, SIGNAL
        return (EVENTS, SIGNAL) if first.shape[1:] == (4,) and is_whole else (SIGNAL,)
    if samples.ndim > 2:
        return (IMAGE,) if may_be_images(samples) else (SIGNAL,)
    if not may_be_images(samples) or not _are_pixels(samples[:JUDGED_SAMPLES]):
        return FEATURES, SIGNAL, AUDIO
    return (IMAGE,) if samples.min() >= 0 else (IMAGE, FEATURES, SIGNAL)


def file_kinds(path: Path) -> Kinds:
    """By the most common kind of file. What shows no other kind counts as pictures."""
    kinds = {is_picture: IMAGE, is_idx: IMAGE, is_sound: AUDIO, is_event_file: EVENTS}
    names = files_below(path, bool) if path.is_dir() else [str(path)]
    endings = Counter("".join(Path(name).suffixes[-2:]) or Path(name).name for name in names)
    counts: Counter[InputKind | None] = Counter({IMAGE: 0})
    for ending, count in endings.items():
        name = f"x{ending}" if ending.startswith(".") else ending
        if kind := next((kind for has, kind in kinds.items() if has(name)), None):
            counts[kind] += count
        elif is_csv(name) or (path.is_file() and is_table(name)):
            counts[None] += count
    if likeliest := counts.most_common(1)[0][0]:
        if not counts[likeliest] and (arrays := npy_classes(path)):
            return _recording_kinds(read_array(arrays[0]))
        return (likeliest,)
    if path.is_dir() and any(files_below(path, is_idx)):
        return (IMAGE,)
    try:
        return _table_kinds(path)
    except InputError:
        return (IMAGE,)


def _recording_kinds(recording: np.ndarray) -> Kinds:
    if is_events(recording):
        return (EVENTS,)
    return (SIGNAL, AUDIO) if recording.ndim == 1 else (IMAGE, SIGNAL)


def _are_pixels(samples: Samples) -> bool:
    try:
        grey_bytes([shaped_images(samples)])
    except InputError:
        return False
    return True


def _table_kinds(path: Path) -> Kinds:
    parts = labelled_files(path, is_csv, by_rows=True)
    first, folder = (parts.get("train") or parts[min(parts)])[0]
    if folder is not None:
        return (SIGNAL,)
    with open_table(first, sparse=True) as table:
        if any(map(is_picture, table.first_rows[0].cells)):
            return (IMAGE,)
    if has_pixels(first) and _holds_pixels(read_frame(first, JUDGED_SAMPLES // 10)):
        return (IMAGE,)
    frame = read_frame(first, JUDGED_ROWS)
    labels = frame[label := find_label(frame)].dropna().to_numpy()
    run = len(labels) / (1 + np.count_nonzero(labels[1:] != labels[:-1]))
    if run >= SHORTEST_RUN and find_time(frame, label) is not None:
        return (SIGNAL,)
    # A table of features may be sorted by class.
    return (FEATURES,) if run < USUAL_WINDOW else (FEATURES, SIGNAL)


def _holds_pixels(frame: Frame) -> bool:
    """Numbered columns may also be features or channels, which are seldom bytes."""
    names = [str(name).lower() for name in frame]
    if any("pix" in name or name == "1x1" for name in names):
        return True
    columns = [numbers(frame[name]) for name in frame if not is_text(frame[name])]
    if len(columns) < max(len(names) / 2, 3):  # All the pixels are in one cell.
        return True
    values = np.stack(columns[1:-1], axis=1)
    are_bytes = values.max() <= 255 and not (values % 1).any()
    return bool(values.min() >= 0 and (are_bytes or values.max() <= 1))
