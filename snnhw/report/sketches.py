"""A small picture of one sample, drawn as what it is. All of a data set's share one scale."""

import numpy as np
from matplotlib import mlab
from PIL import Image

from snnhw.data.arrays import stacked
from snnhw.data.dataset import Dataset
from snnhw.ir.inputs import READING
from snnhw.report.figures import ALERT, AMBER, GREY, INK, TEAL, data_uri
from snnhw.report.tiles import tile
from snnhw.spec.kinds import InputKind

WIDTH, HEIGHT = 128, 80
PAPER = "#f3f5f8"
COLOURS = INK, AMBER, TEAL, ALERT, "#7b4fa3", GREY  # Further channels are not drawn.
MOST_BARS = 64
JUDGED_SAMPLES = 200
FRAME_SECONDS, RANGE_DB = 0.016, 60
EVENT_SHARE = 1 / 3  # Of the time. Over all of it, what moves back and forth would cancel.

LEGENDS = {
    InputKind.IMAGE: "",
    InputKind.SIGNAL: f"Time runs to the right, with a lane for each of up to {len(COLOURS)} "
    "channels.",
    InputKind.FEATURES: f"Each of up to {MOST_BARS} features has a bar, which rises if the value "
    "is above the training median.",
    InputKind.AUDIO: "Each is a spectrogram: time runs to the right, pitch rises upwards, and "
    "brighter is louder.",
    InputKind.EVENTS: "Each shows the first third of its time: red where the pixels became "
    "brighter, and blue where they became darker.",
}


class Sketcher:
    """Called with a sample, it gives the `src` of an `img`."""

    def __init__(self, dataset: Dataset) -> None:
        self.kind, self.size = dataset.kind, dataset.shape[:2]
        self.legend = LEGENDS[self.kind]
        self.judged = dataset.train.images[:: -(-len(dataset.train) // JUDGED_SAMPLES)]

    def __call__(self, sample: np.ndarray) -> str:
        return {
            InputKind.IMAGE: tile,
            InputKind.SIGNAL: self._signal,
            InputKind.FEATURES: self._bars,
            InputKind.AUDIO: self._spectrogram,
            InputKind.EVENTS: self._events,
        }[self.kind](sample)

    def _signal(self, window: np.ndarray) -> str:
        channels = min(window.shape[1], len(COLOURS))
        low, high = np.quantile(stacked(self.judged)[..., :channels], [0.002, 0.998], axis=(0, 1))
        heights = ((window[:, :channels] - low) / np.maximum(high - low, 1)).clip(-0.1, 1.1)
        if len(heights) > 2 * WIDTH:  # The extremes of each stretch keep the amplitude visible.
            starts = np.arange(WIDTH) * len(heights) // WIDTH
            extremes = (ufunc.reduceat(heights, starts) for ufunc in (np.minimum, np.maximum))
            heights = np.stack(list(extremes), axis=1).reshape(-1, channels)
        xs, lines = np.linspace(0, WIDTH, len(heights)), []
        for lane, (trace, colour) in enumerate(zip(heights.T, COLOURS, strict=False)):
            ys = 3 + (HEIGHT - 6) * (lane + 1 - trace) / channels
            points = " ".join(f"{x:.3g},{y:.3g}" for x, y in zip(xs, ys, strict=True))
            lines.append(f'<polyline points="{points}" fill="none" stroke="{colour}"/>')
        return _svg(lines)

    def _bars(self, row: np.ndarray) -> str:
        low, median, high = np.quantile(self.judged[:, :MOST_BARS], [0.02, 0.5, 0.98], axis=0)
        reach = np.maximum(np.maximum(high - median, median - low), 1)
        heights = ((row[:MOST_BARS] - median) / reach).clip(-1, 1) * (HEIGHT / 2 - 3)
        pitch, middle = WIDTH / len(heights), HEIGHT / 2
        bars = [
            f'<path d="M{(n + 0.5) * pitch:.4g} {middle}v{-height:.3g}" '
            f'stroke="{AMBER if height > 0 else INK}" stroke-width="{0.75 * pitch:.3g}"/>'
            for n, height in enumerate(heights)
        ]
        return _svg([*bars, f'<path d="M0 {middle}h{WIDTH}" stroke="{GREY}" stroke-width=".5"/>'])

    def _spectrogram(self, clip: np.ndarray) -> str:
        frame = 2 * round(FRAME_SECONDS * self.size[1] / 2)
        sound = np.pad(clip / READING.high, (0, max(2 * frame - len(clip), 0)))
        power = mlab.specgram(sound, frame, noverlap=frame * 3 // 4, scale_by_freq=False)[0]
        decibels = Image.fromarray(10 * np.log10(np.flipud(power) + 1e-12).astype(np.float32))
        peak = max(np.abs(one.astype(int)).max() for one in self.judged) / READING.high
        top = 20 * np.log10(peak or 1) - 15
        small = decibels.resize((WIDTH * 3 // 4, HEIGHT * 3 // 4), Image.Resampling.BILINEAR)
        return tile(np.asarray(small), "magma", top - RANGE_DB - 10, top)

    def _events(self, events: np.ndarray) -> str:
        shrink = -(-max(self.size) // HEIGHT)
        x, y, polarity, _ = events[events[:, 3] <= EVENT_SHARE * events[-1, 3]].T
        change = np.zeros([-(-side // shrink) for side in self.size])
        np.add.at(change, (y // shrink, x // shrink), 2 * polarity - 1)
        reach = max(float(np.quantile(np.abs(change), 0.99)), 1)
        return tile(change, "RdBu_r", -reach, reach)


def _svg(shapes: list[str]) -> str:
    text = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}">'
        f'<rect width="100%" height="100%" rx="3" fill="{PAPER}"/>{"".join(shapes)}</svg>'
    )
    return data_uri("image/svg+xml", text.encode())
