"""A clip's spectrogram in floating point, with exact coefficients and a true logarithm."""

import numpy as np

from snnhw.ir.arrays import Integers, Reals
from snnhw.ir.encoders.audio import OCTAVE_STEPS, AudioEncoder
from snnhw.ir.inputs import READING
from snnhw.model.encoders.audio import AudioCoder
from snnhw.model.jit import compiled

# Added to every sample, so that silence doesn't decay into subnormal numbers, which are slow.
OFFSET = 1e-20


class FloatAudioCoder(AudioCoder):
    def __init__(self, encoder: AudioEncoder) -> None:
        super().__init__(encoder)
        self.damping = np.array([band.damping for band in encoder.bands])
        self.stiffness = np.array([band.stiffness for band in encoder.bands])

    def magnitudes(self, clip: Integers) -> Reals:
        """For each frame and band, the mean magnitude. A short last frame counts as padded."""
        clip, frame = np.ascontiguousarray(clip, np.int16), self.encoder.frame
        return _energies(clip, self.damping, self.stiffness, frame) / frame

    def spectrogram(self, clip: Integers) -> Reals:
        """The log band energies in dB of full scale: a row for each frame, a column for each band.

        A frame has `encoder.frame` samples, and `encoder.bands` gives each band's `centre` in Hz.
        """
        return 20 * np.log10((self.magnitudes(clip) + 1) / -READING.low)

    def log_energies(self, clip: Integers) -> Reals:
        scale = self.encoder.silence / 2**self.encoder.lowest_octave
        return OCTAVE_STEPS * np.log2((self.magnitudes(clip) + 1) * scale)


@compiled
def _energies(clip: Integers, damping: Reals, stiffness: Reals, frame: int) -> Reals:
    bands = len(damping)
    energies = np.zeros((-(-len(clip) // frame), bands))
    states, integrals, before = np.zeros(bands), np.zeros(bands), 0.0
    for number in range(len(energies)):
        energy = energies[number]
        for sample in clip[number * frame : (number + 1) * frame]:
            mean, before = (sample + before) / 2 + OFFSET, float(sample)
            for band in range(bands):
                state = states[band]
                integral = integrals[band] - state
                state += damping[band] * (mean - state) + stiffness[band] * integral
                states[band], integrals[band] = state, integral
                energy[band] += abs(state)
    return energies
