"""Telling drawings on plain paper from photographs, and taking the paper away."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from snnhw.data.dataset import Split
from snnhw.data.pictures import (
    DRAWING_SHARE,
    PAPER,
    PLAIN,
    STROKE,
    Grey,
    all_resized,
    each,
    framed,
)
from snnhw.data.strata import image_keys
from snnhw.ir.arrays import Images
from snnhw.spec.preparation import Kind

JUDGED = 1000  # This many training images decide the kind of all.
CHUNK = 4096
MOSTLY_PLAIN = 0.65  # Of the borders, on average. A tight crop has ink on its border.
OFF_CENTRE = 0.03  # Of the frame. MNIST's centres of mass are within half a pixel of 28.
CENTRING_GAIN, MERGING_LOSS = 0.05, 0.1  # In accuracy.
BEYOND_CHANCE = 8  # Images of two classes that are taken for each other.
TRIAL_SIZE = (16, 16)


@dataclass(frozen=True)
class Paper:
    """What each image's border says about it."""

    level: NDArray[np.uint8]
    dark_ink: NDArray[np.bool_]
    plainness: NDArray[np.floating]  # The share of the border that is near that level.

    @classmethod
    def of(cls, images: Images) -> "Paper":
        parts = [_papers(images[first : first + CHUNK]) for first in range(0, len(images), CHUNK)]
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def plain(self) -> NDArray[np.bool_]:
        return self.plainness >= PLAIN

    def inverted(self, usually: bool) -> NDArray[np.bool_]:
        return np.where(self.plain, self.dark_ink, usually)


def on_black(images: Images, dark_ink: bool) -> Images:
    """Each light on black. One whose border can't tell has dark ink if `dark_ink` says so."""
    paper = Paper.of(images)
    flips = np.where(paper.inverted(dark_ink), 255, 0).astype(np.uint8)
    light = images ^ flips[:, None, None]
    levels = np.where(paper.plain, paper.level ^ flips, light.min(axis=(1, 2)))[:, None, None]
    np.maximum(light, levels, out=light)
    return np.subtract(light, levels, out=light)


def centred(grey: Grey) -> Grey:
    """Of a drawing that is light on black."""
    if not grey.any():
        return grey
    return framed(np.clip((grey / grey.max() - PAPER) / (STROKE - PAPER), 0, 1), *grey.shape)


def choose_kind(train: Split, given: Kind | None, resized: bool) -> tuple[Kind, bool]:
    """The kind, unless it is given, and whether the ink is usually dark."""
    some = train[np.argsort(image_keys(train.images), kind="stable")[:JUDGED]]
    paper = Paper.of(some.images)
    if given == Kind.PHOTOS or (given is None and not _are_drawings(paper, some.labels)):
        return Kind.PHOTOS, False
    dark_ink = bool(paper.dark_ink.mean() > 0.5)
    if given:
        return given, dark_ink
    light = on_black(some.images, dark_ink)
    if not resized and _are_framed(light) and _is_pure(Paper.of(train.images)):
        return Kind.FRAMED, dark_ink
    return Kind.CENTRED if _centring_helps(light, some.labels) else Kind.DRAWINGS, dark_ink


def _papers(images: Images) -> tuple[np.ndarray, ...]:
    edges = images[:, 0], images[:, -1], images[:, :, 0], images[:, :, -1]
    border = np.sort(np.concatenate(edges, axis=1), kind="stable").astype(np.int16)
    level = border[:, border.shape[1] // 2]
    below, above = level - images.min(axis=(1, 2)), images.max(axis=(1, 2)) - level
    near = abs(border - level[:, None]) <= PAPER * np.maximum(below, above)[:, None]
    # Paper with marks on both sides of its own shade is a backdrop, and no side may be cut off.
    one_sided = np.minimum(below, above) <= np.maximum(below, above) / 2
    return level.astype(np.uint8), below > above, near.mean(axis=1) * one_sided


def _are_drawings(paper: Paper, labels: np.ndarray) -> bool:
    shares = [paper.dark_ink[labels == it].mean() for it in np.unique(labels)]
    ink_tells_the_class = min(shares) < 0.05 and max(shares) > 0.95
    return bool(paper.plainness.mean() >= MOSTLY_PLAIN) and not ink_tells_the_class


def _is_pure(paper: Paper) -> bool:
    return bool(np.all((paper.level == 0) | ((paper.level == 255) & paper.plain)))


def _are_framed(light: Images) -> bool:
    offsets, extents = [], []
    for profile in (light.sum(axis=2), light.sum(axis=1)):
        places = (np.arange(profile.shape[1]) + 0.5) / profile.shape[1]
        offsets.append(abs(profile @ places / profile.sum(axis=1).clip(1) - 0.5))
        extents.append((profile > 0).mean(axis=1))
    in_the_middle = np.quantile(np.max(offsets, axis=0), 0.9) < OFF_CENTRE + 0.5 / len(light[0])
    return bool(in_the_middle and abs(np.median(np.max(extents, axis=0)) - DRAWING_SHARE) < 0.05)


def _centring_helps(light: Images, labels: np.ndarray) -> bool:
    """Where a mark lies may be the very thing to learn, or mere chance. A trial tells which."""
    trials = light, each(centred, light, light.shape[1:])
    before, after = (_nearest_mean_confusions(it, labels) for it in trials)
    gain = (after.trace() - before.trace()) / len(labels)
    # A gain among some classes must not hide that others have lost all that told them apart.
    sizes = after.sum(axis=1)
    before, after = (np.triu(it + it.T, 1) for it in (before, after))
    merged = (3 * after > sizes + sizes[:, None]) & (after > 3 * before) & (after >= BEYOND_CHANCE)
    return bool(gain > CENTRING_GAIN and after[merged].sum() < MERGING_LOSS * len(labels))


def _nearest_mean_confusions(images: Images, labels: np.ndarray) -> np.ndarray:
    """Counts by true and by chosen class. No image is part of a mean that it is compared with."""
    rows = all_resized(images, TRIAL_SIZE).reshape(len(images), -1).astype(float)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True).clip(1)
    own = labels[:, None] == np.unique(labels)
    sums = own.T @ rows
    products = rows @ sums.T
    squares = (sums**2).sum(axis=1) - own * (2 * products - 1)
    likeness = (products - own) / np.sqrt(squares.clip(1e-6))
    return own.T @ np.eye(len(sums))[likeness.argmax(axis=1)]
