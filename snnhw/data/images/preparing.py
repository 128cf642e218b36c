"""Preparing images for a network: the same steps for training, for scoring and for `predict`."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from snnhw.data.dataset import Dataset, Split
from snnhw.data.images import pages
from snnhw.data.images.drawings import (
    PLAIN,
    Paper,
    Picture,
    as_drawing,
    centred,
    choose_kind,
    distance_from_centred,
    ink_share,
    lack_margins,
    on_black,
)
from snnhw.data.images.framing import DRAWING_SHARE
from snnhw.data.images.pictures import ONE_SHADE, Grey, all_resized, borders, resized
from snnhw.ir.arrays import Images
from snnhw.spec.errors import InputError
from snnhw.spec.preparation import Kind, Preparation, Size

NEARLY_CENTRED, FAR_FROM_CENTRED = 0.05, 0.2  # Shares of the frame.


def prepare_dataset(dataset: Dataset, size: Size, kind: Kind | None = None) -> Dataset:
    """For training. Without a `kind`, the training images decide. No step is taken twice."""
    done = dataset.preparation
    if done.kind is None:
        kind, dark_ink = choose_kind(dataset.train, kind, done.resized)
        share = None if kind == Kind.PHOTOS else ink_share(dataset, dark_ink)
        plan = replace(done, kind=kind, dark_ink=dark_ink, ink_share=share)
    elif kind in (None, done.kind):
        plan = done
    else:
        raise InputError(f'input.pictures is "{kind}", but this data was prepared as {done.kind}')
    if size != plan.sizes[-1]:
        plan = replace(plan, sizes=(*plan.sizes, size))
    return dataset if plan == done else continued(dataset, plan)


def continued(dataset: Dataset, plan: Preparation) -> Dataset:
    """The data after those steps of the plan that it has not been through yet."""
    done = dataset.preparation

    def finish(split: Split) -> Split:
        images = split.images if done.kind else _treated(split.images, plan)
        for size in plan.sizes[len(done.sizes) :]:
            images = all_resized(images, size)
        return replace(split, images=all_resized(images, plan.sizes[-1]))

    return replace(
        dataset, train=finish(dataset.train), test=finish(dataset.test), preparation=plan
    )


def first_step(grey: Grey, plan: Preparation) -> Grey:
    """A picture in the plan's first size."""
    if grey.shape == plan.sizes[0]:
        return grey
    if plan.kind == Kind.FRAMED:
        return _framed(grey, plan).pixels
    small = resized(grey, *plan.sizes[0])
    # No picture of the model's own data fills its frame, so each of them keeps its pixels.
    if plan.kind != Kind.PHOTOS and plan.ink_share and _is_cropped(small, plan):
        padded = pages.with_margin(grey, plan.sizes[0], plan.ink_share, light_ink=True)
        if padded is not None and pages.evenly_lit(grey) is None:
            return resized(padded, *plan.sizes[0])
    return small


def prepare_picture(grey: Grey, plan: Preparation) -> Picture:
    if plan.kind == Kind.FRAMED:
        picture = _framed(grey, plan)
    else:
        images = first_step(grey, plan)[None]
        if plan.kind == Kind.PHOTOS:
            picture = Picture(images[0])
        else:
            inverted = Paper.of(_evenly_lit(images, plan)).inverted(plan.dark_ink)[0]
            picture = Picture(_treated(images, plan)[0], bool(inverted), plan.kind == Kind.CENTRED)
    for size in plan.sizes[1:]:
        picture = replace(picture, pixels=resized(picture.pixels, *size))
    return picture


def look_raw(images: Images, plan: Preparation) -> NDArray[np.bool_]:
    """Which of these images, of the network's own size, can't be the result of the plan.

    A prepared drawing has black paper, and is in the middle if the plan centres. Where one image
    leaves doubt, most of the batch decides.
    """
    if plan.kind == Kind.PHOTOS:
        return np.zeros(len(images), bool)
    border = borders(images)
    if plan.kind != Kind.CENTRED and 2 * np.count_nonzero(border, axis=1).max() < border.shape[1]:
        return np.zeros(len(images), bool)  # All paper is black, which is quick to see.
    paper = Paper.of(images)
    likely = paper.level >= ONE_SHADE
    is_exact = len(plan.sizes) == 1 and plan.kind != Kind.FRAMED
    surely = paper.plain & (paper.level > 0 if is_exact else likely)
    if plan.kind == Kind.CENTRED:
        distance = distance_from_centred(images)
        likely |= distance > NEARLY_CENTRED + 1 / min(images.shape[1:])
        surely |= distance > FAR_FROM_CENTRED + 1 / min(images.shape[1:])
    return surely | (likely.mean() > 0.5)


def _framed(grey: Grey, plan: Preparation) -> Picture:
    size = plan.sizes[0]
    if (page := pages.evenly_lit(grey)) is not None:
        return as_drawing(page, *size)
    if not Paper.of(grey[None]).plain[0] and (grey.shape != size or plan.ink_share):
        # A model that doesn't know its training data may have learned light things that fill
        # the frame, such as Fashion-MNIST's.
        light_ink = plan.ink_share is not None and grey.shape != size
        if (page := pages.with_margin(grey, size, DRAWING_SHARE, light_ink)) is not None:
            return as_drawing(page, *size)
    return as_drawing(grey, *size)


def _is_cropped(grey: Grey, plan: Preparation) -> bool:
    return bool(lack_margins(grey[None], plan.dark_ink)[0])


def _evenly_lit(images: Images, plan: Preparation) -> Images:
    """Among light drawings on black, a black margin is no frame."""
    suspects = np.flatnonzero(pages.may_be_uneven(images, plan.dark_ink))
    mended = images.copy() if len(suspects) else images
    for number in suspects:
        if (page := pages.evenly_lit(images[number], frames=plan.dark_ink)) is not None:
            mended[number] = resized(page, *images.shape[1:])
    return mended


def _treated(images: Images, plan: Preparation) -> Images:
    if plan.kind in (Kind.DRAWINGS, Kind.CENTRED):
        images = on_black(_evenly_lit(images, plan), plan.dark_ink)
        return centred(images) if plan.kind == Kind.CENTRED else images
    return _all_framed(images, plan) if plan.kind == Kind.FRAMED else images


def _all_framed(images: Images, plan: Preparation) -> Images:
    """Drawings on pure black need nothing, and those on pure white only need inverting."""
    uneven = pages.may_be_uneven(images)
    unlike = (Paper.of(images).level > 0) | uneven
    if not unlike.any():
        return images
    on_white = ((borders(images) == 255).mean(axis=1) >= PLAIN) & (images.min(axis=(1, 2)) < 255)
    results = images ^ np.where(on_white, 255, 0).astype(np.uint8)[:, None, None]
    for number in np.flatnonzero(uneven | (unlike & ~on_white)):
        results[number] = _framed(images[number], plan).pixels
    return results
