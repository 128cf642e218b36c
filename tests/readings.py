"""Small networks, level codes and data for the tests of signals and tables."""

import numpy as np
from hypothesis import strategies as st

from snnhw.ir.encoders.levels import EDGES, Difference, LevelEncoder, Tap
from snnhw.ir.graph import lower
from snnhw.model.encoders.levels import LevelCoder
from snnhw.model.file import Model
from snnhw.spec.network import Network
from snnhw.spec.schema import from_table
from tests.support import fresh_model


def _network(size, encoder, neurons=5, count_unit=2):
    """Learns fast and from most samples."""
    rule = {"rule": "count-reward", "a_plus": 0.3, "margin": 0.4, "count_unit": count_unit}
    layer = {"neurons": neurons, "leak": 0, "threshold": {"rule": "off"}, "plasticity": rule}
    table = {"input": size | {"classes": 3}, "encoder": encoder, "layers": [layer]}
    return from_table([Network], table)


def signal_network(samples=8, channels=2, hop=None, **keys):
    size = {"samples": samples, "channels": channels} | ({"hop": hop} if hop else {})
    return _network(size, {"rule": "signal"} | keys)


def feature_network(features=3, **keys):
    return _network({"features": features}, {"rule": "features"} | keys, count_unit=1)


def noisy_readings(network, count, seed=0):
    """Each class has its own mean. The noise is so loud that many readings are at a limit."""
    random, shape = np.random.RandomState(seed), lower(network).input.shape
    labels = random.randint(3, size=count).astype(np.uint8)
    noise = random.normal(0, 20_000, (count, *shape))
    return (noise.T + 12_000 * (labels - 1.0)).T.clip(-32768, 32767).astype(np.int16), labels


def fitted_model(network, samples):
    return Model(
        network, fresh_model(network).state | LevelCoder(lower(network).encoder).fit(samples)
    )


@st.composite
def level_cases(draw):
    """Any encoder, any edges, and three samples. Values often are extreme, or equal an edge."""
    rows, channels = draw(st.integers(1, 9)), draw(st.integers(1, 3))
    places = st.integers(0, 15)
    difference = st.builds(Difference, places, st.none() | places, st.integers(3, 6))
    value = st.builds(Difference, st.just(0), st.none(), st.integers(3, 6))
    differences = st.lists(difference | value, min_size=1, max_size=2).map(tuple)
    taps = st.lists(st.builds(Tap, differences, st.sampled_from([1, 1, 3])), min_size=1, max_size=3)
    bits, bins = draw(st.sampled_from([16, 3, 8])), draw(st.integers(1, rows))
    encoder = LevelEncoder(rows, channels, bits, tuple(draw(taps)), bins)
    random = np.random.RandomState(draw(st.integers(0, 99)))

    def numbers(bits, shape):
        limit = 2 ** (bits - 1)
        return random.choice([-limit, limit - 1, 0, *random.randint(-limit, limit, 3)], shape)

    edges = numbers(encoder.edge_bits, (1, channels * encoder.edges))
    return encoder, {EDGES: edges}, numbers(bits, (3, rows, channels))
