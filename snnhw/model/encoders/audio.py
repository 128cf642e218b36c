"""Trimming, stretching and coding a spectrogram. Both models use it: it is exact in integers."""

from abc import abstractmethod

import numpy as np

from snnhw.ir.arrays import Integers, Samples, State
from snnhw.ir.encoders.audio import BACKGROUND_SHIFT, AudioEncoder
from snnhw.model.counts import SpikeCounts
from snnhw.model.encoders.encoder import Encoder
from snnhw.model.encoders.levels import LevelCoder
from snnhw.model.jit import compiled

FITTED_CLIPS = 512  # More would hardly move the edges, and each has to be filtered.


class AudioCoder(Encoder):
    def __init__(self, encoder: AudioEncoder) -> None:
        self.encoder, self.coder = encoder, LevelCoder(encoder.coder)

    @abstractmethod
    def log_energies(self, clip: Integers) -> np.ndarray:
        """A row for each frame, and a column for each band."""

    def code(self, samples: Samples, state: State) -> SpikeCounts:
        return self.coder.code(self.rows(samples), state)

    def fit(self, samples: Samples) -> State:
        chosen = np.random.RandomState(0).permutation(len(samples))[:FITTED_CLIPS]
        return self.coder.fit(self.rows(samples[chosen]))

    def rows(self, clips: Samples) -> Integers:
        """What the level coder takes, of shape (clips, rows, bands + 1)."""
        encoder = self.encoder
        rows = np.empty((len(clips), encoder.coder.rows, encoder.coder.channels))
        for clip, stretched in zip(clips, rows, strict=True):
            energies = self.log_energies(np.ascontiguousarray(clip, np.int16))
            frames = _store(energies.astype(np.float64), encoder.stored_frames)
            level = _trimming_level(frames[:, -1], encoder.trim, BACKGROUND_SHIFT)
            _stretch(frames, level, encoder.pause, encoder.depth, stretched)
        return rows.round().astype(np.int16)


@compiled
def _store(energies: np.ndarray, capacity: int) -> np.ndarray:
    """Add a column for the loudest band, and merge frames by their maxima until they fit."""
    count, bands = energies.shape
    merged = 1
    while merged * capacity < count:
        merged *= 2
    frames = np.zeros((-(-count // merged), bands + 1))
    for number in range(count):
        frame = frames[number // merged]
        for band in range(bands):
            frame[band] = max(frame[band], energies[number, band])
            frame[bands] = max(frame[bands], frame[band])
    return frames


@compiled
def _trimming_level(loudness: np.ndarray, trim: int, shift: int) -> float:
    # The last frame may be quiet only because it is short.
    peak, quietest = loudness.max(), loudness[: max(len(loudness) - 1, 1)].min()
    return max(peak - trim, quietest + (peak - quietest) // 2**shift - 1)


@compiled
def _stretch(frames: np.ndarray, level: float, pause: int, depth: int, rows: np.ndarray) -> None:
    """Trim the frames, and share out the rows among the rest by their weights."""
    bands = frames.shape[1] - 1
    peak = frames[:, bands].max()
    heights = np.maximum(frames[:, bands] - level, 0)
    loud = np.flatnonzero(heights)
    ends = np.cumsum(heights[loud[0] : loud[-1] + 1] + pause)
    # The frame in which each row begins. A row takes all frames up to the next row's first.
    begins = np.arange(len(rows) + 1) * ends[-1] / len(rows)
    firsts = loud[0] + np.searchsorted(ends, begins, side="right")
    for row in range(len(rows)):
        for channel in range(bands + 1):
            highest = peak - depth
            for frame in range(firsts[row], max(firsts[row + 1], firsts[row] + 1)):
                highest = max(highest, frames[frame, channel])
            rows[row, channel] = highest - peak if channel < bands else highest
