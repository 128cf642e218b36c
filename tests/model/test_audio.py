"""The encoder for sound in both models, against SciPy and against what a listener would say."""

import numpy as np
import pytest
from scipy import signal

from snnhw.ir.adaptation import adapted
from snnhw.ir.encoders.audio import ENERGY_FRACTION_BITS, STEP_DB
from snnhw.ir.encoders.filter_bank import GUARD_BITS, TERMS, mel_bands
from snnhw.ir.graph import lower
from snnhw.ir.schedule import schedule
from snnhw.model.floating.backend import FloatBackend
from snnhw.model.floating.encoders.audio import FloatAudioCoder
from snnhw.model.golden.backend import GoldenBackend
from snnhw.model.golden.encoders.audio import GoldenAudioCoder
from snnhw.spec.description import load_network
from snnhw.spec.network import Shape
from tests.sounds import LOUDEST, audio_network, bursts, clips, square_wave, tone

RATES = 8000, 22_050, 48_000


def encoder_for(rate=8000, **keys):
    return lower(audio_network(rate, **keys)).encoder


def scipy_magnitudes(filters, clip, frame):
    outputs = np.array([signal.lfilter(*both, clip.astype(float)) for both in filters])
    return np.abs(outputs).reshape(len(filters), -1, frame).mean(axis=2).T


def rounded_filter(band):
    damping, stiffness = band.rounded
    return [damping / 2, 0, -damping / 2], [1, damping + stiffness - 2, 1 - damping]


@pytest.mark.parametrize("rate", RATES)
def test_the_bands_are_scipys_peak_filters(rate):
    encoder = encoder_for(rate)
    (clip,) = clips([bursts(np.random.RandomState(0), 30 * encoder.frame)])
    centres = np.array([band.centre for band in encoder.bands])
    assert centres[[0, -1]] == pytest.approx([80, 0.45 * rate], abs=1)
    assert np.diff(2595 * np.log10(1 + centres / 700), 2) == pytest.approx(0, abs=1e-6)

    peaks = [signal.iirpeak(band.centre, band.centre / band.width, rate) for band in encoder.bands]
    expected = scipy_magnitudes(peaks, clip, encoder.frame)
    floating = FloatAudioCoder(encoder)
    assert floating.magnitudes(clip) == pytest.approx(expected, rel=1e-6)
    assert floating.spectrogram(clip) == pytest.approx(20 * np.log10((expected + 1) / 2**15))

    golden = GoldenAudioCoder(encoder)
    expected = scipy_magnitudes(list(map(rounded_filter, encoder.bands)), clip, encoder.frame)
    magnitudes = golden.energies(clip) / (encoder.frame << ENERGY_FRACTION_BITS)
    assert magnitudes == pytest.approx(expected, abs=0.5)
    errors_db = (golden.log_energies(clip) - floating.log_energies(clip)) * STEP_DB
    assert abs(errors_db.mean()) < 0.2 and errors_db.std() < 0.5


def test_the_terms_are_the_same_on_every_machine():
    """Stored models depend on them. These sum to about 0.05247 and 0.56977."""
    band = mel_bands(24, 1000, 3600, 1, 8000)[0]
    assert band.terms == ((1, -4), (-1, -7), (1, -1), (1, -4), (1, -7), (-1, -11))


@pytest.mark.parametrize("rate", [1000, 48_000])
@pytest.mark.parametrize(("count", "bandwidth"), [(4, 2), (24, 0.6), (64, 0.25)])
def test_no_input_takes_a_state_past_its_limit(rate, count, bandwidth):
    """The worst input has the signs of the impulse response, and so sums its magnitudes."""
    for band in mel_bands(count, 40, rate * 9 // 20, bandwidth, rate):
        numerator, denominator = rounded_filter(band)
        impulse = signal.unit_impulse(round(30 / band.damping))
        worst = []
        for response in (
            signal.lfilter(numerator, denominator, impulse),
            signal.lfilter([numerator[0]] * 2, denominator, impulse),
        ):
            worst.append(np.abs(response).sum() * 2 ** (15 + GUARD_BITS) + TERMS)
        assert (np.array(worst) < band.limits).all() and max(band.limits) < 2**31


@pytest.mark.parametrize("rate", RATES)
def test_a_full_scale_square_wave_is_loudest_in_its_own_band(rate):
    encoder = encoder_for(rate)
    for number, band in enumerate(encoder.bands):
        (clip,) = clips([square_wave(band.centre, rate, 10 * encoder.frame)])
        energies = GoldenAudioCoder(encoder).energies(clip)[5:].mean(axis=0)
        assert energies.argmax() == number
        # The fundamental has 4 / pi of the amplitude, and a sine's mean magnitude 2 / pi of that.
        expected = 8 / np.pi**2 * LOUDEST * (encoder.frame << ENERGY_FRACTION_BITS)
        assert energies.max() == pytest.approx(expected, rel=0.15)


def test_silence_around_a_sound_is_trimmed():
    coder = GoldenAudioCoder(encoder_for())
    sound = np.r_[signal.chirp(np.arange(3200) / 8000, 300, 0.4, 3000) * 9000, np.zeros(1600)]
    plain, padded = coder.rows(clips([sound, np.pad(sound, (4800, 8000))]))
    np.testing.assert_array_equal(plain, padded)
    loudest = plain[:, :-1].argmax(axis=1)
    assert (np.diff(loudest) >= 0).all() and loudest[0] < 6 and loudest[-1] > 19


def test_a_background_above_trim_db_is_trimmed_too():
    wave = np.random.RandomState(0).normal(size=16_000) * 300
    wave[9600:12_800] += tone(1000, 8000, 3200, 2000)
    (rows,) = GoldenAudioCoder(encoder_for()).rows(clips([wave]))
    assert (rows[:, -1] > rows[:, -1].max() - 6 / STEP_DB).sum() >= 28


def test_a_click_survives_in_a_clip_at_the_limit():
    graph = lower(audio_network())
    wave = tone(300, 8000, graph.input.limit, 3000)
    wave[60_000:60_040] += tone(3000, 8000, 40, 9000)
    (rows,) = GoldenAudioCoder(graph.encoder).rows(clips([wave]))
    assert np.flatnonzero(rows[:, 21] > -10).tolist() in ([23], [24])


def noise(volume):
    return lambda random, size: random.normal(size=size) * volume * random.uniform(0.8, 1.25)


def beeps(per_second):
    def make(random, size):
        gate = tone(per_second, 16_000, size, 1) >= 0
        return tone(random.uniform(900, 1100), 16_000, size, random.uniform(500, 9000)) * gate

    return make


@pytest.mark.parametrize("backend", [GoldenBackend, FloatBackend])
@pytest.mark.parametrize(
    "makers", [(noise(300), noise(1000)), (beeps(0), beeps(5))], ids=["volume", "rhythm"]
)
def test_the_preset_tells_sounds_apart_from_two_dozen_clips(backend, makers):
    random, labels = np.random.RandomState(0), np.arange(84, dtype=np.uint8) % 2
    samples = clips(makers[label](random, random.randint(8000, 16_000)) for label in labels)
    graph = lower(adapted(load_network("audio"), Shape(1, 16_000, 2), 24))
    learner = backend(graph)
    learner.load(learner.encoder.fit(samples[:24]))
    learn = learner.pre_encode(samples[:24])
    for phase in schedule(graph, labels[:24]):
        learner.load(phase.registers)
        learn(phase.order, phase.labels)
    assert np.mean(learner.classify(samples[24:]).label == labels[24:]) >= 0.95
