"""Mending photographs and scans of ink on paper: uneven light, a frame, or no margin.

Each function gives None for a picture that doesn't have its fault, so clean ones stay as they are.
"""

import numpy as np
from numpy.typing import NDArray

from snnhw.data.images.arrays import chunks
from snnhw.data.images.pictures import Grey, borders
from snnhw.ir.arrays import Images

EVEN = 0.1  # Even light varies by less than this share.
SHADOW, UNEVEN_BORDER = 0.15, 0.1  # A shadow takes this much contrast from this much border.
WINDOW = 0.4  # Of the longer side. Dark patches wider than this are shadows, and not strokes.
DIMMEST = 0.3  # Paper with less than this share of the best light is a frame, or the desk.
FAINTEST = 0.12  # Ink takes at least this share of the light.
GRAIN = 0.2  # Marks with less than this share of the ink's contrast are the paper's own.
MOST_INK, MOST_INK_ON_BORDER = 0.4, 0.03
# Shares of the page. A thick stroke at the edge may cover more than the first, but not the second.
SMALLEST_SHADOW, SHADED = 0.04, 0.25
RULED, RULE_DEPTH = 0.75, 0.12  # A frame's line fills this much of a row, this near the edge.
TWO_SHADES = 0.76  # Otsu's separability. An even spread of greys has 0.75.


def may_be_uneven(images: Images, frames: bool = True) -> NDArray[np.bool_]:
    """A quick test that spares nearly all clean drawings the slow one."""
    return np.concatenate([_may_be_uneven(part, frames) for part in chunks(images)])


