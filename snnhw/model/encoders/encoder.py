"""What an encoder is to the float model and to the golden model."""

from abc import ABC, abstractmethod

import numpy as np

from snnhw.ir.arrays import Integers, Samples, State
from snnhw.model.counts import Spikes


class Encoder(ABC):
    """It works in two parts, so that training need not repeat the first in every epoch."""

    @abstractmethod
    def code(self, samples: Samples, state: State) -> Spikes:
        """The part that is the same whenever a sample is shown."""

    def fit(self, samples: Samples) -> State:
        """The registers that follow from the training samples, such as the edges of levels."""
        return {}

    def play(self, coded: Spikes, numbers: Integers, learning: np.ndarray, state: State) -> Spikes:
        """The trains of some coded samples. Those marked as `learning` may be augmented."""
        return coded.select(numbers)

    def responses(self, samples: Samples, state: State) -> np.ndarray:
        """Rows of (sample, position, value), if the gateware traces values before the spikes."""
        return np.empty((0, 3), int)
