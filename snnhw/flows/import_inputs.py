"""What an imported network takes as its input. NIR says only how many values a step has."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from snnhw.data.arrays import ragged
from snnhw.data.dataset import Dataset
from snnhw.data.images.preparing import prepare_dataset
from snnhw.data.kinds import array_files, file_kinds, npy_classes
from snnhw.data.numpy_files import read_array
from snnhw.data.sensors.preparing import sensor_data
from snnhw.data.sources import Data, data_path, load_data, load_pictures, possible_kinds
from snnhw.importers.connections import Shape, as_maps
from snnhw.spec.encoders.stepped import Current, Frames, Rate, Spikes, Stepped
from snnhw.spec.errors import InputError
from snnhw.spec.input import MAX_VALUE, Input
from snnhw.spec.kinds import InputKind
from snnhw.spec.preparation import Kind

CODINGS = ("spikes", "values", "events", "current", "rate")
USUAL_STEPS, USUAL_COUNT, USUAL_VALUE = 25, 15, 4.0  # Where neither data nor an option says more.
JUDGED_SAMPLES = 2000


class Front(NamedTuple):
    source: Input
    encoder: Stepped
    maps: tuple[int, int, int]  # Channels, rows and columns, as the first layer sees them.


def choose_front(
    shape: Shape, data: Data | None, coding: str | None, steps: int | None, frame: int | None
) -> Front:
    """The coding that is asked for, or else the one that suits the data, or else spikes."""
    inputs = math.prod(shape)
    arrays = None if data is None else _arrays(data)
    if coding is None:
        coding = "spikes" if data is None else _suited_coding(data, arrays, inputs)
    elif coding not in CODINGS:
        raise InputError(f"--input must be one of {', '.join(CODINGS)}, not {coding}")
    is_constant = coding == "values" and arrays is not None and _lack_steps(arrays, inputs)
    if steps is not None and not (is_constant or coding in ("current", "rate")):
        raise InputError(f"--steps is for images, and here each sample of {coding} has its own")
    if frame is not None and coding != "events":
        raise InputError(f"--frame is for a camera's events, and the input here is {coding}")
    steps = USUAL_STEPS if steps is None else steps

    if coding == "events":
        height, width = _sides(shape, 2, "two polarities")
        encoder = Frames() if frame is None else Frames(microseconds=frame)
        return Front(Input(height=height, width=width), encoder, (2, height, width))
    if coding in ("current", "rate"):
        if len(shape) == 1 and arrays is not None and arrays[0].size == inputs:
            shape = arrays[0].squeeze().shape
        height, width = _sides(shape, 1, "one grey channel")
        encoder = (Rate if coding == "rate" else Current)(steps=steps)
        return Front(Input(height=height, width=width), encoder, (1, height, width))
    _, height, width = maps = as_maps(shape)
    source = Input(inputs=inputs, samples=steps if is_constant and steps > 1 else None)
    source = replace(source, height=height, width=width) if height * width > 1 else source
    return Front(_with_range(source, coding, arrays), Spikes(), maps)


def front_data(front: Front, data: Data) -> Dataset:
    """As the network was trained on it: pictures are neither inverted nor centred."""
    if front.encoder.kind != InputKind.IMAGE:
        return sensor_data(data, front.encoder.kind, front.source)
    pictures, size = load_pictures(data), front.maps[1:]
    prepared = prepare_dataset(pictures, size)
    plan = prepared.preparation
    if pictures.preparation.kind or (plan.kind == Kind.FRAMED and not plan.dark_ink):
        return prepared  # Like MNIST's, they stay as they are, and only new drawings are framed.
    return prepare_dataset(pictures, size, Kind.PHOTOS)


def _arrays(data: Data) -> np.ndarray | None:
    """Some of the samples, if the data is plain arrays."""
    if not isinstance(data, Dataset) and not array_files(path := data_path(data)):
        if files := npy_classes(path):
            return ragged([read_array(file) for file in files[:: -(-len(files) // JUDGED_SAMPLES)]])
        if (kind := file_kinds(path)[0]) not in (InputKind.IMAGE, InputKind.EVENTS):
            raise InputError(
                f"{data} holds {kind.noun}s; give the network's inputs as an .npz file"
            )
        return None
    samples = load_data(data).given[0].images
    return samples[:: -(-len(samples) // JUDGED_SAMPLES)]


def _suited_coding(data: Data, arrays: np.ndarray | None, inputs: int) -> str:
    kind = possible_kinds(data)[0]
    if arrays is None:
        return "events" if kind == InputKind.EVENTS else "current"
    if kind == InputKind.EVENTS and (inputs != 4 or arrays[0].dtype.names):  # Or else steps.
        return "events"
    low, high, is_whole = _extent(arrays)
    if not _lack_steps(arrays, inputs):
        return "spikes" if is_whole and low >= 0 else "values"
    are_pixels = kind == InputKind.IMAGE and arrays[0].squeeze().ndim < 3
    are_pixels &= low >= 0 and high <= (255 if is_whole else 1)
    return "current" if are_pixels else "values"


def _lack_steps(arrays: np.ndarray, inputs: int) -> bool:
    return all(sample.size == inputs for sample in arrays)


def _extent(arrays: np.ndarray) -> tuple[float, float, bool]:
    """The lowest value, the highest, and whether all are whole."""
    if not all(sample.dtype.kind in "biuf" and np.isfinite(sample).all() for sample in arrays):
        raise InputError("the data has values that are not finite numbers")
    is_whole = all(sample.dtype.kind != "f" or not (sample % 1).any() for sample in arrays)
    lows, highs = zip(*((sample.min(), sample.max()) for sample in arrays), strict=True)
    return float(min(lows)), float(max(highs)), is_whole


def _with_range(source: Input, coding: str, arrays: np.ndarray | None) -> Input:
    """Other samples may go further than those that were seen, unless those are plain spikes."""
    low, high = (0, 0) if arrays is None else _extent(arrays)[:2]
    if coding == "spikes":
        largest = 1 if high == 1 else max(2 ** int(2 * high).bit_length() - 1, USUAL_COUNT)
        return replace(source, largest=min(largest, MAX_VALUE))
    reach = 2 * (max(high, -low) or USUAL_VALUE)
    fraction_bits = min(max(math.floor(math.log2(MAX_VALUE / reach)), 0), 12)
    largest = min(math.ceil(reach * 2**fraction_bits), MAX_VALUE)
    return replace(source, largest=largest, fraction_bits=fraction_bits)


def _sides(shape: Shape, channels: int, what: str) -> tuple[int, int]:
    """A graph that takes a flat input is given a square one."""
    side = math.isqrt(math.prod(shape) // channels)
    if len(shape) == 1 and channels * side**2 == shape[0]:
        return side, side
    if len(shape) > 1 and math.prod(shape[:-2]) == channels:
        return shape[-2], shape[-1]
    raise InputError(
        f"the graph's input of shape {shape} is no picture with {what}; "
        "give --data as arrays of that shape, with or without steps"
    )
