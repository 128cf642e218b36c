"""What is measured only for `audio`."""

from dataclasses import replace
from pathlib import Path
from statistics import mean

import numpy as np

import snnhw
from benchmarks import presets, sensors
from benchmarks.part import Figures
from benchmarks.peers import classifiers
from benchmarks.sensors import SensorSubject
from snnhw.ir.encoders.audio import AudioEncoder
from snnhw.ir.schedule import shuffles
from snnhw.model.floating.encoders.audio import FloatAudioCoder


def race(subject: SensorSubject, preset: str) -> Figures:
    """The peers get the log band energies, padded with silence, and then the trimmed rows."""
    encoder = subject.trained(preset).model.graph.encoder
    assert isinstance(encoder, AudioEncoder)
    coder, splits = FloatAudioCoder(encoder), (subject.data.train, subject.data.test)
    longest = max(len(clip) for split in splits for clip in split.images)

    def spectrograms(clips: np.ndarray) -> np.ndarray:
        padded = (np.pad(clip, (0, longest - len(clip))) for clip in clips)
        return np.array(list(map(coder.spectrogram, padded)))

    yield from sensors.race(subject, preset, spectrograms)
    train, test = ((coder.rows(split.images), split.labels) for split in splits)
    yield from classifiers.minirocket(train, test).figures("MiniRocket on the rows")
    yield from classifiers.forest(train, test).figures("forest on the rows")


def unseen_speakers(subject: SensorSubject, preset: str) -> Figures:
    """Each speaker's clips are the test split in turn. A file is named DIGIT_SPEAKER_TAKE."""
    clips = subject.data.train.followed_by(subject.data.test)
    assert clips.names is not None
    speakers = np.array([Path(name).stem.split("_")[1] for name in clips.names])
    accuracies = []
    for speaker in np.unique(speakers):
        data = replace(
            subject.data, train=clips[speakers != speaker], test=clips[speakers == speaker]
        )
        accuracies.append(100 * snnhw.train(preset, data, epochs=subject.epochs).accuracy)
        yield f"{speaker}, %", accuracies[-1]
    yield "accuracy, %", mean(accuracies)


def cycles(
    subject: SensorSubject, preset: str, board: str, learned: int, classified: int
) -> Figures:
    figures = dict(presets.cycles(subject, preset, board, learned, classified))
    yield from figures.items()
    train, model = subject.data.train, subject.trained(preset).model
    order = next(shuffles(model.graph, len(train)))[: int(figures["learning, images in lockstep"])]
    seconds = mean(map(len, train.images[order])) / model.network.shape.width
    yield "learning, mean clip in s", seconds
    yield "learning, times real time", seconds * figures["learning, images/s"]
