"""Learning in the field, in fixed point and with default options."""

from dataclasses import replace
from pathlib import Path
from statistics import mean

import numpy as np
from PIL import Image

import snnhw
from benchmarks.imported import mnist_network
from benchmarks.part import Figures
from benchmarks.readings import DS1
from benchmarks.sensors import SEEDS, SensorSubject
from benchmarks.subject import Subject
from snnhw import Dataset, Split

DEGREES, TURNED_EXAMPLES = 35, 200
OLD_DIGITS, NEW_DIGITS = 8, 2
FIRST_BEATS, CLIPS_OF_A_DIGIT = 300, 5


def turned(split: Split) -> Split:
    pictures = (Image.fromarray(image) for image in split.images)
    images = [
        np.asarray(picture.rotate(DEGREES, Image.Resampling.BILINEAR)) for picture in pictures
    ]
    return Split(images, split.labels)


def turned_digits(subject: Subject, preset: str) -> Figures:
    return adapt_to_turning(subject.trained(preset).model, subject.data)


def imported_turned_digits(subject: Subject) -> Figures:
    model = mnist_network(subject)[0].model
    yield from (figures := dict(adapt_to_turning(model, subject.data))).items()
    before, after, upright = (
        figures[f"{name}, %"] for name in ("before", "after", "upright before")
    )
    yield "recovered, %", 100 * (after - before) / (upright - before)


def adapt_to_turning(model: snnhw.Model, data: Dataset) -> Figures:
    """Means over three draws of the examples."""
    test, upright = turned(data.test), Dataset(data.test, data.test)
    draws = [data.train[seed * TURNED_EXAMPLES :][:TURNED_EXAMPLES] for seed in SEEDS]
    runs = [snnhw.learn(model, Dataset(turned(draw), test), check=upright) for draw in draws]
    yield "before, %", 100 * runs[0].accuracy_before
    yield "after, %", 100 * mean(run.accuracy for run in runs)
    yield "upright before, %", 100 * mean(run.old.before.accuracy for run in runs if run.old)
    yield "upright after, %", 100 * mean(run.old.after.accuracy for run in runs if run.old)


def new_digits(subject: Subject, preset: str) -> Figures:
    """A model of 0 to 7 is taught 8 and 9, sorted by class. Means over three draws."""
    train, test = subject.data.train, subject.data.test
    old = Dataset(train[train.labels < OLD_DIGITS], test[test.labels < OLD_DIGITS])
    trained = snnhw.train(preset, old, epochs=subject.epochs, spare_classes=NEW_DIGITS)
    yield "before: old, %", 100 * trained.accuracy
    yield from teach_new_digits(trained.model, subject.data, old)


def teach_new_digits(model: snnhw.Model, data: Dataset, old: Dataset) -> Figures:
    new, new_test = (split[split.labels >= OLD_DIGITS] for split in (data.train, data.test))

    def by_learn(examples: Split, rehearse: Dataset | None = None) -> snnhw.Model:
        return snnhw.learn(model, Dataset(examples, new_test[:100]), rehearse=rehearse).model

    def by_ports(examples: Split) -> snnhw.Model:
        """Each example once and as it comes, as a deployed core gets them."""
        with snnhw.open_backend("golden", model, prepared=True) as core:
            core.learn(examples.images, examples.labels)
            return replace(model, state=core.read_state())

    few = Dataset(old.train, old.test[:100])
    for case, count, teach in (
        ("1,000", 1000, by_learn),
        ("10,000", 10_000, by_learn),
        ("1,000 rehearsed", 1000, lambda examples: by_learn(examples, rehearse=few)),
        ("1,000 through the ports", 1000, by_ports),
        ("10,000 through the ports", 10_000, by_ports),
    ):
        draws = (new[np.random.RandomState(seed).permutation(len(new))[:count]] for seed in SEEDS)
        models = [teach(draw[np.argsort(draw.labels, kind="stable")]) for draw in draws]
        for digits, test in (("old", old.test), ("new", new_test)):
            scores = (snnhw.evaluate(each, Dataset(test, test)).accuracy for each in models)
            yield f"{case}: {digits}, %", 100 * mean(scores)
    threes = by_ports(old.train[old.train.labels == 3][:1000])
    yield "1,000 threes through the ports: old, %", 100 * snnhw.evaluate(threes, old).accuracy


def patients(subject: SensorSubject, preset: str) -> Figures:
    """Each patient of DS2 teaches the model of DS1 their first beats, and is scored on the rest."""
    with np.load(subject.source) as file:
        x, y, record, order = (
            np.r_[file[f"{name}_train"], file[f"{name}_test"]]
            for name in ("x", "y", "record", "order")
        )
    beats, is_known = Split(x, y), np.isin(record, DS1)
    data = Dataset(beats[is_known], beats[~is_known][:100])
    model, runs = snnhw.train(preset, data, epochs=subject.epochs).model, []
    for patient in np.unique(record[~is_known]):
        own = beats[record == patient][np.argsort(order[record == patient])]
        halves = own[:FIRST_BEATS], own[FIRST_BEATS:]
        runs.append(snnhw.learn(model, Dataset(*halves, model.classes)).new)
    total = sum(run.after.images for run in runs)
    for when in ("before", "after"):
        tests = [getattr(run, when) for run in runs]
        yield f"{when}, %", 100 * sum(test.accuracy * test.images for test in tests) / total
        for name in model.classes:
            counts = [run.counts.get(name, 0) for run in runs]
            recalls = [test.recall.get(name, 0) for test in tests]
            yield f"{when}: recall of {name}, %", 100 * float(np.average(recalls, weights=counts))


def speakers(subject: SensorSubject, preset: str) -> Figures:
    """Each speaker in turn is left out of training. A file is named DIGIT_SPEAKER_TAKE."""
    clips, runs = subject.data.train.followed_by(subject.data.test), []
    assert clips.names is not None
    _, voices, takes = np.array([Path(name).stem.split("_") for name in clips.names]).T
    for voice in np.unique(voices):
        own, is_example = voices == voice, takes.astype(int) < CLIPS_OF_A_DIGIT
        others = replace(subject.data, train=clips[~own], test=clips[own][:100])
        model = snnhw.train(preset, others, epochs=subject.epochs).model
        data = replace(others, train=clips[own & is_example], test=clips[own & ~is_example])
        runs.append(snnhw.learn(model, data))
        yield f"{voice}: after, %", 100 * runs[-1].accuracy
    yield "before, %", 100 * mean(run.accuracy_before for run in runs)
    yield "after, %", 100 * mean(run.accuracy for run in runs)
