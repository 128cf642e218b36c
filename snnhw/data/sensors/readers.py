"""Reading a sensor's labelled files. The plan says as which kind, and the files settle the rest."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from snnhw.data.arrays import ragged
from snnhw.data.dataset import Split
from snnhw.data.events import Events, read_events
from snnhw.data.folders import Wanted, files_below
from snnhw.data.found import Found, choose_splits, naming
from snnhw.data.limits import check_amount
from snnhw.data.numpy_files import read_array
from snnhw.data.sensors import columns, files, frames, sound
from snnhw.data.sensors.features import feature_rows, with_columns
from snnhw.data.sensors.files import File, labelled_files, relative_name
from snnhw.data.sensors.recordings import read_recording
from snnhw.data.sensors.shaping import on_sensor, shaped
from snnhw.data.sensors.windows import USUAL_WINDOW, with_window
from snnhw.data.stratify import sample_key, sample_keys
from snnhw.data.tables import is_table
from snnhw.spec.classes import class_name, listed
from snnhw.spec.errors import InputError
from snnhw.spec.kinds import InputKind
from snnhw.spec.preparation import SensorPlan


class Reader(ABC):
    formats: tuple[Wanted, ...]  # A folder is read in the first that it has.
    described: str

    def __init__(self, root: Path, plan: SensorPlan) -> None:
        self.root, self.plan = root, plan

    @abstractmethod
    def split(self, part: list[File]) -> Split | None:
        """None if the files have no labels. The training split is read first."""

    def name(self, file: File) -> str:
        return relative_name(file.path, self.root)

    def whole_files(self, part: list[File], samples: list[np.ndarray]) -> Split:
        labels = np.array([file.label for file in part])
        return _mixed(Split(ragged(samples), labels, list(map(self.name, part))))

    def remark(self, text: str) -> None:
        self.plan = replace(self.plan, remarks=(*self.plan.remarks, text))


class SignalReader(Reader):
    formats, described = (files.is_csv, files.is_sound, files.is_npy), "CSV, WAV or .npy files"

    def split(self, part: list[File]) -> Split | None:
        values, labels, names, spans, is_alone, total = [], [], [], [], [], 0
        for file in part:
            with naming(name := self.name(file)):
                stretches, self.plan = read_recording(file.path, self.plan, file.label is None)
                if stretches and values and stretches[0].values.shape[1] != values[0].shape[1]:
                    raise InputError(
                        f"it has {stretches[0].values.shape[1]} channels, "
                        f"and {names[0]} has {values[0].shape[1]}"
                    )
            key = sample_key(sample_keys(stretch.values for stretch in stretches))
            for stretch in stretches:
                values.append(stretch.values)
                labels.append(class_name(file.label or stretch.label))
                spans.append((key, stretch.first, stretch.first + len(stretch.values)))
                total += stretch.values.size
            names += [name] * len(stretches)
            is_alone += [len(stretches) == 1] * len(stretches)
            check_amount(len(values), 2 * total // max(len(values), 1))
        if not values:
            return None
        if not all(is_alone):  # Only files that are one sample each may get a shorter window.
            self.plan = replace(self.plan, window=self.plan.window or USUAL_WINDOW)
        self.plan = with_window(self.plan, values)
        return self._long_enough(Split(ragged(values), labels, names, spans), np.array(is_alone))

    def _long_enough(self, split: Split, is_alone: np.ndarray) -> Split:
        """A short stretch between others is left out. A short file is a sample all the same."""
        lengths = np.array(list(map(len, split.images)))
        window = self.plan.window or 0
        kept = is_alone | (lengths >= window)
        lost = sorted(set(split.labels.tolist()) - set(split.labels[kept].tolist()))
        if not kept.any() or (lost and not self.plan.scaled):
            longest = lengths[split.labels == lost[0]].max()
            advice = "" if self.plan.scaled else "; lower input.samples in the description"
            raise InputError(
                f"the label {listed(lost[:1])} never lasts for more than {longest} samples without "
                f"a gap, and a window has {window}{advice}"
            )
        if lengths[~kept].sum() > lengths.sum() / 20:
            share = lengths[~kept].sum() / lengths.sum()
            self.remark(f"{share:.0%} of a split's rows are in stretches too short for a window")
        return split[kept]


class FeatureReader(Reader):
    formats, described = (files.is_csv,), "CSV files"

    def split(self, part: list[File]) -> Split | None:
        rows, labels = [], []
        for file in part:
            with naming(self.name(file)):
                frame, label = frames.read_frame(file.path), None
                check_amount(len(frame))
                if self._lacks_labels(frame, file):
                    return None
                codes, names = np.zeros(len(frame), int), [file.label]
                if file.label is None:
                    label = columns.find_label(frame, self.plan.label)
                    codes, names = columns.label_codes(frame[label])
                if not names:
                    return None
                if unlabelled := np.count_nonzero(codes < 0):
                    self.remark(f"rows without a label: {unlabelled:,}, left out")
                frame = frame.loc[codes >= 0]
                if not self.plan.columns and not self.plan.scaled:
                    self.plan = with_columns(self.plan, frame, label)
                rows.append(feature_rows(frame, self.plan, label))
                labels.append(np.array(names)[codes[codes >= 0]])
        return Split(np.concatenate(rows), np.concatenate(labels))

    def _lacks_labels(self, frame: frames.Frame, file: File) -> bool:
        """As Kaggle's test tables do."""
        is_named = bool(self.plan.label) and isinstance(frame.columns[0], str)
        return is_named and file.label is None and columns.known_label(frame, self.plan) is None


