"""Small networks for sound, and clips for them."""

import numpy as np

from snnhw.spec.network import Network
from snnhw.spec.schema import from_table

LOUDEST = 2**15 - 1


def audio_network(rate=8000, classes=3, **encoder):
    plasticity = {"rule": "count-reward", "a_plus": 0.1, "margin": 0.2, "count_unit": 2}
    layer = {"neurons": 5, "leak": 0, "threshold": {"rule": "off"}, "plasticity": plasticity}
    table = {"input": {"rate": rate, "classes": classes}, "encoder": {"rule": "audio"} | encoder}
    return from_table([Network], table | {"layers": [layer]})


def clips(waves):
    """Rounded and clipped to 16 bits, in an array of objects."""
    whole = (np.round(wave).clip(-LOUDEST - 1, LOUDEST).astype(np.int16) for wave in waves)
    return np.fromiter(whole, object)


def tone(hertz, rate, samples, amplitude):
    return amplitude * np.sin(2 * np.pi * hertz / rate * np.arange(samples))


def square_wave(hertz, rate, samples):
    return np.where(tone(hertz, rate, samples, 1) < 0, -LOUDEST - 1, LOUDEST)


def bursts(random, samples):
    """Noise whose volume jumps a few times, by up to 90 dB."""
    volumes = 2 ** random.uniform(0, 15, 6)
    return random.normal(size=samples) * volumes[np.sort(random.randint(6, size=samples))]
