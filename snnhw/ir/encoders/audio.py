"""Sound: a spectrogram in logarithmic steps, stretched to a fixed size and coded in levels."""

from collections.abc import Iterable
from dataclasses import dataclass

from snnhw.ir.encoders.encoder import Encoder
from snnhw.ir.encoders.filter_bank import GUARD_BITS, Band, mel_bands
from snnhw.ir.encoders.levels import LevelEncoder, change_tap
from snnhw.ir.inputs import AudioInput
from snnhw.ir.memory_map import Register
from snnhw.ir.train import Train
from snnhw.spec.encoders.audio import Audio

ENERGY_FRACTION_BITS = 3  # A magnitude keeps this many of the filter's guard bits.
DROPPED_BITS = GUARD_BITS - ENERGY_FRACTION_BITS
OCTAVE_STEPS = 8  # A log energy rises by this much when the amplitude doubles.
STEP_DB = 6.0206 / OCTAVE_STEPS
LOG_BITS = 8  # Of a log energy. Those of 16-bit samples span less than 20 octaves.
# The trimming level is at least a quarter of the way from the quietest frame to the peak, so that
# a noisy background is trimmed too.
BACKGROUND_SHIFT = 2
MANTISSA_BITS = 5
# The nearest step to the middle of each mantissa's range. Whole numbers keep it exact.
MANTISSA_STEPS = tuple(
    (middle ** (2 * OCTAVE_STEPS)).bit_length() // 2 - OCTAVE_STEPS * (MANTISSA_BITS + 1)
    for middle in range((2 << MANTISSA_BITS) + 1, 4 << MANTISSA_BITS, 2)
)


@dataclass(frozen=True)
class AudioEncoder(Encoder):
    """A row of the level coder has each band less the clip's peak, and then the loudest band.

    The bands show the sound's shape at any volume, and the last channel shows the volume.
    """

    name = "audio"
    useful_lanes = 4

    bands: tuple[Band, ...]
    frame: int  # In samples.
    stored_frames: int
    trim: int  # This and the next two are in the steps of a log energy.
    pause: int
    depth: int  # From the peak to the floor.
    coder: LevelEncoder

    @property
    def silence(self) -> int:
        """The energy that each frame starts with: that of a magnitude of 1. It hides rounding."""
        return self.frame << ENERGY_FRACTION_BITS

    @property
    def lowest_octave(self) -> int:
        """The log energy of 2 to the power of this is 0."""
        return self.silence.bit_length() - 1

    @property
    def output(self) -> Train:
        return self.coder.output

    def registers(self) -> Iterable[Register]:
        return self.coder.registers()


def lower(keys: Audio, clip: AudioInput) -> AudioEncoder:
    high = min(keys.high_hz or clip.rate, clip.rate * 9 // 20)
    channels = keys.bands + 1
    backs = [min(lag, keys.rows // 2) * channels for lag in keys.lags]
    backs += [min(lag, keys.bands - 1) for lag in keys.band_lags]
    return AudioEncoder(
        bands=mel_bands(keys.bands, min(keys.low_hz, high // 2), high, keys.bandwidth, clip.rate),
        frame=round(keys.frame_ms * clip.rate / 1000),
        stored_frames=keys.stored_frames,
        trim=round(keys.trim_db / STEP_DB),
        pause=round(keys.pause_db / STEP_DB),
        depth=round(keys.range_db / STEP_DB),
        coder=LevelEncoder(
            rows=keys.rows,
            channels=channels,
            bits=LOG_BITS + 1,
            taps=tuple(change_tap(back, keys.levels) for back in dict.fromkeys(backs)),
            bins=min(keys.bins, keys.rows),
        ),
    )