class SoundReader(Reader):
    formats, described = (files.is_sound, files.is_npy), "WAV files"

    def split(self, part: list[File]) -> Split:
        clips, rates, total = [], [], 0
        for file in part:
            with naming(self.name(file)):
                clip, rate = read_clip(file.path)
            clips.append(clip)
            rates.append(rate)
            check_amount(len(clips), 2 * (total := total + len(clip)) // len(clips))
        if not self.plan.rate and (usual := Counter(rates).most_common(1)[0][0]):
            usual = min(max(usual, sound.LOWEST_RATE), sound.HIGHEST_USUAL_RATE)
            self.plan = replace(self.plan, rate=usual)
        for number, (file, rate) in enumerate(zip(part, rates, strict=True)):
            if rate:
                with naming(self.name(file)):
                    clips[number] = sound.resampled(clips[number], rate, self.plan)
        return self.whole_files(part, clips)


class EventReader(Reader):
    formats = files.is_event_file, files.is_npy
    described = "event files (.bin, .aedat4, .raw, .dat or .npy)"

    def split(self, part: list[File]) -> Split:
        recordings, total = [], 0
        for file in part:
            events, self.plan = read_event_file(file.path, self.plan)
            recordings.append(events)
            check_amount(len(recordings), (total := total + events.nbytes) // len(recordings))
        return self.whole_files(part, recordings)


class SequenceReader(Reader):
    formats, described = (files.is_npy,), ".npy files of (steps, inputs)"

    def split(self, part: list[File]) -> Split:
        sequences, total = [], 0
        for file in part:
            with naming(self.name(file)):
                sequences.append(read_array(file.path))
            check_amount(len(sequences), (total := total + sequences[-1].nbytes) // len(sequences))
        return self.whole_files(part, sequences)


READERS: dict[InputKind, type[Reader]] = {
    InputKind.SIGNAL: SignalReader,
    InputKind.FEATURES: FeatureReader,
    InputKind.AUDIO: SoundReader,
    InputKind.EVENTS: EventReader,
    InputKind.SPIKES: SequenceReader,
}


def read_sensor_files(path: Path, plan: SensorPlan) -> tuple[Found, SensorPlan]:
    """The samples in the plan's shape, and the plan with what the files settled."""
    reader = READERS[plan.kind](path, plan)
    if path.is_dir():
        wanted = next((has for has in reader.formats if any(files_below(path, has))), None)
    else:
        name = "table.csv" if is_table(path.name) else path.name
        wanted = next((has for has in reader.formats if has(name)), None)
    if wanted is None:
        raise InputError(f"it holds no data to read; give {reader.described}, or NumPy arrays")
    found = choose_splits(labelled_files(path, wanted, wanted is files.is_csv), reader.split)
    splits, plan = shaped(found.splits, reader.plan)
    train, *test = map(_mixed, splits) if plan.kind == InputKind.SIGNAL else splits
    return Found(train, next(iter(test), None)), plan


def read_clip(path: Path) -> tuple[np.ndarray, int | None]:
    """And its rate, if the file states one."""
    clip, rate = (read_array(path), None) if files.is_npy(path.name) else sound.read_sound(path)
    return sound.as_clip(clip.mean(axis=1) if rate else clip), rate


def read_event_file(path: Path, plan: SensorPlan) -> tuple[Events, SensorPlan]:
    events, size = read_events(path)
    with naming(path):
        if size and plan.size and size != plan.size:
            spell = InputKind.EVENTS.spell
            raise InputError(f"it has {spell(*size)}, and the network takes {spell(*plan.size)}")
        plan = replace(plan, size=plan.size or size)
        return on_sensor(events, plan.size) if plan.size else events, plan


def _mixed(split: Split) -> Split:
    """So that the first few samples are of all classes, whatever the files are called."""
    origins = split.images if split.spans is None else split.spans
    return split[np.argsort(sample_keys(origins), kind="stable")]
