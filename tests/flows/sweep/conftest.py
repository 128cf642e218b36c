import threading
from functools import cache

import pytest

import snnhw
from snnhw.flows.sweep import job, steps
from snnhw.flows.sweep.outputs import Outputs
from snnhw.flows.sweep.pool import StepFailed
from snnhw.flows.sweep.scoring import Scorer

# It elaborates the gateware, and many tests ask about the same few designs.
estimate_size_once = cache(steps.estimate_size)


class Inline:
    """A pool without processes, which notes each step and lets a test fail some."""

    def __init__(self):
        self.taken, self.lock = [], threading.Lock()
        self.fails = lambda step, network: False

    def run(self, task, data):
        step, (network, *_) = task.work.args
        with self.lock:
            if self.fails(step.__name__, network):
                raise StepFailed("the power went")
            self.taken.append((step.__name__, network))
            return task.work(data.dataset)

    def close(self):
        pass

    def trained(self):
        """The neurons of each network that it has trained since it was last asked."""
        taken, self.taken = self.taken, []
        return [network.layers[0].neurons for step, network in taken if step == "learn"]


@pytest.fixture
def inline(monkeypatch):
    pool = Inline()
    monkeypatch.setattr(job, "Pool", lambda: pool)
    monkeypatch.setattr(steps, "estimate_size", estimate_size_once)
    return pool


@pytest.fixture(scope="session")
def digits(sample):
    """A few digits, shrunk to 13 by 13 pixels."""
    splits = (sample.train[:500], sample.test[:100])
    return snnhw.Dataset(
        *(snnhw.Split(split.images[:, 2::2, 2::2], split.labels) for split in splits)
    )


@pytest.fixture
def quick(inline, digits, monkeypatch):
    """A sweep without the report, which would be most of its time."""
    monkeypatch.setattr(Outputs, "_report", lambda self: b"report")
    monkeypatch.setattr(Scorer, "train_best_in_float", lambda self: None)

    def sweep(vary, config="edge", data=digits, **options):
        return job.sweep(config, data, vary=vary, **{"epochs": 1, "jobs": 1} | options)

    return sweep
