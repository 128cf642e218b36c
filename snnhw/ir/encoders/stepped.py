"""The encoders that feed layers with dynamics: each step's inputs, and then that it has ended."""

from dataclasses import dataclass

from snnhw.ir.encoders.encoder import Encoder
from snnhw.ir.inputs import EventInput, ImageInput, SpikeInput
from snnhw.ir.numbers import PIXEL_MAX
from snnhw.ir.train import Train
from snnhw.spec.convolution import Grid
from snnhw.spec.encoders import stepped as spec

# Under rate coding a pixel fires if it is above a dither, which goes round by these amounts modulo
# 256. Both are odd and close to a golden section, so spikes spread evenly over steps and pixels.
DITHER_PER_STEP, DITHER_PER_PIXEL = 159, 97


@dataclass(frozen=True)
class SpikeEncoder(Encoder):
    name = "spikes"

    source: SpikeInput
    pool: int

    @property
    def output(self) -> Train:
        source = self.source
        return Train.stepped(
            source.grid,
            spec.MAX_STEPS,
            pool=self.pool,
            low=source.low,
            high=source.high,
            fraction_bits=source.fraction_bits or 0,
        )


@dataclass(frozen=True)
class FrameEncoder(Encoder):
    """The channel is the polarity. A recording ends with the step of its last event."""

    name = "frames"

    source: EventInput
    pool: int
    microseconds: int

    @property
    def output(self) -> Train:
        source = self.source
        steps, events = source.fields["time"].high // self.microseconds + 1, source.limit
        grid = Grid(source.height, source.width, 2)
        return Train(grid.sources, steps, events, events, grid, pool=self.pool)


@dataclass(frozen=True)
class PixelEncoder(Encoder):
    """An image's pixels as a current, or as spikes at a rate."""

    name = "pixels"

    source: ImageInput
    pool: int
    steps: int
    rate: bool
    held: bool

    @property
    def output(self) -> Train:
        grid = Grid(self.source.height, self.source.width, 1)
        if self.rate:
            return Train.stepped(grid, self.steps, pool=self.pool)
        return Train.stepped(
            grid, self.steps, pool=self.pool, high=PIXEL_MAX, fraction_bits=8, held=self.held
        )


def lower_spikes(keys: spec.Spikes, source: SpikeInput) -> SpikeEncoder:
    return SpikeEncoder(source, keys.pool)


def lower_frames(keys: spec.Frames, source: EventInput) -> FrameEncoder:
    return FrameEncoder(source, keys.pool, keys.microseconds)


def lower_pixels(keys: spec.Rate | spec.Current, source: ImageInput) -> PixelEncoder:
    held = isinstance(keys, spec.Current) and keys.hold
    return PixelEncoder(source, keys.pool, keys.steps, isinstance(keys, spec.Rate), held)
