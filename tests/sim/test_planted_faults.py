"""`verify` must fail when the gateware is wrong, and say where."""

import json
from pathlib import Path

import pytest

import snnhw
from snnhw.cli.main import main
from snnhw.hdl.encode.image.jitter import Jitter
from snnhw.hdl.layer import Layer
from snnhw.hdl.learn.reward import Reward
from snnhw.hdl.neuron.inhibition import WinnerTakesAll
from snnhw.hdl.neuron.lanes import Lanes
from snnhw.hdl.readout.readout import Readout
from snnhw.hdl.synapse.synapses import Synapses
from tests.support import (
    fresh_model,
    lockstep,
    noisy_images,
    plant,
    small_network,
    write_idx_folder,
)

NETWORK = small_network()
NO_LEAK = Lanes, "elaborate", "op[scale].leak", "0"

FAULTS = {
    "the next input spike": (Jitter, "elaborate", "word[0] - word[1]", "word[1] - word[0]"),
    "the potential": NO_LEAK,
    "the result's label": (Readout, "elaborate", "eq(ranking.winning_label)", "eq(0)"),
    "the result's neuron": (WinnerTakesAll, "elaborate", "~self.found |", "1 |"),
    "weight": (Reward, "elaborate", "eq(-change)", "eq(change)"),
    "read back": (Synapses, "_arbitrate", "self.edited.p.weight", "abs(self.edited.p.weight)"),
}


@pytest.mark.parametrize("quantity", FAULTS)
def test_each_kind_of_difference_is_found_and_named(monkeypatch, quantity):
    plant(monkeypatch, *FAULTS[quantity])
    result = lockstep(fresh_model(NETWORK), *noisy_images(NETWORK, 24))
    assert result.mismatches == 1
    assert quantity in result.mismatch.quantity
    assert result.mismatch.golden != result.mismatch.rtl


@pytest.mark.parametrize("condition", ["synapses.idle & adapted", "self.finished.ready"])
def test_a_core_that_hangs_or_repeats_its_result_for_ever_is_a_mismatch(monkeypatch, condition):
    plant(monkeypatch, Layer, "elaborate", f"m.If({condition})", "m.If(0)")
    result = lockstep(fresh_model(NETWORK), *noisy_images(NETWORK, 3))
    assert result.mismatch.image == 0


@pytest.mark.parametrize("sim", ["cxxrtl", "amaranth", "icarus"])
def test_every_simulator_passes_the_right_core_and_fails_a_wrong_one(monkeypatch, capsys, sim):
    write_idx_folder(Path("data"), noisy_images(NETWORK, 20), noisy_images(NETWORK, 5))
    Path("net.toml").write_text(snnhw.describe(NETWORK))
    command = f"verify net.toml --data data --sim {sim} --learn --images 20 --stall 0.2".split()
    assert main([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["weights_changed"] > 0
    assert not Path("mismatch.vcd").exists()

    plant(monkeypatch, *NO_LEAK)
    assert main(command) == 1
    said = "image 1, step 1, neuron 0: the potential is 32 in the golden model and 39 in the RTL"
    assert said in capsys.readouterr().out
    waveform = Path("mismatch.vcd").read_text()
    assert " threshold " in waveform
    assert waveform.count("\n#") > 100
