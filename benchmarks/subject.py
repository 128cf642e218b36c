"""What the parts of one run share: the data, the options and the networks trained so far."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import snnhw

if TYPE_CHECKING:
    from snnhw.flows.training import Trained


@dataclass
class Subject:
    source: str
    epochs: int | None = None  # In place of each description's own.
    most_images: int | None = None  # In a simulation.
    faults: Sequence[str] = ()
    sensors: Path | None = None  # The folder of their data sets.
    _trained: dict[tuple, Trained] = field(default_factory=dict)

    @cached_property
    def data(self) -> snnhw.Dataset:
        return snnhw.load_data(self.source)

    @cached_property
    def validation(self) -> snnhw.Dataset:
        """The last sixth of the training split stands in for the test split."""
        train = self.data.train
        learned = len(train) - len(train) // 6
        return snnhw.Dataset(train[:learned], train[learned:])

    @property
    def options(self) -> list[str]:
        """The same choices, for a command."""
        return ["--data", self.source, *(["--epochs", str(self.epochs)] if self.epochs else [])]

    def images(self, wanted: int | None, available: int) -> int:
        return min(filter(None, (wanted, available, self.most_images)))

    def trained(
        self,
        network: str | snnhw.Network,
        seed: int = 1,
        backend: str = "golden",
        validating: bool = False,
    ) -> Trained:
        if (key := (network, seed, backend, validating)) not in self._trained:
            data = self.validation if validating else self.data
            self._trained[key] = snnhw.train(
                network, data, backend=backend, seed=seed, epochs=self.epochs
            )
        return self._trained[key]
