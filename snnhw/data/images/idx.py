"""IDX files, the format of MNIST, Fashion-MNIST, KMNIST, EMNIST and QMNIST."""

import math
import re
import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from snnhw.data.dataset import Split
from snnhw.data.found import Found, choose_splits, naming, short_names, split_of
from snnhw.data.labels import is_one_hot
from snnhw.data.limits import MAX_BYTES
from snnhw.data.packed import unpacked, unpacked_name
from snnhw.spec.errors import InputError

TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
DIMENSIONS = {"images": (3,), "labels": (1, 2)}
# Mirrors and unpackers differ in dashes, dots and underscores.
NAME = re.compile(r"(?P<stem>.*?)(?P<role>images|labels)[-_.]idx\d[-_.](ubyte|int)")


def is_idx(name: str) -> bool:
    return bool(NAME.fullmatch(unpacked_name(name)))


def idx_sets(paths: Sequence[Path]) -> list[list[Path]]:
    """The files of each data set. One folder may hold several, as EMNIST's does."""
    sets: dict[tuple[str, ...], list[Path]] = {}
    for path, name in short_names(paths).items():
        words = re.findall(r"[^-_./]+", _parse_name(name)["stem"])
        sets.setdefault(tuple(word for word in words if not split_of(word)), []).append(path)
    return list(sets.values())


def read_idx_set(paths: Sequence[Path]) -> Found:
    parts: dict[str, dict[str, Path]] = {}
    for path, name in short_names(paths).items():
        # Of a file and its own archive, either will do.
        parts.setdefault(split_of(name) or "train", {}).setdefault(_parse_name(name)["role"], path)
    return choose_splits(parts, _read_split)


def _parse_name(name: str) -> re.Match[str]:
    match = NAME.fullmatch(unpacked_name(name))
    assert match
    return match


def _read_split(files: dict[str, Path]) -> Split:
    for role in DIMENSIONS.keys() - files.keys():
        (present,) = files.values()
        missing = f"{_parse_name(present.name)['stem']}{role}-idx{DIMENSIONS[role][0]}-ubyte"
        raise InputError(f"it has no {missing} beside {present.name}")
    images, labels = (_read_array(files[role], DIMENSIONS[role]) for role in DIMENSIONS)
    # QMNIST's first column is the class, and the others describe the writer.
    if labels.ndim == 2 and not is_one_hot(labels):
        labels = labels[:, 0]
    with naming(f"{files['images'].name} and {files['labels'].name}"):
        return Split(images, labels)


def _read_array(path: Path, dimensions: tuple[int, ...]) -> np.ndarray:
    with naming(path.name), unpacked(path) as file:
        magic = file.read(4)
        is_known = len(magic) == 4 and magic[:2] == b"\0\0" and magic[2] in TYPES
        if len(magic) == 4 and not (is_known and magic[3] in dimensions):
            raise InputError(f"it is not a {dimensions[0]}-dimensional IDX file")
        if not is_known or len(header := file.read(4 * magic[3])) < 4 * magic[3]:
            raise InputError("it is truncated: it ends inside its header")
        shape, dtype = struct.unpack(f">{magic[3]}I", header), np.dtype(TYPES[magic[2]])
        if (size := math.prod(shape) * dtype.itemsize) > MAX_BYTES:
            raise InputError(f"it declares {size:,} bytes; the limit is 2 GiB")
        if len(content := file.read(size)) < size:
            raise InputError(f"it is truncated: it has {len(content):,} of its {size:,} bytes")
        if file.read(1):
            raise InputError(f"it is damaged: it has more than the {size:,} bytes it declares")
    return np.frombuffer(content, dtype).reshape(shape)
