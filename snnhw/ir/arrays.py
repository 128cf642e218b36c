"""The kinds of array that every package passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.integer]
Reals = NDArray[np.float64]
Images = NDArray[np.uint8]  # (images, height, width)
Samples = NDArray[Any]  # Of whichever kind a network's input is.
Labels = NDArray[np.uint8]

# The contents of registers by name, each of shape (rows, count). Float arrays are in the
# description's units, and integer arrays are what the chip holds.
State = dict[str, NDArray[Any]]