def _may_be_uneven(images: Images, frames: bool) -> NDArray[np.bool_]:
    darkest, lightest = (extreme(images, (1, 2), keepdims=True) for extreme in (np.min, np.max))
    contrast, border = (lightest - darkest)[:, 0], borders(images)
    paper = np.sort(border, kind="stable")[:, -1 - border.shape[1] // 10, None]
    # A shadow is darker than the paper, and lighter than ink that reaches the border.
    shaded = (border < paper - SHADOW * contrast) & (border > darkest[:, 0] + GRAIN * contrast)
    has_shadow = shaded.mean(axis=1) > UNEVEN_BORDER
    if not frames:
        return has_shadow & ((border > DIMMEST * lightest[:, 0]).mean(axis=1) > RULED)
    marked = images < lightest - (lightest - darkest) // 4
    is_mostly_paper = (images > lightest // 3).mean(axis=(1, 2)) > MOST_INK
    return is_mostly_paper & (has_shadow | _ruled_sides(marked).any(axis=0))


def evenly_lit(grey: Grey, frames: bool = True) -> Grey | None:
    """Dark ink on white, from a page with shadows or, if `frames` allows it, with a frame."""
    if min(grey.shape) < 16 or not may_be_uneven(grey[None], frames)[0]:
        return None
    light = _light(grey)
    lit = light > DIMMEST * light.max()
    if lit.mean() < 0.25 or not (frames or lit.all()):
        return None
    if lit[_box(lit)].mean() < 0.8:  # A page is a rectangle, and a light drawing on black is not.
        return None
    # A black top-hat, relative to the light so that ink in a shadow counts as much as any.
    ink = (light - grey) / np.maximum(light, 2 * DIMMEST * light.max())
    page = _inside_rules(ink > FAINTEST, _box(lit))
    if (contrast := float(np.quantile(ink[page], 0.998))) < FAINTEST:
        return None
    strokes = np.zeros(grey.shape, bool)
    strokes[page] = ink[page] > contrast / 2
    if strokes[page].mean() > MOST_INK:
        return None
    # Unless a whole frame explains what is dark, it may be a drawing that reaches the edge.
    if not _ruled_sides(grey[None] < light.max() / 2).all():
        dim = light < (1 - EVEN) * light.max()
        has_dim_edge = dim[[0, -1]].all(axis=1).any() or dim[:, [0, -1]].all(axis=0).any()
        if dim.mean() < SMALLEST_SHADOW and not has_dim_edge:
            return None
        is_shaded = (lit & dim).mean() > SHADED
        if borders(strokes[page][None]).mean() > MOST_INK_ON_BORDER * is_shaded:
            return None
        shade = np.median(grey[strokes])
        lost = (ink < GRAIN * contrast) & (grey < shade + GRAIN * (grey.max() - shade))
        in_a_line = (lost.mean(axis=0) > RULED) | (lost.mean(axis=1, keepdims=True) > RULED)
        if (lost & _widened(strokes)).any() or (not is_shaded and (lost & ~in_a_line)[page].any()):
            return None
    darkness = np.clip((ink[page] / contrast - GRAIN) / (1 - GRAIN), 0, 1)
    return np.rint(255 * (1 - darkness)).astype(np.uint8)


def with_margin(grey: Grey, shape: tuple[int, ...], share: float, light_ink: bool) -> Grey | None:
    """A tightly cropped drawing on paper of this shape's proportions, of which it takes `share`."""
    from skimage.filters import threshold_otsu

    if not np.ptp(grey):
        return None
    dark = grey <= threshold_otsu(grey)
    gap = grey[~dark].mean() - grey[dark].mean()
    if dark.mean() * (1 - dark.mean()) * gap**2 < TWO_SHADES * grey.var():
        return None
    # Corners are seldom inked, and the rest of the border less than the middle.
    corners = grey[:: len(grey) - 1 or 1, :: grey.shape[1] - 1 or 1]
    dark_ink = corners.mean() + borders(grey[None]).mean() > 2 * grey.mean()
    strokes = dark if dark_ink else ~dark
    if not (dark_ink or light_ink) or not fills_frame(strokes[None])[0]:
        return None
    scale = max(grey.shape[0] / shape[0], grey.shape[1] / shape[1]) / share
    margins = []
    for side, profile in zip(shape, (strokes.sum(axis=1), strokes.sum(axis=0)), strict=True):
        spare = round(scale * side) - len(profile)
        centre = np.average(np.arange(len(profile)) + 0.5, weights=profile)
        before = int(np.clip(round(scale * side / 2 - centre), 0, spare))
        margins.append((before, spare - before))
    paper = np.quantile(grey[~strokes], 0.75 if dark_ink else 0.25)
    return np.pad(grey, margins, constant_values=round(paper))


def fills_frame(strokes: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each drawing, whether its ink reaches all four edges, or nearly."""
    near = 1 + max(strokes.shape[1:]) // 30
    edges = strokes[:, :near], strokes[:, -near:], strokes[:, :, :near], strokes[:, :, -near:]
    return np.all([edge.any(axis=(1, 2)) for edge in edges], axis=0)


def _light(grey: Grey) -> NDArray[np.float32]:
    """The paper without its strokes: a morphological closing."""
    from skimage.morphology import closing, footprint_rectangle

    side = int(WINDOW * max(grey.shape)) | 1
    # Repeating the edge makes a thin frame as wide as a shadow, so it doesn't pass for a stroke.
    wide = np.pad(grey, side, "edge")
    window = footprint_rectangle((side, side), decomposition="separable")
    return closing(wide, window)[side:-side, side:-side].astype(np.float32)


def _box(mask: NDArray[np.bool_]) -> tuple[slice, slice]:
    rows, columns = (np.flatnonzero(mask.any(axis=axis)) for axis in (1, 0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def _inside_rules(marked: NDArray[np.bool_], box: tuple[slice, slice]) -> tuple[slice, slice]:
    """The box without lines along its edges: a printed form, or what is left of a frame."""
    depths = []
    for turns in range(4):
        ruled = np.flatnonzero(_ruled_rows(np.rot90(marked[box], turns)))
        depths.append(ruled[-1] + 2 if len(ruled) else 0)
    (top, right, bottom, left), (rows, columns) = depths, box
    return (
        slice(rows.start + top, rows.stop - bottom),
        slice(columns.start + left, columns.stop - right),
    )


def _ruled_sides(marked: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each of the four edges and each image, whether a line runs along the edge."""
    sides = (np.rot90(marked, turns, (1, 2)) for turns in range(4))
    return np.array([_ruled_rows(side).any(axis=1) for side in sides])


def _ruled_rows(marked: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which of the rows near the top hold a line."""
    return marked[..., : int(RULE_DEPTH * marked.shape[-2]), :].mean(axis=-1) > RULED


def _widened(strokes: NDArray[np.bool_]) -> NDArray[np.bool_]:
    from skimage.morphology import dilation, footprint_rectangle

    side = 3 + max(strokes.shape) // 40 * 2
    return dilation(strokes, footprint_rectangle((side, side), decomposition="separable"))
