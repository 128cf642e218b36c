"""The level coder's gateware against the golden model: alone, and in a core that learns."""

import numpy as np
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from snnhw.fpga.netlist import Wired
from snnhw.hdl.encode.levels import LevelCoder
from snnhw.model.encoders import levels
from snnhw.sim.bench import Job
from snnhw.sim.pysim import AmaranthBench
from tests.readings import (
    feature_network,
    fitted_model,
    level_cases,
    noisy_readings,
    signal_network,
)
from tests.support import lockstep


@settings(max_examples=25, phases=[Phase.generate])
@given(level_cases(), st.sampled_from([0, 0.6]), st.integers(1, 40))
def test_any_taps_recover_from_a_sample_of_the_wrong_length(case, stall, length):
    encoder, state, samples = case
    first, second, third = samples.reshape(3, -1)
    sent = [first, np.resize(first, length), second, third[:1], third]
    rows = np.array([(x, n == len(part) - 1) for part in sent for n, x in enumerate(part)])
    with AmaranthBench(Wired(LevelCoder(encoder, state))) as bench:
        job = Job({"i": rows}, {"o": 10**6}, patience=200, stall=stall)
        source, spike, ends_step = bench.run(job).payloads["o"].T
    sample, train = ends_step.cumsum() - ends_step, encoder.output
    assert ends_step.sum() == len(sent)
    counts = np.zeros((len(sent), train.sources), int)
    np.add.at(counts, (sample[spike == 1], source[spike == 1]), 1)
    np.testing.assert_equal(counts[::2], levels.LevelCoder(encoder).histograms(samples, state))
    assert counts.max() <= train.counted and counts.sum(axis=1).max() <= train.spike_limit


@st.composite
def networks(draw):
    if draw(st.integers(0, 3)) == 3:
        return feature_network(
            draw(st.integers(1, 4)),
            levels=draw(st.integers(3, 9)),
            spread=draw(st.integers(1, 6)),
        )
    return signal_network(
        draw(st.integers(2, 9)),
        draw(st.integers(1, 3)),
        lags=draw(st.lists(st.sampled_from([0, 1, 100]), min_size=1, max_size=2)),
        levels=draw(st.integers(3, 6)),
        pair_lags=draw(st.lists(st.sampled_from([1, 100]), max_size=1)),
        partners=draw(st.integers(0, 1)),
        pair_levels=3,
        bins=draw(st.sampled_from([1, 2, 3, 256])),
    )


def check(network, count, **options):
    data = noisy_readings(network, count)
    result = lockstep(fitted_model(network, data[0]), *data, **options)
    assert result.mismatch is None and result.weights_changed


@settings(max_examples=6, phases=[Phase.generate])
@given(networks(), st.sampled_from([0, 0.5]))
def test_random_descriptions_learn_as_the_golden_model_does(network, stall):
    check(network, 8, stall=stall)


def test_features_learn_in_the_estimated_cycles():
    check(feature_network(), 20)


def test_a_layer_that_is_slower_than_the_coder_holds_it_up():
    """A window has more spikes than the queue between the two holds."""
    network = signal_network(80, 3, lags=[0, 1, 2], levels=3, pair_lags=[4], pair_levels=3, bins=3)
    check(network, 200, lanes=1, sim="cxxrtl")
