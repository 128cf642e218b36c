"""The data sets in the folder `--sensors`, and what is measured alike on all of them."""

import atexit
import pkgutil
import shutil
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from statistics import mean

import numpy as np

import snnhw
from benchmarks.part import BenchmarkError, Figures
from benchmarks.peers import classifiers
from benchmarks.subject import Subject
from snnhw.flows.inputs import network_and_data

SEEDS = 1, 2, 3


@dataclass
class SensorSubject(Subject):
    """A sensor's data set in the place of MNIST. The preset says how its files are read."""

    preset: str = "signal"

    @cached_property
    def data(self) -> snnhw.Dataset:
        return network_and_data(self.preset, self.source)[1]


def measure(subject: Subject, name: str, function: str, preset: str, *arguments: object) -> Figures:
    """Run a part's function, given as module:name, on the data set `name`."""
    if subject.sensors is None:
        raise BenchmarkError(f"it needs --sensors, a folder that holds {name}")
    sensor = _subject(subject.sensors, name, preset, subject.epochs, subject.most_images)
    yield from pkgutil.resolve_name(f"benchmarks.{function}")(sensor, preset, *arguments)


@cache
def _subject(
    folder: Path, name: str, preset: str, epochs: int | None, images: int | None
) -> SensorSubject:
    """The same one for every part, so that they share the networks that are trained."""
    return SensorSubject(str(find_set(folder, name)), epochs, images, preset=preset)


def find_set(folder: Path, name: str) -> Path:
    """A file or folder of that name, unpacked if it is an archive."""
    if not (found := sorted([*folder.glob(name), *folder.glob(f"{name}.*")])):
        raise BenchmarkError(f"{folder} doesn't hold {name}")
    path = found[0]
    if ".tar" in path.suffixes:
        shutil.unpack_archive(path, unpacked := scratch_folder(), filter="data")
        path = unpacked / name
    return path


def scratch_folder() -> Path:
    """It lasts until the run ends."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    return Path(folder)


def recall(subject: Subject, preset: str) -> Figures:
    """Means over the seeds."""
    tests = [subject.trained(preset, seed).test for seed in SEEDS]
    yield "accuracy, %", 100 * mean(test.accuracy for test in tests)
    counts = np.bincount(subject.data.test.labels, minlength=len(subject.data.classes))
    for name, count in zip(subject.data.classes, counts, strict=True):
        if count:
            yield f"{name}: test samples", count
            yield f"{name}: recall, %", 100 * mean(test.recall[name] for test in tests)


def race(
    subject: Subject, preset: str, as_array: Callable[[np.ndarray], np.ndarray] = np.asarray
) -> Figures:
    """Against the peers, which get what `as_array` makes of each split's samples.

    Our time includes reading the files, searching, calibrating and scoring. Theirs is only `fit`.
    """
    subject.trained(preset)  # Numba compiles outside the timing.
    started = time.process_time()
    trained = snnhw.train(preset, subject.source, epochs=subject.epochs)
    ours = classifiers.Score(
        trained.accuracy, len(subject.data.train), time.process_time() - started
    )
    yield from ours.figures(preset)
    train, test = (
        (as_array(split.images), split.labels) for split in (subject.data.train, subject.data.test)
    )
    rocket = classifiers.minirocket(train, test)
    yield from rocket.figures("MiniRocket")
    yield from classifiers.forest(train, test).figures("forest")
    yield "our time over MiniRocket's", ours.seconds / rocket.seconds
