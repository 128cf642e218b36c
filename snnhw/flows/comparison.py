"""`compare`: what fixed point costs against float, and why."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from snnhw.data.dataset import Dataset
from snnhw.data.sources import Data
from snnhw.flows.estimation import estimate
from snnhw.flows.inputs import Config, network_and_data
from snnhw.flows.precision.answers import Answers, Changed
from snnhw.flows.precision.gap import Contrast, Scores, Width, contrast, scores
from snnhw.flows.precision.rounding import Constant, quantise, rounded_constants, with_width
from snnhw.flows.precision.saturation import Saturation, saturation
from snnhw.flows.precision.tables import gap_table, saturation_table, width_table
from snnhw.flows.precision.trials import run_trials
from snnhw.flows.provenance import provenance, training_options
from snnhw.flows.training import Trained
from snnhw.flows.training_record import TrainingRecord, spread
from snnhw.fpga.boards import find_board
from snnhw.ir.graph import lower
from snnhw.ir.schedule import images_shown
from snnhw.report.page import render
from snnhw.spec.errors import InputError
from snnhw.spec.files import about_to_write, write_all
from snnhw.spec.network import Network

REPORT, PREDICTIONS = "compare.html", "predictions.csv"
MOST_SEEDS = 100
HEADROOM_IMAGES = 200
# The default seeds and widths. Above this work, about twice edge's on MNIST, there are fewer.
USUAL_PLAN, SHORT_PLAN, LONG_WORK = (5, (4, 5, 6, 8, 12)), (3, (4, 6)), 5e11


@dataclass(frozen=True)
class Pair:
    """A network trained in float and in fixed point, on the same images in the same order."""

    floating: Trained
    fixed: Trained

    @property
    def float_accuracy(self) -> float:
        return self.floating.accuracy

    @property
    def fixed_accuracy(self) -> float:
        return self.fixed.accuracy

    @property
    def agreement(self) -> float:
        """The share of test images that both give the same class."""
        return float(np.mean(self.floating.test.predictions == self.fixed.test.predictions))


@dataclass(frozen=True)
class Comparison(Pair):
    """The results of `compare`. The models, `answers` and `saturation` are the first seed's."""

    seeds: tuple[int, ...]
    in_float: Scores
    learned: Contrast  # Learned from scratch in fixed point, as on the chip.
    quantised: Contrast  # Learned in float, then rounded and run in fixed point.
    widths: list[Width]
    changed: Changed
    answers: Answers
    saturation: list[Saturation]  # By layer.
    headroom_images: int  # How many images the potentials were measured on.
    constants: list[Constant]
    float_record: TrainingRecord
    fixed_record: TrainingRecord
    report: Path | None = None
    predictions_file: Path | None = None

    @property
    def dataset(self) -> Dataset:
        """The data, prepared for the network."""
        return self.fixed_record.dataset

    @property
    def findings(self) -> list[str]:
        """The lines of the tables that `snnhw compare` prints."""
        baseline = self.answers.baseline
        tables = (
            gap_table(self.in_float, self.quantised, self.learned, self.changed, baseline),
            width_table(self.widths),
            saturation_table(self.saturation),
        )
        return [line for table in tables if table for line in ("", *table)][1:]


def compare(
    config: Config = "edge",
    data: Data = "sample",
    *,
    seed: int | None = None,
    epochs: int | None = None,
    seeds: int | None = None,
    widths: Iterable[int] | None = None,
    board: str = "icebreaker",
    out: str | Path | None = None,
) -> Comparison:
    """Train in float and in fixed point, and explain the gap.

    `seeds` is how many seeds to try, counting up from the description's. `widths` are weight
    widths to try beside its own. If `out` is given, the predictions and a report are written
    there, with hardware estimates for `board`.
    """
    find_board(board)
    if seeds is not None and not (isinstance(seeds, int) and 1 <= seeds <= MOST_SEEDS):
        raise InputError(f"seeds must be a whole number from 1 to {MOST_SEEDS}, not {seeds}")
    files = [] if out is None else [Path(out, REPORT), Path(out, PREDICTIONS)]
    with about_to_write(*files):
        network, dataset = network_and_data(config, data)
    network = network.with_training(seed=seed, epochs=epochs)
    usual_seeds, usual_widths = default_plan(network, len(dataset.train))
    seeds = seeds or usual_seeds
    done = _measure(network, dataset, seeds, usual_widths if widths is None else widths)
    if not files:
        return done

    options = [*training_options(network, epochs), "--seeds", seeds, "--board", board]
    options += ["--widths", *(width.bits for width in done.widths)]
    report, predictions = files
    page = render(
        "compare.html",
        comparison=done,
        estimate=estimate(done.fixed.model, dataset, board=board),
        origin=provenance("compare", config, data, network, dataset, *options),
        predictions_file=PREDICTIONS,
    )
    write_all({report: page, predictions: done.answers.as_csv(done.fixed.model.classes)})
    return replace(done, report=report, predictions_file=predictions)


def default_plan(network: Network, images: int) -> tuple[int, tuple[int, ...]]:
    """The default seed count and widths. They follow the work, so all machines choose alike."""
    graph = lower(network)
    synapses = sum(layer.synapses * layer.positions for layer in graph.layers)
    return SHORT_PLAN if synapses * images_shown(graph, images) > LONG_WORK else USUAL_PLAN


def _measure(network: Network, dataset: Dataset, count: int, widths: Iterable[int]) -> Comparison:
    seeds = tuple((network.training.seed + offset) % 2**32 for offset in range(count))
    others = {bits: with_width(network, bits) for bits in widths}
    if with_width(network, own := network.layers[0].weight_bits) == network:
        others[own] = network
    trials = run_trials(network, list(others.values()), seeds, dataset)

    labels, floats = dataset.test.labels, trials.floating
    learned, quantised = (
        {variant: contrast(answers == labels, floats == labels) for variant, answers in way.items()}
        for way in (trials.learned, trials.quantised)
    )
    floating, fixed = trials.float_record.trained, trials.fixed_record.trained
    weights = sum(layer.synapses for layer in lower(network).layers)
    traced = spread(dataset.test, HEADROOM_IMAGES).images
    return Comparison(
        floating=floating,
        fixed=fixed,
        seeds=seeds,
        in_float=scores(floats == labels),
        learned=learned[network],
        quantised=quantised[network],
        widths=[
            Width(bits, -(-weights * bits // 8), learned[variant], quantised[variant])
            for bits, variant in sorted(others.items())
        ],
        changed=Changed(
            by_learning=float(np.mean(trials.learned[network] != floats)),
            by_quantising=float(np.mean(trials.quantised[network] != floats)),
            by_seed=float(np.mean(floats[1:] != floats[:-1])) if count > 1 else None,
        ),
        answers=Answers(labels, floats[0], fixed.test.predictions, trials.quantised[network][0]),
        saturation=saturation(quantise(floating.model, network), fixed.model, traced),
        headroom_images=len(traced),
        constants=rounded_constants(network),
        float_record=trials.float_record,
        fixed_record=trials.fixed_record,
    )
