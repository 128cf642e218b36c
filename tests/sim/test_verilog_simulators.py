"""Verilator, the synthesised netlist, and what each simulator's waveform holds."""

import re
import subprocess
from pathlib import Path

import pytest

import snnhw
from snnhw.fpga import netlist
from snnhw.hdl.spikes.sorter import Sorter
from snnhw.sim.backend import RtlBackend
from snnhw.sim.installed import find_verilator
from snnhw.spec.description import PRESETS
from tests.support import ROOT, fresh_model, lockstep, noisy_images, plant, small_network, thorough

NETWORK = small_network()


def learn(sim, images, **options):
    return lockstep(fresh_model(NETWORK), *noisy_images(NETWORK, images), sim=sim, **options)


@pytest.mark.parametrize(
    ("sim", "spram"), [("verilator", True), ("netlist", True), thorough("netlist", False)]
)
def test_learning_equals_the_golden_model(sim, spram):
    result = learn(sim, 24, spram=spram, stall=0.2)
    assert result.mismatch is None
    assert result.weights_changed > 100


def test_the_netlist_has_an_spram_that_starts_undefined(monkeypatch):
    """The golden model starts from zeros, so only undefined values can tell the two apart."""
    netlists = []

    def keep(design):
        netlists.append(netlist.to_ice40_netlist(design))
        return netlists[-1]

    monkeypatch.setattr("snnhw.sim.netlist.to_ice40_netlist", keep)
    monkeypatch.setattr(RtlBackend, "load", lambda *_: None)
    with pytest.raises(snnhw.CheckError, match="is undefined"):
        learn("netlist", 2, spram=True)
    assert "SB_SPRAM256KA" in netlists[0]
    assert "always" not in netlists[0]


def test_an_ecp5_has_no_netlist_simulation():
    with pytest.raises(snnhw.InputError, match=r"only an iCE40's netlist .* ulx3s-25f has an ECP5"):
        snnhw.verify("edge", sim="netlist", board="ulx3s-25f")


def signals_of(waveform):
    """By the names that GTKWave gives them."""
    scopes = []
    for line in waveform.read_text().partition("$enddefinitions")[0].splitlines():
        match line.split():
            case ["$scope", _, name, _]:
                scopes.append(name)
            case ["$upscope", _]:
                scopes.pop()
            case ["$var", _, width, _, name, *_]:
                yield ".".join([*scopes, name]) + (f"[{int(width) - 1}:0]" if width != "1" else "")


@pytest.mark.parametrize("sim", ["cxxrtl", "icarus", thorough("verilator"), thorough("netlist")])
def test_a_fault_is_found_and_the_layout_fits_its_waveform(monkeypatch, sim):
    plant(monkeypatch, Sorter, "elaborate", "buckets.node.source", "buckets.node.source & ~1")
    result = learn(sim, 3, waveform=Path("mismatch.vcd"))
    assert result.mismatch.rtl == result.mismatch.golden - 1
    shown = re.findall(r"^\w\S+", (ROOT / "sim/mismatch.gtkw").read_text(), re.MULTILINE)
    assert len(shown) > 20
    assert set(shown) <= set(signals_of(result.waveform))
    assert result.waveform.read_text().count("\n#") > 100


def lint(*sources):
    return subprocess.run(
        [find_verilator()[0], "--lint-only", *sources], capture_output=True, text=True
    )


def test_all_of_rtl_out_passes_lint():
    sources = sorted(ROOT.glob("rtl_out/**/*.v"))
    assert {source.parent.name for source in sources} >= set(PRESETS)
    for source in sources:
        done = lint(source)
        assert done.returncode == 0, done.stderr


def test_the_lint_waivers_end_with_the_file():
    user = "module user(input [3:0] a, output [2:0] b); assign b = a; endmodule\n"
    Path("user.v").write_text((ROOT / "rtl_out/edge/snnhw_core.v").read_text() + user)
    assert "WIDTHTRUNC" in lint("--top-module", "user", "user.v").stderr
