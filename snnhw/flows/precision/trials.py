"""Many trainings side by side: each seed in float, and in fixed point at each width."""

import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from dataclasses import dataclass

import numpy as np

from snnhw.data.dataset import Dataset
from snnhw.flows import progress
from snnhw.flows.backends import open_backend
from snnhw.flows.fitting import Progress
from snnhw.flows.machine import usual_jobs
from snnhw.flows.precision.rounding import quantise
from snnhw.flows.training import Trained, train
from snnhw.flows.training_record import TrainingRecord, record_training
from snnhw.ir.arrays import Integers
from snnhw.spec.network import Network

MOST_AT_ONCE = 8  # Each training holds the spikes of all the training images.


@dataclass(frozen=True)
class Trials:
    """Predictions have a row for each seed, and a column for each test image."""

    floating: Integers
    learned: dict[Network, Integers]
    quantised: dict[Network, Integers]
    # Of the first seed, at the description's own widths.
    float_record: TrainingRecord
    fixed_record: TrainingRecord


def run_trials(
    network: Network, others: Sequence[Network], seeds: Sequence[int], dataset: Dataset
) -> Trials:
    """`others` differ from the network in their weights' widths. No training affects another."""
    variants = list(dict.fromkeys([network, *others]))
    records: dict[str, TrainingRecord] = {}
    abandoned = threading.Event()

    def stop_if_abandoned(_: Progress) -> None:
        if abandoned.is_set():
            raise CancelledError

    def learn(variant: Network, seed: int, backend: str) -> Trained:
        if (seeded := variant.with_training(seed=seed)) != network:
            return train(seeded, dataset, backend=backend, watch=stop_if_abandoned)
        records[backend] = record_training(network, dataset, backend, stop_if_abandoned)
        return records[backend].trained

    def in_float(seed: int) -> list[Integers]:
        trained = learn(network, seed, "float")
        predictions = [trained.test.predictions]
        for variant in variants:
            with open_backend("golden", quantise(trained.model, variant)) as rounded:
                predictions.append(rounded.classify(dataset.test.images).label)
        return predictions

    def in_fixed_point(variant: Network, seed: int) -> Integers:
        return learn(variant, seed, "golden").test.predictions

    threads = min(usual_jobs(dataset, synthesis=False), MOST_AT_ONCE)
    with ThreadPoolExecutor(threads) as pool, progress.status("compare") as announce:
        try:
            # The slowest go first, so that no core is left alone with one at the end.
            floats = [pool.submit(in_float, seed) for seed in seeds]
            fixeds = [
                pool.submit(in_fixed_point, variant, seed) for variant in variants for seed in seeds
            ]
            jobs = [*floats, *fixeds]
            for done, job in enumerate(as_completed(jobs), 1):
                job.result()
                announce(f"{done} of {len(jobs)} trainings done")
        finally:  # After Ctrl-C or an error, the others end with their current batch.
            abandoned.set()
            pool.shutdown(cancel_futures=True)

    floating, *quantised = np.stack([trial.result() for trial in floats], axis=1)
    learned = np.split(np.stack([trial.result() for trial in fixeds]), len(variants))
    return Trials(
        floating,
        dict(zip(variants, learned, strict=True)),
        dict(zip(variants, quantised, strict=True)),
        records["float"],
        records["golden"],
    )
