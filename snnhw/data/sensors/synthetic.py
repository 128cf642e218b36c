"""Small generated data sets, so that every preset runs without data of the user's."""

from collections.abc import Callable

import numpy as np
from numpy.random import RandomState

from snnhw.data.arrays import ragged, stacked
from snnhw.data.dataset import Dataset, Split
from snnhw.data.sensors.sound import ASSUMED_RATE
from snnhw.data.sensors.windows import USUAL_WINDOW
from snnhw.spec.classes import numbered
from snnhw.spec.input import Input
from snnhw.spec.kinds import InputKind
from snnhw.spec.preparation import Size

TRAINING, TEST = 240, 80  # Samples, over all classes.
Maker = Callable[[RandomState, int, Size], np.ndarray]  # Of one sample of a class.


def synthetic_data(kind: InputKind, wanted: Input) -> tuple[Dataset, Size]:
    """In the size and with the number of classes that the description gives, if it does."""
    make, usual, names = SETS[kind]
    height, width = (own or side for own, side in zip(wanted.size(kind), usual, strict=True))
    count = wanted.classes or len(names)
    random, splits = RandomState(0), []
    for samples in (TRAINING, TEST):
        labels = np.arange(max(samples // count, 1) * count) % count
        made = ragged([make(random, int(label), (height, width)) for label in labels])
        splits.append(Split(stacked(made), labels))
    classes = names[:count] if count <= len(names) else numbered(count)
    return Dataset(splits[0], splits[1], classes), (height, width)


def _signal(random: RandomState, label: int, size: Size) -> np.ndarray:
    """Two noises that differ only in amplitude, and ever faster waves."""
    noise = random.normal(size=size) * random.uniform(0.8, 1.25)
    if label < 2:
        return noise * (0.1, 0.4)[label]
    cycles = (
        np.arange(size[0])[:, None] * random.uniform(0.9, 1.1) * 0.4 * (label - 1) / (label + 12)
    )
    return np.sin(2 * np.pi * (cycles + random.uniform(size=size[1]))) + 0.15 * noise


def _row(random: RandomState, label: int, size: Size) -> np.ndarray:
    """Clouds in units of very different sizes. The first two differ only in their width."""
    centre = RandomState(max(label, 1)).normal(size=size[1]) * 1.5
    cloud = centre + random.normal(size=size[1]) * (0.2 if label == 0 else 1)
    return cloud * 10.0 ** (np.arange(size[1]) % 5 - 2)


def _clip(random: RandomState, label: int, size: Size) -> np.ndarray:
    """A rising tone, a falling one, and steady ones, of which the first two differ in amplitude."""
    rate = size[1]
    time = np.linspace(0, 1, int(rate * random.uniform(0.2, 0.35)))
    pitch = (0.04 + 0.16 * time, 0.2 - 0.16 * time)[label] if label < 2 else 0 * time + 0.1
    pitch = pitch * (1 if label < 4 else 4 * (label - 1) / (label + 4)) * random.uniform(0.9, 1.1)
    tone = np.sin(2 * np.pi * np.cumsum(pitch)) * np.sin(np.pi * time)
    sound = np.pad(tone, random.randint(1, rate // 20, 2))
    loudness = random.uniform(0.7, 1) * (0.04 if label == 2 else 0.5)
    return (sound + 0.01 * random.normal(size=len(sound))) * loudness


def _events(random: RandomState, label: int, size: Size) -> np.ndarray:
    """A spot that crosses the sensor in 100 ms: it brightens in front, and darkens behind."""
    count = random.randint(600, 900)
    time, polarity = np.sort(random.uniform(0, 1, count)), random.randint(0, 2, count)
    angle = np.pi / 2 * (label + 0.618 * (label // 4) + random.uniform(-0.1, 0.1))
    along = 0.7 * (time - 0.5) + 0.08 * (polarity - 0.5)
    places = np.outer(along, [np.cos(angle), np.sin(angle)]) + random.uniform(0.42, 0.58, 2)
    places += random.normal(0, 0.04, places.shape)
    is_noise = random.uniform(size=count) < 0.1
    places[is_noise] = random.uniform(size=(is_noise.sum(), 2))
    return np.c_[places.clip(0, 0.9999) * size[::-1], polarity, time * 100_000].astype(np.int32)


def _spikes(random: RandomState, label: int, size: Size) -> np.ndarray:
    """Each class has its own rate for each source."""
    rates = 0.5 * RandomState(label).uniform(size=size[1]) ** 2
    return (random.uniform(size=(40, size[1])) < rates).astype(np.uint8)


SETS: dict[InputKind, tuple[Maker, Size, tuple[str, ...]]] = {
    InputKind.SIGNAL: (_signal, (USUAL_WINDOW, 3), ("quiet", "loud", "slow", "fast")),
    InputKind.FEATURES: (_row, (1, 12), ("narrow", "wide", "left", "right")),
    InputKind.AUDIO: (_clip, (1, ASSUMED_RATE), ("rising", "falling", "quiet", "loud")),
    InputKind.EVENTS: (_events, (32, 32), ("right", "down", "left", "up")),
    InputKind.SPIKES: (_spikes, (1, 16), numbered(4)),
}
