"""`learn`: going on from a trained model, with new examples and perhaps new classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from snnhw.data.dataset import Dataset, Split
from snnhw.data.matching import renumbered
from snnhw.data.sources import Data
from snnhw.data.stratify import sample_keys
from snnhw.flows import progress
from snnhw.flows.backends import SOFTWARE, check_backend, open_backend
from snnhw.flows.board import PortLike, as_port
from snnhw.flows.forgetting import fitted_forgetting
from snnhw.flows.new_classes import data_with_any_classes, taught_names, with_classes
from snnhw.flows.plastic import with_rule
from snnhw.flows.teaching import Teacher
from snnhw.flows.training import Evaluation, score
from snnhw.flows.training_record import spread
from snnhw.flows.validation import validation_splits
from snnhw.ir.backend import Backend
from snnhw.ir.field import field_rate, old_classes
from snnhw.ir.fingerprint import fingerprint
from snnhw.ir.rules.supervised import SupervisedRule
from snnhw.model.file import Model, load_model
from snnhw.report.page import render
from snnhw.spec.classes import listed
from snnhw.spec.errors import InputError
from snnhw.spec.files import about_to_write, write_atomically
from snnhw.spec.plasticity import FIELD_RATE
from snnhw.spec.schema import whole

MUCH_WORSE, FEWEST_LOST = 0.1, 3  # A fall in a class's recall, and in its right answers.
CURVE_POINTS, FEWEST_EXAMPLES, CURVE_SAMPLES = 7, 10, 1000


@dataclass(frozen=True)
class Change:
    """The same samples, scored before and after learning."""

    before: Evaluation
    after: Evaluation
    counts: dict[str, int]  # The samples of each class.
    origin: str  # What the samples are, in a few words.


@dataclass(frozen=True)
class Learned:
    model: Model
    new: Change  # On the data that was given to learn from.
    old: Change | None  # On the data of `rehearse` or `check`.
    examples: int
    passes: int
    new_classes: tuple[str, ...]
    unscored: tuple[str, ...]  # The classes that it knew, and that no scored sample has.
    needs_bitstream: bool  # The network had to grow, or to get a learning rule.

    @property
    def accuracy_before(self) -> float:
        return self.new.before.accuracy

    @property
    def accuracy(self) -> float:
        return self.new.after.accuracy

    @property
    def worse(self) -> dict[str, tuple[float, float]]:
        """The classes that got much worse, each with its recall before and after."""
        return {
            name: (before, after)
            for change in filter(None, (self.new, self.old))
            for name, before in change.before.recall.items()
            if (fall := before - (after := change.after.recall[name])) >= MUCH_WORSE
            and round(fall * change.counts[name]) >= FEWEST_LOST
        }


@dataclass(frozen=True)
class _Parts:
    """Data as `learn` uses it. A score is fair for a model that has learned only `trial`."""

    examples: Split
    trial: Split
    scored: Split
    origin: str
    dataset: Dataset


def learn(
    model: Model | str | Path,
    data: Data | Split | ArrayLike,
    labels: ArrayLike | None = None,
    *,
    rehearse: Data | Split | None = None,
    check: Data | Split | None = None,
    backend: str = "golden",
    port: PortLike = None,
    rate: float | None = None,
    passes: int | None = None,
    seed: int | None = None,
    report: str | Path | None = None,
) -> Learned:
    """Go on learning from `data`, or from raw samples and their `labels`. New labels add classes.

    `rehearse` is old data to mix in and to score on, and `check` is old data only to score on.
    `rate` takes the place of the description's `field_rate`. `report` is an HTML file to write.
    """
    _check_options(rate, passes, rehearse, check)
    backend, report = check_backend(backend, port), report and Path(report)
    with about_to_write(*([report] if report else [])):
        start = model if isinstance(model, Model) else load_model(model)
        _check_learns(start)
        data = data if labels is None else Split(data, labels)  # pyright: ignore[reportArgumentType]
        sources = [source for source in (data, rehearse, check) if source is not None]
        datasets = [data_with_any_classes(start, source) for source in sources]  # pyright: ignore[reportArgumentType]
    if backend == "board" and (port := as_port(port)).keep_model:
        with open_backend(backend, start, port) as chip:
            start, port = replace(start, state=chip.read_state()), replace(port, keep_model=False)

    built_for = fingerprint(start.graph)
    if start.network.stepped and not start.graph.learns:
        start = with_rule(start, datasets[0].train)
    known, rehearses = taught_names(start), rehearse is not None
    names = _untaught(known, datasets[: 1 + rehearses])
    if names and start.network.stepped:
        raise InputError(f"an imported network can't get new classes, such as {names[0]}")
    model = with_classes(start, names, protect=bool(known) and not rehearses)
    needs_bitstream = fingerprint(model.graph) != built_for
    if needs_bitstream and backend == "board":
        lack = f"room for the new classes {listed(names)}" if names else "learning rule"
        raise InputError(
            f"the chip has no {lack}; learn without --backend board, and build the result"
        )
    seed = model.network.with_training(seed=seed).training.seed
    new, *others = (
        _parts(renumbered(dataset, model.classes), seed, taught=number <= rehearses)
        for number, dataset in enumerate(datasets)
    )
    if known and names and not rehearses:
        newcomers = new.examples[new.examples.labels >= old_classes(model.graph, model.state)]
        fitted = fitted_forgetting(model.graph, model.state, newcomers)
        model = replace(model, state=model.state | fitted)
    teacher = Teacher(model, field_rate(model.graph) if rate is None else rate, passes, seed)
    parts, old = [new, *others], others[0] if rehearses else None
    software = "float" if backend == "float" else "golden"

    with open_backend(backend, model, port) as learner:
        before = _scores(learner, parts)
        teacher.teach(learner, new.examples, old and old.examples, f"learn {backend}")
        model = replace(model, state=learner.read_state())
        if any(part.trial is not part.examples for part in parts):
            learner = _stand_in(software, teacher, new.trial, old and old.trial)
        after = _scores(learner, parts)

    changes = [
        Change(first, last, _counts(part.scored, model.classes), part.origin)
        for part, first, last in zip(parts, before, after, strict=True)
    ]
    learned = Learned(
        model=model,
        new=changes[0],
        old=changes[1] if others else None,
        examples=len(new.examples),
        passes=teacher.passes_over(len(new.examples)),
        new_classes=tuple(names),
        unscored=tuple(name for name in known if all(name not in c.counts for c in changes)),
        needs_bitstream=needs_bitstream,
    )
    if report:
        with progress.status("drawing the report"):
            examples, curves = _curves(software, teacher, parts, old, names)
            page = render(
                "learn.html", learned=learned, rehearsed=rehearses, examples=examples, lines=curves
            )
        write_atomically(report, page)
    return learned


def _check_options(rate: object, passes: object, rehearse: object, check: object) -> None:
    for name, value, allowed in (("rate", rate, FIELD_RATE), ("passes", passes, whole(1, 10_000))):
        if value is not None and not allowed.accepts(value):
            raise InputError(f"{name} must be {allowed.words}, not {value}")
    if rehearse is not None and check is not None:
        raise InputError("the data of --rehearse is scored too, so leave out --check")


def _check_learns(model: Model) -> None:
    model.network.check_classifies()
    if not (model.network.stepped or isinstance(model.graph.layers[-1].rule, SupervisedRule)):
        raise InputError(
            "this model's last layer doesn't learn with labels, so it can't be taught examples; "
            'train one whose rule is "reward" or "count-reward"'
        )


def _untaught(known: Sequence[str], datasets: Sequence[Dataset]) -> list[str]:
    names = (data.classes[label] for data in datasets for label in np.unique(data.train.labels))
    return [name for name in dict.fromkeys(names) if name not in known]


def _parts(dataset: Dataset, seed: int, taught: bool) -> _Parts:
    """Examples are precious, so the model learns from all, even if some must be scored on."""
    train, test = dataset.train, dataset.test
    is_divided = not np.array_equal(sample_keys(train.images), sample_keys(test.images))
    made_without = dataset.preparation.split_thresholds and set(train.labels) - set(test.labels)
    if not taught or (is_divided and not made_without):
        return _Parts(train, train, test, "the test split", dataset)
    if (splits := validation_splits(train, seed, len(train))) is None:
        return _Parts(
            train, train, train, "the examples themselves, too few to hold any out", dataset
        )
    origin = "a fifth of the examples, by a copy that learned from the rest"
    rest, held = splits
    return _Parts(train, rest, held, origin, dataset)


def _scores(learner: Backend, parts: Sequence[_Parts]) -> list[Evaluation]:
    return [score(learner, part.scored, part.dataset, part.origin) for part in parts]


def _counts(split: Split, classes: Sequence[str]) -> dict[str, int]:
    return {classes[label]: int(n) for label, n in enumerate(np.bincount(split.labels)) if n}


def _stand_in(software: str, teacher: Teacher, new: Split | None, old: Split | None) -> Backend:
    learner = SOFTWARE[software](teacher.model.graph)
    learner.load(teacher.model.state)
    if new is not None:
        teacher.teach(learner, new, old)
    return learner


def _curves(
    software: str, teacher: Teacher, parts: list[_Parts], old: _Parts | None, names: list[str]
) -> tuple[list[int], dict[str, list[float]]]:
    """Numbers of examples, and the accuracies of a copy that learns from so many."""
    trial, scored = parts[0].trial, parts[0].scored
    groups = dict(zip(("New data", "Old data"), (part.scored for part in parts), strict=False))
    is_new = np.isin(np.array(teacher.model.classes)[scored.labels], names)
    if len(parts) == 1 and 0 < is_new.sum() < len(scored):
        groups = {"New classes": scored[is_new], "Old classes": scored[~is_new]}
    groups = {title: spread(split, CURVE_SAMPLES) for title, split in groups.items()}
    sizes = np.geomspace(min(FEWEST_EXAMPLES, len(trial)), len(trial), CURVE_POINTS)
    examples, curves = sorted({0, *map(round, sizes)}), {title: [] for title in groups}
    for count in examples:
        some = spread(trial, count) if count else None
        learner = _stand_in(software, teacher, some, old and old.trial)
        for title, split in groups.items():
            curves[title].append(np.mean(learner.classify(split.images).label == split.labels))
    return examples, curves
