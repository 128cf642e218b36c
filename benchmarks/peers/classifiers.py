"""The usual offline classifiers, which the sensor presets are measured against.

Both take arrays of shape (n, samples, channels). A forest also takes (n, features).
"""

import time
from typing import Any, NamedTuple

import numpy as np

from benchmarks.part import Figures

KERNELS = 2000
MOST_WINDOWS = 10_000  # That a peer learns from. MiniRocket's ridge classifier holds all at once.

Examples = tuple[np.ndarray, np.ndarray]  # Samples and their labels.


class Score(NamedTuple):
    accuracy: float
    learned: int  # Samples.
    seconds: float  # Of processor time, to learn.

    def figures(self, name: str) -> Figures:
        yield f"{name}: accuracy, %", 100 * self.accuracy
        yield f"{name}: samples learned", self.learned
        yield f"{name}: training, s", self.seconds


def minirocket(train: Examples, test: Examples) -> Score:
    from aeon.classification.convolution_based import MiniRocketClassifier

    train, test = ((x.transpose(0, 2, 1).astype(np.float32), y) for x, y in (train, test))
    # Numba compiles it outside the timing.
    MiniRocketClassifier(KERNELS).fit(train[0][:4], np.arange(4) % 2)
    return _score(MiniRocketClassifier(KERNELS, random_state=1), train, test)


def forest(train: Examples, test: Examples, seed: int = 1) -> Score:
    """With scikit-learn's defaults, on the raw values."""
    from sklearn.ensemble import RandomForestClassifier

    train, test = ((x.reshape(len(x), -1), y) for x, y in (train, test))
    return _score(RandomForestClassifier(random_state=seed), train, test)


def _score(classifier: Any, train: Examples, test: Examples) -> Score:
    chosen = np.random.RandomState(1).permutation(len(train[1]))[:MOST_WINDOWS]
    started = time.process_time()
    classifier.fit(train[0][chosen], train[1][chosen])
    seconds = time.process_time() - started
    return Score(float(np.mean(classifier.predict(test[0]) == test[1])), len(chosen), seconds)
