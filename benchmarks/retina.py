"""The retina. Run on its own, this module fits the shipped rank tables again.

The images are scikit-image's six scenes: grey, their middle squares, scaled to 256x256. Each is
decoded with a table that was fitted on the other five and three textures.
"""

import tempfile
import time
import tracemalloc
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from statistics import mean
from unittest import mock

import numpy as np
import skimage
from PIL import Image

import snnhw
from benchmarks.part import Figures
from benchmarks.subject import Subject
from snnhw.data.images.scenes import cropped
from snnhw.fpga.boards import find_board
from snnhw.model.recovery.curve import recovery_curve
from snnhw.model.recovery.quality import Edges
from snnhw.model.recovery.table import SHIPPED

SCENES = ("astronaut", "camera", "chelsea", "coffee", "coins", "rocket")
TEXTURES = ("brick", "grass", "gravel")
SPIKE_COUNTS = (12, 24, 48, 96, 192, 384)
# Other values for the constants of Q that the paper leaves out.
OTHER_CONSTANTS = {
    "WEAKEST_EDGE": (1e-9, 0.1, 0.4),
    "STRENGTH": ((10, 0.5), (15, 0.5)),
    "ORIENTATION": ((20, 0.75), (22, 0.8)),
}


@cache
def picture(name: str) -> np.ndarray:
    grey = np.asarray(Image.fromarray(getattr(skimage.data, name)()).convert("L"))
    top, left = ((side - min(grey.shape)) // 2 for side in grey.shape)
    square = grey[top : top + min(grey.shape), left : left + min(grey.shape)]
    return np.rint(255 * skimage.transform.resize(square, (256, 256))).astype(np.uint8)


@cache
def table_without(scene: str, corrected: bool) -> snnhw.RankTable:
    others = [picture(name) for name in SCENES + TEXTURES if name != scene]
    return snnhw.fit_table(others, corrected=corrected)


def quality(_: Subject) -> Figures:
    finals = {}
    for method in ("plain", "fixed point", "lsqr", "focal"):
        corrected, curves = method == "focal", {False: [], True: []}
        for scene in SCENES:
            image, table = picture(scene), table_without(scene, corrected)
            code = snnhw.encode_image(image, fixed=method == "fixed point", corrected=corrected)
            decode = partial(snnhw.reconstruct, table=table, least_squares=method == "lsqr")
            for mirrored, found in curves.items():
                found.append(recovery_curve(Edges(image, mirrored=mirrored), code, decode))
        laws = [table_without(name, corrected).power_law for name in SCENES]
        yield f"{method}: factor", mean(law.factor for law in laws)
        yield f"{method}: exponent", mean(law.exponent for law in laws)
        for name, found in ((method, curves[False]), (f"{method}, mirrored", curves[True])):
            yield f"{name}: final Q", mean(recovery.q_final for recovery in found)
            yield (
                f"{name}: share for 90%, %",
                100 * mean(recovery.share_for_90 for recovery in found),
            )
            yield f"{name}: Q at 10%", mean(recovery.q[0.1] for recovery in found)
        finals[method] = np.array([curve.q_final for curve in curves[False]])
    yield "fixed point: largest gap in final Q", abs(finals["fixed point"] - finals["plain"]).max()


def constants(_: Subject) -> Figures:
    """The final Q of `plain`, with one constant changed at a time."""
    originals = [picture(name) for name in SCENES]
    tables = [table_without(name, False) for name in SCENES]
    decoded = list(map(snnhw.reconstruct, map(snnhw.encode_image, originals), tables))
    yield "final Q", mean(map(snnhw.edge_preservation, originals, decoded))
    for name, values in OTHER_CONSTANTS.items():
        for value in values:
            with mock.patch(f"snnhw.model.recovery.quality.{name}", value):
                changed = mean(map(snnhw.edge_preservation, originals, decoded))
            yield f"final Q with {name} = {value}", changed


def speed(_: Subject) -> Figures:
    """Encoding and decoding in float: the best of three, in processor time."""

    def seconds(side: int, corrected: bool = False, least_squares: bool = False) -> float:
        image, times = cropped(picture("astronaut"), side, side), []
        for _ in range(3):
            started = time.process_time()
            code = snnhw.encode_image(image, corrected=corrected)
            snnhw.reconstruct(code, least_squares=least_squares)
            times.append(time.process_time() - started)
        return min(times)

    yield "focal at 256x256, ms", 1000 * seconds(256, corrected=True)
    yield "lsqr at 256x256, ms", 1000 * seconds(256, least_squares=True)
    per_pixel = {}
    for side in (256, 512, 1024, 2048):
        taken = seconds(side)
        tracemalloc.start()
        seconds(side)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        per_pixel[side] = np.array([taken, peak]) / side**2
        yield f"plain at {side}x{side}, ms", 1000 * taken
        yield f"plain at {side}x{side}, MiB", peak / 2**20
    for name, growth in zip(("time", "memory"), per_pixel[2048] / per_pixel[256], strict=True):
        yield f"plain at 2048x2048: {name} per pixel over 256x256", growth


def cycles(subject: Subject, preset: str, board: str) -> Figures:
    """Counted in lockstep on the six scenes, and divided into the board's clock."""
    with tempfile.TemporaryDirectory() as folder:
        for scene in SCENES[: subject.most_images]:
            Image.fromarray(picture(scene)).save(Path(folder) / f"{scene}.png")
        run = snnhw.verify(preset, folder, board=board)
    yield "images in lockstep", run.images
    yield "mismatches", run.mismatches
    yield "cycles/frame", run.cycles_per_image
    yield "frames/s", find_board(board).clock_mhz * 1e6 / run.cycles_per_image


def classifier(subject: Subject) -> Figures:
    """`rank-order` trained, with labels, on each number of spikes, and the Q that they hold."""
    preset, data = snnhw.load_network("rank-order"), subject.data
    scales, digits = preset.encoder.scales, data.test.images[:1000]
    table = snnhw.fit_table(data.train.images[:1000], scales=scales)
    codes = [snnhw.encode_image(digit, scales=scales, fixed=True) for digit in digits]
    for spikes in SPIKE_COUNTS:
        network = replace(preset, encoder=replace(preset.encoder, spikes=spikes))
        name = f"{spikes} spikes, {spikes / codes[0].positions:.1%} of positions"
        yield f"{name}: accuracy, %", 100 * subject.trained(network).accuracy
        decoded = (snnhw.reconstruct(code.first(spikes), table) for code in codes)
        yield f"{name}: Q", mean(map(snnhw.edge_preservation, digits, decoded))


def write_tables() -> None:
    """The embedded photograph is the astronaut, so the shipped tables leave her out."""
    for name in ("plain", "focal"):
        print(table_without("astronaut", name == "focal").save(SHIPPED / f"{name}.npz"))


if __name__ == "__main__":
    write_tables()
