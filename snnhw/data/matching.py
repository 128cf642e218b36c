"""Pictures for a model that is trained already: its classes by name, and its preparation."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from snnhw.data.dataset import Dataset, Split, held_out
from snnhw.data.found import naming
from snnhw.data.images.arrays import grey_bytes, shaped_images
from snnhw.data.images.pictures import each
from snnhw.data.images.preparing import continued, first_step
from snnhw.data.labels import numbers_by_name
from snnhw.data.sources import Data, find_data, picture_source
from snnhw.data.stratify import by_key, sample_keys
from snnhw.spec.errors import InputError
from snnhw.spec.preparation import Kind, Preparation


def data_like(source: Data, classes: Sequence[str], plan: Preparation) -> Dataset:
    """Undivided data is all for testing, unless it is what the model's test split was made from."""
    fit = partial(first_step, plan=plan)
    source = picture_source(source)
    if not isinstance(source, Dataset):
        found = find_data(source, (plan.sizes[0], fit))
        given = (found.upright() if plan.upright else found).splits
    elif source.preparation.kind is None:
        given = [named(split, source.classes) for split in source.given]
        given = [replace(split, images=shaped_images(split.images)) for split in given]
    else:
        return _prepared_like(source, classes, plan)

    with naming(source):
        labels = [numbers_by_name(split.labels, classes) for split in given]
        greys = grey_bytes([split.images for split in given], plan.pixel_range)
    size = plan.sizes[0]
    sized = [images if images.shape[1:] == size else each(fit, images, size) for images in greys]
    splits, thresholds = list(map(Split, sized, labels, (split.names for split in given))), {}
    if len(splits) == 1:
        splits, thresholds = _divided(splits[0], classes, plan.split_thresholds)
    dataset = Dataset(splits[0], splits[1], classes, Preparation(plan.sizes[:1]))
    return continued(dataset, replace(plan, split_thresholds=thresholds))


def renumbered(dataset: Dataset, classes: Sequence[str]) -> Dataset:
    """With the same names at other numbers."""
    train, test = (named(split, dataset.classes) for split in (dataset.train, dataset.test))
    return replace(dataset, train=train, test=test, classes=classes)


def named(split: Split, classes: Sequence[str]) -> Split:
    return replace(split, labels=np.array(classes)[split.labels])


def _prepared_like(dataset: Dataset, classes: Sequence[str], plan: Preparation) -> Dataset:
    if dataset.preparation.kind not in (plan.kind, Kind.FRAMED):
        raise InputError(
            f"this data was prepared as {dataset.preparation.kind}, "
            f"and the model's as {plan.kind}; give it as load_data does"
        )
    return continued(renumbered(dataset, classes), plan)


def _divided(
    split: Split, classes: Sequence[str], thresholds: dict[str, int]
) -> tuple[list[Split], dict[str, int]]:
    """Divided as for training, so that no image changes sides when others are added or removed."""
    keys = sample_keys(split.images if thresholds else [])
    if not np.isin(keys, list(thresholds.values())).any():
        return [split, split], {}
    held = held_out(split, classes, thresholds)
    if not held.any():
        raise InputError("the model has learned from this data, and none of it was held out")
    return [split[~held], split[by_key(keys, held)]], thresholds
