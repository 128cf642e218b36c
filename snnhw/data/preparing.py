"""Preparing images for a network: the same steps for training, for scoring and for `predict`."""

from dataclasses import replace

import numpy as np

from snnhw.data.dataset import Dataset, Split
from snnhw.data.drawings import Paper, centred, choose_kind, on_black
from snnhw.data.pictures import Grey, Picture, all_resized, as_drawing, each, resized
from snnhw.ir.arrays import Images
from snnhw.spec.errors import InputError
from snnhw.spec.preparation import Kind, Preparation, Size


def prepare_dataset(dataset: Dataset, size: Size, kind: Kind | None = None) -> Dataset:
    """For training. Without a `kind`, the training images decide. No step is taken twice."""
    done = dataset.preparation
    if done.kind is None:
        kind, dark_ink = choose_kind(dataset.train, kind, done.resized)
        plan = replace(done, kind=kind, dark_ink=dark_ink)
    elif kind in (None, done.kind):
        plan = done
    else:
        raise InputError(f'input.pictures is "{kind}", but this data was prepared as {done.kind}')
    if size != plan.sizes[-1]:
        plan = replace(plan, sizes=(*plan.sizes, size))
    return dataset if plan == done else continued(dataset, plan)


def continued(dataset: Dataset, plan: Preparation) -> Dataset:
    """With those steps of the plan taken that it has not been through yet."""
    done = dataset.preparation

    def finish(split: Split) -> Split:
        images = split.images if done.kind else _treated(split.images, plan)
        for size in plan.sizes[len(done.sizes) :]:
            images = all_resized(images, size)
        return Split(all_resized(images, plan.sizes[-1]), split.labels)

    return replace(
        dataset, train=finish(dataset.train), test=finish(dataset.test), preparation=plan
    )


def first_step(grey: Grey, plan: Preparation) -> Grey:
    """A picture in the plan's first size."""
    if plan.kind == Kind.FRAMED and grey.shape != plan.sizes[0]:
        return as_drawing(grey, *plan.sizes[0]).pixels
    return resized(grey, *plan.sizes[0])


def prepare_picture(grey: Grey, plan: Preparation) -> Picture:
    if plan.kind == Kind.FRAMED:
        picture = as_drawing(grey, *plan.sizes[0])
    else:
        images = first_step(grey, plan)[None]
        inverted = plan.kind != Kind.PHOTOS and Paper.of(images).inverted(plan.dark_ink)[0]
        picture = Picture(_treated(images, plan)[0], bool(inverted), plan.kind == Kind.CENTRED)
    for size in plan.sizes[1:]:
        picture = replace(picture, pixels=resized(picture.pixels, *size))
    return picture


def _treated(images: Images, plan: Preparation) -> Images:
    size = images.shape[1:]
    if plan.kind in (Kind.DRAWINGS, Kind.CENTRED):
        images = on_black(images, plan.dark_ink)
        return each(centred, images, size) if plan.kind == Kind.CENTRED else images
    if plan.kind == Kind.FRAMED and len(unlike := np.flatnonzero(Paper.of(images).level)):
        images = images.copy()
        for number in unlike:
            images[number] = as_drawing(images[number], *size).pixels
    return images
