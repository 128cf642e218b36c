"""Telling drawings on plain paper from photographs, and taking the paper away."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from snnhw.data.dataset import Dataset, Split
from snnhw.data.images.arrays import chunks
from snnhw.data.images.framing import DRAWING_SHARE, Ink, framed, ink_places
from snnhw.data.images.pages import fills_frame
from snnhw.data.images.pictures import ONE_SHADE, Grey, all_resized, borders, resized
from snnhw.data.stratify import sample_keys
from snnhw.ir.arrays import Images
from snnhw.spec.preparation import Kind

JUDGED = 1000  # This many training images decide the kind of all.
# Shares of the contrast: paper varies by less than this, and a stroke's core is beyond that.
PAPER, STROKE = 0.25, 0.75
PLAIN = 0.8  # A border with this share of paper is plain.
MOSTLY_PLAIN = 0.65  # Of the borders, on average. A tight crop has ink on its border.
OFF_CENTRE = 0.03  # Of the frame. MNIST's centres of mass are within half a pixel of 28.
CENTRING_GAIN, MERGING_LOSS = 0.05, 0.1  # In accuracy.
BEYOND_CHANCE = 8  # Images of two classes that are taken for each other.
TRIAL_SIZE = (16, 16)


@dataclass(frozen=True)
class Picture:
    """A prepared image, and what was done to it."""

    pixels: Grey
    inverted: bool = False
    centred: bool = False


@dataclass(frozen=True)
class Paper:
    """What each image's border says about it."""

    level: NDArray[np.uint8]
    dark_ink: NDArray[np.bool_]
    plainness: NDArray[np.floating]  # The share of the border that is near that level.

    @classmethod
    def of(cls, images: Images) -> "Paper":
        parts = [_papers(part) for part in chunks(images)]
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


def centred(images: Images) -> Images:
    """Drawings that are light on black, each scaled and centred in its frame."""
    results = np.empty_like(images)
    for source, target in zip(chunks(images), chunks(results), strict=True):
        target[:] = framed(_ink(source), *images.shape[1:])
    return results


def distance_from_centred(images: Images) -> NDArray[np.floating]:
    """How far centring would move or scale each drawing, as a share of its frame."""

    def distances(part: Images) -> NDArray[np.floating]:
        extents, centres = (values / images.shape[1:] for values in ink_places(part / 255))
        moved, scaled = abs(centres - 0.5).max(axis=1), abs(extents.max(axis=1) - DRAWING_SHARE)
        return np.maximum(moved, scaled / 2) * part.any(axis=(1, 2))

    return np.concatenate([distances(part) for part in chunks(images)])


def as_drawing(grey: Grey, height: int, width: int) -> Picture:
    """Something drawn on plain paper, made light on dark and framed as MNIST's digits are.

    A picture that has the right size already keeps its framing. One with no plain border is no
    drawing, and is only resized.
    """
    border = borders(grey[None])
    paper, darkest, lightest = float(np.median(border)), int(grey.min()), int(grey.max())
    inverted = paper - darkest > lightest - paper
    contrast = (darkest if inverted else lightest) - paper
    if not contrast or np.mean(abs(border - paper) < PAPER * abs(contrast)) < PLAIN:
        return Picture(resized(grey, height, width))
    if grey.shape != (height, width):
        ink = _strokes((grey - paper) / contrast)
        return Picture(framed(ink[None], height, width)[0], inverted, centred=True)
    return Picture(255 - grey if inverted else grey, inverted)


def lack_margins(images: Images, dark_ink: bool) -> NDArray[np.bool_]:
    return fills_frame(on_black(images, dark_ink) > ONE_SHADE)


def ink_share(dataset: Dataset, dark_ink: bool) -> float | None:
    """The usual share of its frame that a drawing takes. None if any drawing has no margin."""
    for part in (*chunks(dataset.train.images), *chunks(dataset.test.images)):
        if lack_margins(part, dark_ink).any():
            return None
    light = on_black(_judged(dataset.train).images, dark_ink)
    extents = np.concatenate([ink_places(_ink(part))[0] for part in chunks(light)])
    return round(float(np.median((extents / light.shape[1:]).max(axis=1)).clip(0.2, 1)), 3)


def choose_kind(train: Split, given: Kind | None, resized: bool) -> tuple[Kind, bool]:
    """The kind, unless it is given, and whether the ink is usually dark."""
    some = _judged(train)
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


def _judged(train: Split) -> Split:
    return train[np.argsort(sample_keys(train.images), kind="stable")[:JUDGED]]


def _ink(light: Images) -> Ink:
    return _strokes(light / light.max(axis=(1, 2), keepdims=True).clip(1))


def _strokes(shades: Ink) -> Ink:
    """Without the paper's grain, and with solid cores."""
    return np.clip((shades - PAPER) / (STROKE - PAPER), 0, 1)


def _papers(images: Images) -> tuple[np.ndarray, ...]:
    border = np.sort(borders(images), kind="stable").astype(np.int16)
    level = border[:, border.shape[1] // 2]
    below, above = level - images.min(axis=(1, 2)), images.max(axis=(1, 2)) - level
    near = abs(border - level[:, None]) <= PAPER * np.maximum(below, above)[:, None]
    # Paper with marks on both sides of its own shade is a backdrop, and no side may be cut off.
    one_sided = np.minimum(below, above) <= np.maximum(below, above) / 2
    return level.astype(np.uint8), below > above, near.mean(axis=1) * one_sided


def _are_drawings(paper: Paper, labels: np.ndarray) -> bool:
    shares = [paper.dark_ink[labels == label].mean() for label in np.unique(labels)]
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
    trials = light, centred(light)
    before, after = (_nearest_mean_confusions(trial, labels) for trial in trials)
    gain = (after.trace() - before.trace()) / len(labels)
    # A gain among some classes must not hide that others have lost all that told them apart.
    sizes = after.sum(axis=1)
    before, after = (np.triu(counts + counts.T, 1) for counts in (before, after))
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
