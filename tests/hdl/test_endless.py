"""A core on an endless signal gives the answers of the windows that are cut from it."""

import numpy as np
import pytest

import snnhw
from snnhw.fpga.netlist import Wired
from snnhw.hdl.port.endless import EndlessCore, Windows
from snnhw.ir.inputs import SignalInput
from snnhw.sim.bench import Job
from snnhw.sim.pysim import AmaranthBench
from tests.readings import fitted_model, signal_network
from tests.support import core_for, fresh_model, small_network


def recording(samples, channels, hop, windows):
    """Rows of (value, learn, label), and the same cut into windows."""
    shape, random = (samples + (windows - 1) * hop, channels), np.random.RandomState(0)
    fields = (
        random.randint(-32768, 32768, shape),
        random.rand(*shape) < 0.8,
        random.randint(3, size=shape),
    )
    rows = np.stack(fields, axis=-1)
    cut = [rows[k * hop :][:samples].reshape(-1, 3) for k in range(windows)]
    return rows.reshape(-1, 3), np.array(cut)


@pytest.mark.parametrize("stall", [0, 0.5])
@pytest.mark.parametrize(
    "size", [(2, 1, 1), (8, 2, 1), (8, 2, 7), (5, 3, 2), (7, 1, 3), (4, 2, 4), (3, 2, 8)]
)
def test_windows_of_any_length_and_hop(size, stall):
    rows, cut = recording(*size, windows=9)
    samples, channels, hop = size
    with AmaranthBench(Wired(Windows(SignalInput(samples, channels), hop))) as bench:
        played = bench.run(Job({"i": rows}, {"o": 10**6}, 50, stall)).payloads["o"]
    played = played.reshape(*cut.shape[:2], 4)
    np.testing.assert_equal(played[..., 0], cut[..., 0])
    assert not played[:, :-1, 1].any() and played[:, -1, 1].all()
    np.testing.assert_equal(played[:, -1, 2:], cut[:, -1, 1:])


@pytest.mark.parametrize("hop", [2, 6])
def test_it_learns_and_answers_as_the_golden_model_does_on_cut_windows(hop):
    network = signal_network(4, 2, levels=3, pair_lags=[1], partners=0, pair_levels=3)
    rows, cut = recording(4, 2, hop, windows=14)
    windows = cut[..., 0].reshape(-1, 4, 2).astype(np.int16)
    model, wanted = fitted_model(network, windows), []
    with snnhw.open_backend("golden", model) as golden:
        for window, (_, learn, label) in zip(windows[:, None], cut[:, -1], strict=True):
            done = golden.learn(window, np.array([label])) if learn else golden.classify(window)
            wanted.append([field.item() for field in vars(done).values()])
    core = core_for(network, 2, state=model.state)
    with AmaranthBench(Wired(EndlessCore(core, hop))) as bench:
        results = bench.run(Job({"reading": rows}, {"result": len(cut)}, 2000, stall=0.3))
    assert results.payloads["result"].tolist() == wanted
    assert {row[4] for row in wanted} == {0, 1, 2}  # Every outcome of learning.


def test_the_export_has_the_stream_and_describes_it():
    done = snnhw.export(fresh_model(signal_network(8, hop=3)), "rtl", stream=True)
    verilog, sheet = done.verilog.read_text(), done.registers.read_text()
    assert "reading_value" in verilog and "sample_value" not in verilog
    assert "| `reading` | in | `value`: 16 signed, `learn`: 1, `label`: 8 |" in sheet
    assert "after 8 samples, and then one after every 3" in sheet and "| `sample` |" not in sheet


def test_only_a_signal_can_be_a_stream():
    with pytest.raises(snnhw.InputError, match="stream is for signals"):
        snnhw.export(fresh_model(small_network()), "rtl", stream=True)
