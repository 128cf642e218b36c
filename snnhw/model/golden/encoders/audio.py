"""A clip's spectrogram in integers."""

import numpy as np

from snnhw.ir.arrays import Integers
from snnhw.ir.encoders.audio import (
    DROPPED_BITS,
    MANTISSA_BITS,
    MANTISSA_STEPS,
    OCTAVE_STEPS,
    AudioEncoder,
)
from snnhw.ir.encoders.filter_bank import DAMPING_TERMS, GUARD_BITS, TERMS
from snnhw.model.encoders.audio import AudioCoder
from snnhw.model.jit import compiled_with

compiled = compiled_with("../ir/encoders/audio.py", "../ir/encoders/filter_bank.py")


class GoldenAudioCoder(AudioCoder):
    def __init__(self, encoder: AudioEncoder) -> None:
        super().__init__(encoder)
        # The bands lie side by side, so that vector instructions can filter several at once.
        signs, exponents = np.array([band.terms for band in encoder.bands], np.int32).T.copy()
        self.shifts, self.factors = np.maximum(-exponents, 0), signs << np.maximum(exponents, 0)

    def energies(self, clip: Integers) -> Integers:
        """For each frame and band, the summed magnitudes."""
        return _energies(clip, self.shifts, self.factors, self.encoder.frame)

    def log_energies(self, clip: Integers) -> Integers:
        encoder = self.encoder
        return _logarithms(self.energies(clip) + encoder.silence, encoder.lowest_octave)


@compiled
def _energies(clip: Integers, shifts: Integers, factors: Integers, frame: int) -> Integers:
    bands = shifts.shape[1]
    energies = np.zeros((-(-len(clip) // frame), bands), np.int64)
    states, integrals = np.zeros(bands, np.int32), np.zeros(bands, np.int32)
    before = 0
    for number in range(len(energies)):
        energy = energies[number]
        for sample in clip[number * frame : (number + 1) * frame]:
            mean, before = np.int32((sample + before) << (GUARD_BITS - 1)), sample
            for band in range(bands):
                state = states[band]
                drive, integral = np.int32(mean - state), np.int32(integrals[band] - state)
                for term in range(TERMS):
                    operand = drive if term < DAMPING_TERMS else integral
                    # The mask tells the compiler that 32 bits are enough.
                    shifted = np.int32(operand >> (shifts[term, band] & 31))
                    state = np.int32(state + shifted * factors[term, band])
                states[band], integrals[band] = state, integral
                energy[band] += (~state if state < 0 else state) >> DROPPED_BITS
    return energies


@compiled
def _logarithms(energies: Integers, lowest_octave: int) -> Integers:
    logarithms = np.empty(energies.shape, np.int32)
    for place, energy in np.ndenumerate(energies):
        octave = lowest_octave
        while energy >> (octave + 1):
            octave += 1
        mantissa = (energy << MANTISSA_BITS >> octave) - (1 << MANTISSA_BITS)
        logarithms[place] = OCTAVE_STEPS * (octave - lowest_octave) + MANTISSA_STEPS[mantissa]
    return logarithms
