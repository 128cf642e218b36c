"""The gateware for sound, against the golden model."""

import numpy as np
import pytest
from amaranth.sim import Simulator

from snnhw.hdl.encode.audio.encoder import ClipEncoder
from snnhw.ir.graph import lower
from snnhw.ir.inputs import AudioInput
from snnhw.ir.mapping import Datapath
from snnhw.model.golden.encoders.audio import GoldenAudioCoder
from tests.sounds import LOUDEST, audio_network, bursts, clips, square_wave
from tests.support import fresh_model, lockstep, thorough


def random_network(seed):
    random = np.random.RandomState(seed)

    def pick(*values):
        return values[random.randint(len(values))]

    return audio_network(
        rate=(1000, 11_025, 48_000)[seed % 3],
        bands=random.randint(4, 9),
        low_hz=pick(40, 100, 3000),
        bandwidth=random.uniform(0.25, 2),
        frame_ms=random.uniform(2, 6),
        stored_frames=pick(4, 8, 32),
        trim_db=random.uniform(1, 96),
        pause_db=pick(1, 6, 96),
        range_db=random.uniform(1, 96),
        rows=pick(2, 8, 16),
        lags=pick([0], [0, 2], [1, 16]),
        band_lags=pick([], [1], [2, 16]),
        levels=random.randint(3, 9),
        bins=random.randint(1, 6),
    )


def fitted_model(network, samples):
    model = fresh_model(network)
    model.state.update(GoldenAudioCoder(model.graph.encoder).fit(samples))
    return model


def awkward_clips(graph, random):
    encoder, rate = graph.encoder, graph.input.rate
    full = encoder.frame * encoder.stored_frames
    lengths = [1, 2, encoder.frame, encoder.frame + 1, full, full + 1, 2 * full, 2 * full + 1]
    lengths += [graph.input.limit, *random.randint(1, 3 * full, 20)]
    waves = [bursts(random, length) for length in lengths]
    waves += [np.zeros(1), np.zeros(full), np.full(full, -LOUDEST - 1), np.full(1, LOUDEST)]
    waves += [square_wave(band.centre, rate, rate // 10) for band in encoder.bands]
    return clips(waves)[random.permutation(len(waves))]


@pytest.mark.parametrize(("seed", "stall"), [(0, 0.5), (1, 0), thorough(2, 0)])
def test_a_random_description_learns_in_lockstep(seed, stall):
    network, random = random_network(seed), np.random.RandomState(seed)
    samples = awkward_clips(lower(network), random)
    labels = random.randint(3, size=len(samples)).astype(np.uint8)
    result = lockstep(fitted_model(network, samples), samples, labels, sim="cxxrtl", stall=stall)
    assert result.mismatch is None


def test_every_value_is_right_even_after_a_clip_past_the_limit(monkeypatch):
    """Lockstep sees only the levels of these values, and never sends too long a clip."""
    monkeypatch.setattr(AudioInput, "limit", 16)
    network = audio_network(1000, bands=4, frame_ms=2, stored_frames=4, rows=4, lags=[0])
    graph, random = lower(network), np.random.RandomState(0)
    samples = clips(bursts(random, length) for length in (45, 16, 1, 9, 5, 13))
    encoder, values = ClipEncoder(graph, Datapath(), fresh_model(network).state), []

    async def send(ctx):
        ctx.set(encoder.i.valid, 1)
        for clip in samples:
            for number, sample in enumerate(clip.tolist(), 1):
                ctx.set(encoder.i.payload, {"value": sample, "last": number == len(clip)})
                await ctx.tick().until(encoder.i.ready)
        ctx.set(encoder.i.valid, 0)

    async def watch(ctx):
        rows = encoder.stretcher.o
        ctx.set(encoder.o.ready, 1)
        async for *_, moves, value in ctx.tick().sample(rows.valid & rows.ready, rows.p.value):
            values.extend([value] * moves)

    simulator = Simulator(encoder)
    simulator.add_clock(1)
    simulator.add_testbench(send)
    simulator.add_testbench(watch)
    simulator.run_until(10_000)
    expected = GoldenAudioCoder(graph.encoder).rows(samples)
    np.testing.assert_array_equal(np.reshape(values, expected.shape)[1:], expected[1:])
