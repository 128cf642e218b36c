"""A sensor's data for a description, and for a model that is trained already."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from snnhw.data.dataset import Dataset, Split, with_overlaps
from snnhw.data.found import naming
from snnhw.data.kinds import array_files
from snnhw.data.labels import numbers_by_name
from snnhw.data.matching import named, renumbered
from snnhw.data.numpy_files import read_numpy_set
from snnhw.data.sensors.readers import read_sensor_files
from snnhw.data.sensors.scaling import FULL_SCALE, scaled, with_scaling
from snnhw.data.sensors.shaping import Shaped, shaped
from snnhw.data.sensors.synthetic import synthetic_data
from snnhw.data.sources import Data, as_keyword, data_path
from snnhw.data.stratify import by_key, sample_keys
from snnhw.spec.errors import InputError
from snnhw.spec.input import Input
from snnhw.spec.kinds import InputKind
from snnhw.spec.preparation import Preparation, SensorPlan

LEARNED_KEYS = 256  # By these a model knows its training data again.


def sensor_data(source: Data, kind: InputKind, wanted: Input) -> Dataset:
    """Scaled as its own training split asks. Given what it returned, it changes nothing."""
    if prepared := _prepared(source, kind):
        return prepared
    plan = _plan(kind, wanted)
    if as_keyword(source) == "sample":
        source, plan = _synthetic(plan, wanted)
    with naming(source):
        splits, plan = _read(source, plan)
        raw = _with_test_split(source, splits, plan)
        plan = with_scaling(plan, raw.train.images)
        train = with_overlaps(raw.train) if kind == InputKind.SIGNAL else raw.train
        train, test = _scaled(train, plan), _scaled(raw.test, plan)
    if len(splits) == 1:
        learned = np.unique(sample_keys(train.images))[:LEARNED_KEYS].tolist()
        plan = replace(plan, held=tuple(sample_keys(test.images).tolist()), learned=tuple(learned))
    return Dataset(train, test, raw.classes, Preparation(sensor=plan))


def sensor_data_like(
    source: Data, classes: Sequence[str], plan: SensorPlan, wanted: Input
) -> Dataset:
    """Undivided data is all for testing, unless it is what the model's test split was made from."""
    if prepared := _prepared(source, plan.kind):
        own = prepared.preparation.sensor or plan
        if (own.offsets, own.scales) != (plan.offsets, plan.scales):
            raise InputError("this data was scaled for another model; give it as load_data does")
        return renumbered(prepared, classes)
    if as_keyword(source) != "sample":
        plan = replace(plan, synthetic=False)
    elif plan.synthetic:
        source, _ = _synthetic(plan, wanted)
    else:
        raise InputError(f"this model has learned from {plan.kind.noun}s of your own; give --data")
    with naming(source):
        splits, read = _read(source, replace(plan, remarks=()))
        splits = [_scaled(split, plan) for split in splits]
        splits = [replace(split, labels=numbers_by_name(split.labels, classes)) for split in splits]
        divided = _divided(splits[0], plan) if len(splits) == 1 else None
    train, test = divided or (splits[0], splits[-1])
    plan = replace(plan, remarks=read.remarks, held=plan.held if divided else ())
    return Dataset(train, test, classes, Preparation(sensor=plan))


def unscaled_plan(kind: InputKind, given: Input) -> SensorPlan:
    """For a network with a whole shape, which takes whole numbers as they are."""
    if kind == InputKind.SPIKES:
        return replace(_plan(kind, given), scaled=True)
    scales = (
        (float(FULL_SCALE),) if given.rate else (1.0,) * (given.channels or given.features or 0)
    )
    return replace(_plan(kind, given), offsets=(0.0,) * len(scales), scales=scales, scaled=True)


def _plan(kind: InputKind, wanted: Input) -> SensorPlan:
    if kind == InputKind.SPIKES:  # The description settles everything.
        scales = () if wanted.fraction_bits is None else (2.0**wanted.fraction_bits,)
        inputs, largest = wanted.inputs, wanted.largest
        return SensorPlan(kind, wanted.samples, inputs=inputs, largest=largest, scales=scales)
    size = (wanted.height, wanted.width) if wanted.height and wanted.width else None
    return SensorPlan(kind, window=wanted.samples, hop=wanted.hop, rate=wanted.rate, size=size)


def _synthetic(plan: SensorPlan, wanted: Input) -> tuple[Dataset, SensorPlan]:
    dataset, size = synthetic_data(plan.kind, wanted)
    sizes = {InputKind.AUDIO: {"rate": size[1]}, InputKind.EVENTS: {"size": size}}
    return dataset, replace(plan, synthetic=True, **sizes.get(plan.kind, {}))


def _prepared(source: Data, kind: InputKind) -> Dataset | None:
    if not isinstance(source, Dataset) or not (own := source.preparation.sensor):
        return None
    return source if own.scaled and own.kind == kind else None


def _read(source: Data, plan: SensorPlan) -> Shaped:
    """The splits as they are given, with their labels as names."""
    if isinstance(source, Dataset):
        own = source.preparation.sensor
        is_unread = not own and not source.preparation.sizes
        if source.source is None or is_unread or (own and _agrees(own, plan)):
            if source.preparation.sizes or (own and not _agrees(own, plan)):
                raise InputError(
                    f"this data was read as {source.kind.noun}s that don't fit the network; "
                    "give the path of its files, or its arrays in a new Dataset"
                )
            splits = [named(split, source.classes) for split in source.given]
            return shaped(splits, plan if plan.scaled or not own else own)
        source = source.source
    if arrays := array_files(path := data_path(source)):
        return shaped(read_numpy_set(arrays, pictures=False).splits, plan)
    found, plan = read_sensor_files(path, plan)
    return found.splits, plan


def _with_test_split(source: Data, splits: list[Split], plan: SensorPlan) -> Dataset:
    """Unless it was cut into windows, a Dataset stays divided as its owner has seen it."""
    classes = ()
    if isinstance(source, Dataset) and not (source.source and source.preparation != Preparation()):
        classes = source.classes
        if source.undivided and splits[0].spans is None:
            splits = shaped([source.train, source.test], plan)[0]
    return Dataset(splits[0], splits[1] if len(splits) > 1 else None, classes)


def _agrees(own: SensorPlan, plan: SensorPlan) -> bool:
    """Whether data that was read by its own plan is what the other plan would read."""
    keys = ["kind", "hop", "rate", "size", "columns", "words", "step"]
    keys += ["window"] * (plan.kind == InputKind.SIGNAL)
    return all(getattr(plan, key) in (None, (), getattr(own, key)) for key in keys)


def _scaled(split: Split, plan: SensorPlan) -> Split:
    return replace(split, images=scaled(split.images, plan))


def _divided(split: Split, plan: SensorPlan) -> tuple[Split, Split] | None:
    """If the model has learned from this data, only what was held out then is for testing."""
    if not plan.held:
        return None
    keys = sample_keys(split.images)
    held, lowest = np.isin(keys, plan.held), keys[keys <= plan.learned[-1]]
    is_learned = 2 * np.isin(lowest, plan.learned).sum() > len(lowest)
    if not is_learned and 2 * held.sum() <= len(plan.held):
        return None
    if not held.any():
        raise InputError("the model has learned from this data, and none of it was held out")
    return split if held.all() else split[~held], split[by_key(keys, held)]
