"""The encoders that feed layers with dynamics. Nothing is rounded here, so both models use them."""

from dataclasses import dataclass

import numpy as np

from snnhw.ir.arrays import Integers, Samples, State
from snnhw.ir.encoders.stepped import (
    DITHER_PER_PIXEL,
    DITHER_PER_STEP,
    FrameEncoder,
    PixelEncoder,
    SpikeEncoder,
)
from snnhw.ir.inputs import from_planes
from snnhw.model.encoders.encoder import Encoder
from snnhw.model.jit import compiled
from snnhw.model.step_trains import StepTrains


@dataclass(frozen=True)
class SpikeCoder(Encoder):
    node: SpikeEncoder

    def code(self, samples: Samples, state: State) -> StepTrains:
        source, steps = self.node.source, np.concatenate(list(samples))
        inputs, values, per_step = _nonzero(steps.astype(np.int16, copy=False))
        sources = from_planes(source.grid)[inputs]
        carried = values if self.node.output.graded else None
        return StepTrains.of(sources, carried, per_step, np.fromiter(map(len, samples), int))


@dataclass(frozen=True)
class FrameCoder(Encoder):
    node: FrameEncoder

    def code(self, samples: Samples, state: State) -> StepTrains:
        camera = self.node.source
        x, y, polarity, time = camera.values(samples).T
        step, lengths = time // self.node.microseconds, camera.lengths(samples)
        steps = step[lengths.cumsum() - 1] + 1
        seen = (x < camera.width) & (y < camera.height)
        in_batch = (step + (steps.cumsum() - steps).repeat(lengths))[seen]
        sources = ((y * camera.width + x) * 2 + polarity)[seen]
        return StepTrains.of(sources, None, np.bincount(in_batch, minlength=steps.sum()), steps)


@dataclass(frozen=True)
class PixelCoder(Encoder):
    node: PixelEncoder

    def code(self, samples: Samples, state: State) -> StepTrains:
        node, pixels = self.node, samples.reshape(len(samples), -1).astype(np.int16)
        sources, values, lit = _nonzero(pixels)
        if node.held:
            per_step = np.zeros((len(samples), node.steps), int)
            per_step[:, 0] = lit
        else:
            sent, per_step = _replay(values, lit, node.steps, node.rate)
            sources, values = sources[sent], values[sent]
        steps = np.full(len(samples), node.steps)
        return StepTrains.of(sources, None if node.rate else values, per_step.ravel(), steps)


@compiled
def _nonzero(rows: Integers) -> tuple[Integers, Integers, Integers]:
    """The columns and values of all entries that are not zero, and how many each row has."""
    columns, values = np.empty(rows.size + 1, np.uint16), np.empty(rows.size + 1, np.int16)
    per_row, listed = np.empty(len(rows), np.int64), np.uint64(0)
    for number, row in enumerate(rows):
        before = listed
        for column, value in enumerate(row):
            # Write first and count after: a branch here would be mispredicted.
            columns[listed], values[listed] = column, value
            listed += np.uint64(value != 0)
        per_row[number] = listed - before
    return columns[:listed], values[:listed], per_row


@compiled
def _replay(values: Integers, lit: Integers, steps: int, rate: bool) -> tuple[Integers, Integers]:
    """Go through each image's lit pixels in every step. Gives those sent, and how many per step."""
    sent, per_step = (
        np.empty(len(values) * steps + 1, np.int32),
        np.empty((len(lit), steps), np.int64),
    )
    first = listed = 0
    for image, count in enumerate(lit):
        for step in range(steps):
            before = listed
            for pixel in range(count):
                dither = (step * DITHER_PER_STEP + pixel * DITHER_PER_PIXEL) % 256 * rate
                sent[listed] = first + pixel
                listed += values[first + pixel] > dither
            per_step[image, step] = listed - before
        first += count
    return sent[:listed], per_step
