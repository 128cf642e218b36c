"""The model file: a NumPy .npz archive with a JSON header and one array per register."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from snnhw.ir.arrays import State
from snnhw.ir.graph import Graph, lower
from snnhw.ir.memory_map import Register
from snnhw.model.archive import open_archive, pack, write_archive
from snnhw.spec.classes import numbered
from snnhw.spec.errors import InputError
from snnhw.spec.input import MAX_SIDE
from snnhw.spec.kinds import InputKind
from snnhw.spec.network import Network
from snnhw.spec.preparation import Preparation
from snnhw.spec.schema import from_table, to_table

FORM = "snnhw"
# Version 1 has neither classes nor a preparation, and version 2 has no register `min_lead`.
VERSION = 3


@dataclass(frozen=True)
class Model:
    """A description with its input shape filled in, and all that it has learned."""

    network: Network
    state: State
    classes: tuple[str, ...] = ()  # Their names, by their numbers on the chip.
    preparation: Preparation | None = None  # Of the training samples, if it is known.

    def __post_init__(self) -> None:
        count = self.network.input.classes or 0
        object.__setattr__(self, "classes", tuple(self.classes) or numbered(count))
        if len(self.classes) != count:
            raise InputError(f"there are {len(self.classes)} names for {count} classes")

    @property
    def graph(self) -> Graph:
        return lower(self.network)

    def save(self, path: str | Path) -> Path:
        header = {
            "network": to_table(self.network),
            "classes": self.classes,
            "preparation": self.preparation and self.preparation.to_table(),
        }
        return write_archive(Path(path), FORM, pack(FORM, header, self.state, VERSION))


def load_model(path: str | Path) -> Model:
    with open_archive(Path(path), FORM, "model", "snnhw train", VERSION) as archive:
        header = archive.header
        network = from_table([Network], header.get("network"), "network.")
        registers, state = dict(lower(network).registers), {}
        if header["version"] < 3 and "min_lead" in registers:
            state["min_lead"] = np.zeros(registers.pop("min_lead").shape, np.int32)
        state |= {
            name: _checked(archive.array(name), register) for name, register in registers.items()
        }
        try:
            classes = tuple(map(str, header.get("classes", ())))
            preparation = _preparation(header.get("preparation"), network)
        except (TypeError, KeyError):
            raise InputError("its classes or its preparation are damaged") from None
        return Model(network, state, classes, preparation)


def _preparation(table: Any, network: Network) -> Preparation | None:
    if table is None:
        return None
    preparation = Preparation.from_table(table)
    sizes, sensor = preparation.sizes, preparation.sensor
    if sensor:
        channels = {InputKind.AUDIO: 1, InputKind.EVENTS: 0}.get(sensor.kind, network.shape.width)
        scaling = np.array([sensor.offsets, sensor.scales], float)
        fits = sensor.kind == network.kind and scaling.shape == (2, channels)
        fits = fits and np.isfinite(scaling).all()
    else:
        fits = sizes[-1:] == (network.shape[:2],) and 0 < np.min(sizes) <= np.max(sizes) <= MAX_SIDE
    if not fits:
        raise InputError(f"its preparation doesn't give {network.kind.noun}s of its network's size")
    return preparation


def _checked(values: np.ndarray, register: Register) -> np.ndarray:
    if values.shape != register.shape:
        raise InputError(f"{register.name} has shape {values.shape}, not {register.shape}")
    if values.dtype.kind not in ("if" if register.scale else "i"):
        raise InputError(f"{register.name} has type {values.dtype}")
    ends = np.array([values.min(), values.max()])
    words = np.rint(ends * register.scale) if values.dtype.kind == "f" else ends
    if not np.all((words >= register.low) & (words <= register.high)):
        raise InputError(f"{register.name} has values outside {register.low} to {register.high}")
    return values.astype(np.float64 if values.dtype.kind == "f" else np.int32, copy=False)
