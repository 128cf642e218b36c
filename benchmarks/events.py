"""What is measured only for `events`."""

from functools import partial
from statistics import mean

import numpy as np

import snnhw
from benchmarks import presets, sensors
from benchmarks.part import Figures
from benchmarks.subject import Subject
from benchmarks.variants import varied

POOL = 2  # The peers' counts are of squares with this many pixels a side.
BINS = 12  # MiniRocket takes no fewer than 9.


def binned(recordings: np.ndarray, height: int, width: int, duration: int) -> np.ndarray:
    """Counts of shape (recordings, bins, channels), with a channel for each pool and polarity."""
    shape = BINS, -(-height // POOL), -(-width // POOL), 2
    counts = np.zeros((len(recordings), *shape), np.float32)
    for events, histogram in zip(recordings, counts, strict=True):
        x, y, polarity, time = events.T
        bins = np.minimum(time * BINS // duration, BINS - 1)
        np.add.at(histogram, (bins, y // POOL, x // POOL, polarity), 1)
    return counts.reshape(len(recordings), BINS, -1)


def race(subject: Subject, preset: str) -> Figures:
    height, width, _ = subject.data.shape
    duration = int(np.median([events[-1, 3] for events in subject.data.train.images]))
    return sensors.race(
        subject, preset, partial(binned, height=height, width=width, duration=duration)
    )


def cycles(subject: Subject, preset: str, board: str) -> Figures:
    """One pass over each split."""
    figures = dict(presets.cycles(subject, preset, board, None, None))
    yield from figures.items()
    for mode, split in {"learning": subject.data.train, "inference": subject.data.test}.items():
        events = mean(map(len, split.images))
        yield f"{mode}, events/recording", events
        yield f"{mode}, million events/s", figures[f"{mode}, images/s"] * events / 1e6


def without_neighbours(subject: Subject, preset: str) -> Figures:
    """Plain counts, in pools of 2x2 pixels on N-MNIST."""
    network = varied(snnhw.load_network(preset), {"encoder.reach": 0, "encoder.pools": 17})
    accuracies = presets.accuracies(subject, network, len(sensors.SEEDS), "golden")
    yield "accuracy, %", mean(accuracy for _, accuracy in accuracies)
