"""Clips of sound, as floats whose full scale is 1."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from snnhw.data.limits import MAX_BYTES
from snnhw.ir.inputs import AudioInput
from snnhw.spec.errors import InputError, ToolError
from snnhw.spec.preparation import SensorPlan

LOWEST_RATE = 1000
HIGHEST_USUAL_RATE = 16_000  # Faster sound is resampled, unless the description asks for more.
ASSUMED_RATE = 8000  # Of arrays, if the description gives none.
MOST_CHANNELS = 8


def read_sound(path: Path) -> tuple[np.ndarray, int]:
    """As (samples, channels), and its rate."""
    try:
        import soundfile
    except OSError as error:
        raise ToolError(f"sound files need the library libsndfile: {error}") from None
    try:
        with path.open("rb") as stream, soundfile.SoundFile(stream) as file:
            if file.frames * file.channels > MAX_BYTES // 4:
                raise InputError(f"it has more than {MAX_BYTES // 4:,} samples, which is the limit")
            sound, rate = file.read(dtype="float32", always_2d=True), file.samplerate
    except soundfile.LibsndfileError as error:
        raise InputError(f"it is damaged or no sound file: {error.error_string}") from None
    if not len(sound):
        raise InputError("it holds no sound")
    return sound, rate


def as_clip(given: np.ndarray) -> np.ndarray:
    """In one channel. Whole numbers are PCM as scipy reads it: 8, 16 or 32 bits by their type."""
    if given.dtype.kind not in "uif" or given.ndim not in (1, 2) or not given.size:
        raise InputError(
            "a clip must be numbers of shape (time,) or (time, channels), "
            f"not {given.dtype} of shape {given.shape}"
        )
    clip = given.astype(np.float32, copy=False)
    if given.dtype.kind != "f":
        full = {1: 2**7, 4: 2**31}.get(given.itemsize, 2**15)
        clip = clip / full - (given.dtype.kind == "u")
    if clip.ndim == 2:
        if min(clip.shape) > MOST_CHANNELS:
            raise InputError(f"an array of shape {clip.shape} is not one clip of sound")
        clip = clip.ravel() if 1 in clip.shape else clip.mean(axis=int(np.argmin(clip.shape)))
    if not np.isfinite(clip).all():
        raise InputError("a clip has values that are NaN or infinite")
    return clip


def resampled(clip: np.ndarray, rate: int, plan: SensorPlan) -> np.ndarray:
    if rate == plan.rate:
        return clip
    if plan.rate_assumed:
        raise InputError(
            f"it is sound at {rate:,} Hz, and the model learned from arrays of an unknown rate; "
            "set input.rate in its description, and train again"
        )
    if rate < LOWEST_RATE:
        raise InputError(f"its rate is {rate} Hz; below {LOWEST_RATE:,} Hz, use the preset signal")
    from scipy.signal import resample_poly

    return resample_poly(clip, plan.rate, rate).astype(np.float32)


def clip_bounds(length: int, plan: SensorPlan) -> list[tuple[int, int]]:
    """A clip past the chip's limit is cut into equal parts, no longer than the training clips."""
    assert plan.rate
    limit = AudioInput(plan.rate).limit
    parts = 1 if length <= limit else -(-length // (plan.window or limit))
    return list(pairwise(length * part // parts for part in range(parts + 1)))
