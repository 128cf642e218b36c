"""Training and evaluating, written once for every back end."""

from dataclasses import dataclass, field, replace
from operator import itemgetter
from pathlib import Path

import numpy as np

from snnhw.data.dataset import Dataset, Split
from snnhw.data.sources import Data
from snnhw.flows import progress
from snnhw.flows.backends import open_backend
from snnhw.flows.board import PortLike
from snnhw.flows.calibration import calibrate
from snnhw.flows.fitting import BATCH, Watcher, fit
from snnhw.flows.forgetting import fitted_forgetting
from snnhw.flows.inputs import (
    Config,
    data_for_model,
    first_images,
    network_and_data,
    open_net,
    untrained,
)
from snnhw.ir.arrays import Integers
from snnhw.ir.backend import Backend, join_decisions
from snnhw.ir.field import deployed
from snnhw.ir.graph import lower
from snnhw.model.file import Model, load_model
from snnhw.spec.errors import InputError
from snnhw.spec.network import Network

LOW_RECALL = 2 / 3  # Of the mean recall of the other classes. Half or less is always low.


@dataclass(frozen=True)
class Evaluation:
    """On the test split."""

    accuracy: float
    images: int
    fired: float  # The share of images that a real spike decided.
    predictions: Integers  # Numbers of the model's classes.
    data: str = ""  # What was made of the data, in a line.
    # For each class that has test images, by its name: the share of them that it got right.
    recall: dict[str, float] = field(default_factory=dict)
    held_back: float = 0  # The share of the answers that are marked as unsure,
    sure_accuracy: float | None = None  # and the accuracy of the others, if there are any.
    noun: str = "image"  # What one of the samples is called.

    @property
    def low_recall(self) -> dict[str, float]:
        """The classes that are missed half the time, or far more than the others. Worst first."""
        total, others = sum(self.recall.values()), max(len(self.recall) - 1, 1)
        return {
            name: share
            for name, share in sorted(self.recall.items(), key=itemgetter(1))
            if share <= 0.5 or share < LOW_RECALL * (total - share) / others
        }


@dataclass(frozen=True)
class Trained:
    model: Model
    test: Evaluation
    images_per_second: float  # Of this computer, while learning.
    copied_test_images: int = 0  # Test images that are copies of training images.

    @property
    def accuracy(self) -> float:
        return self.test.accuracy


def train(
    config: Config = "edge",
    data: Data = "sample",
    *,
    backend: str = "golden",
    port: PortLike = None,
    seed: int | None = None,
    epochs: int | None = None,
    spare_classes: int | None = None,
    watch: Watcher | None = None,
) -> Trained:
    """Learn from scratch on the training split, and score on the test split.

    `spare_classes` leaves room for classes that `learn`, or the chip on its own, is taught later.
    """
    if spare_classes is not None and isinstance(opened := open_net(config), Network):
        config = opened.with_spare_classes(spare_classes)
    network, dataset = network_and_data(config, data)
    network = network.with_training(seed=seed, epochs=epochs)
    for layer in lower(network).layers[:-1]:
        if not layer.rule:
            raise InputError(
                f'layers[{layer.number}].plasticity.rule is "off", so from scratch its weights '
                'are zero and no spike gets past it; use "stdp", with rate = 0 and silent = 0 to '
                "keep random weights"
            )
    model = untrained(network, dataset)
    with open_backend(backend, model, port) as learner:
        rate = fit(learner, model.graph, dataset.train, f"train {backend}", watch)
        with progress.status("calibrating"):
            learner.load(calibrate(model.graph, dataset.train))
        state = learner.read_state()
        learner.load(deployed(model.graph, state))
        learner.load(fitted_forgetting(model.graph, state, dataset.train))
        model = replace(model, state=learner.read_state())
        test = score(learner, dataset.test, dataset, dataset.summary())
    return Trained(model, test, rate, dataset.copied_test_images())


def evaluate(
    model: Model | str | Path,
    data: Data = "sample",
    *,
    backend: str = "golden",
    port: PortLike = None,
    images: int | None = None,
) -> Evaluation:
    """Score a model on the test split, or on its first `images`."""
    model = model if isinstance(model, Model) else load_model(model)
    dataset = data_for_model(model, data)
    split = first_images(dataset.test, images)
    with open_backend(backend, model, port) as classifier:
        return score(classifier, split, dataset, dataset.test_summary())


def score(backend: Backend, split: Split, dataset: Dataset, data: str) -> Evaluation:
    decisions, classes = [], dataset.classes
    with progress.bar("evaluate", len(split)) as bar:
        for first in range(0, len(split), BATCH):
            decisions.append(backend.classify(split.images[first : first + BATCH]))
            bar.update(len(decisions[-1].label))
    answers = join_decisions(decisions)
    right, sure = answers.label == split.labels, answers.unsure == 0
    recall = {classes[n]: float(right[split.labels == n].mean()) for n in np.unique(split.labels)}
    return Evaluation(
        accuracy=float(right.mean()),
        images=len(split),
        fired=float(answers.fired.mean()),
        predictions=answers.label,
        data=data,
        recall=recall,
        held_back=float(1 - sure.mean()),
        sure_accuracy=float(right[sure].mean()) if sure.any() else None,
        noun=dataset.noun,
    )
