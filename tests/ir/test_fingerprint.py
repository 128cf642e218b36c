import copy
from dataclasses import field, make_dataclass

import pytest

import snnhw
from snnhw.fpga.netlist import Wired
from snnhw.ir.fingerprint import fingerprint
from snnhw.ir.graph import lower
from snnhw.spec.network import Network
from snnhw.spec.schema import from_table, to_table
from tests.support import ROOT, core_for, fresh_model, layered_network, small_network, stdp_layer

BOUNDS = {"weight_min": -0.5, "weight_max": 2.0}
PINNED = {
    "edge": "b38178915c79",
    "conv": "bb0e92c07031",
    "paper": "5b6953596629",
    "rank-order": "a3c171cc1e06",
    "unsupervised": "34c465b5b317",
}
NETWORK = small_network(**BOUNDS)
UNLABELLED = layered_network(
    stdp_layer({"start_low": 0.1, "dropout": 0.5}, refractory=1, homeostasis={}, **BOUNDS), spread=5
)


def numeric_keys(table, path=()):
    for key, value in table.items() if isinstance(table, dict) else enumerate(table):
        if isinstance(value, dict | list):
            yield from numeric_keys(value, (*path, key))
        elif type(value) in (int, float):
            yield *path, key


def with_other_value(network, path):
    table = section = copy.deepcopy(to_table(network))
    for key in path[:-1]:
        section = section[key]
    value = section[path[-1]]
    section[path[-1]] = value + 1 if isinstance(value, int) else value * 0.8 or 0.5
    return from_table([Network], table)


def gateware(network, usual):
    """With the same values in its registers, as far as their shapes allow."""
    state, usual = fresh_model(network).state, fresh_model(usual).state
    shapes = {name: register.shape for name, register in lower(network).registers.items()}
    state |= {
        name: register for name, register in usual.items() if register.shape == shapes.get(name)
    }
    return Wired(core_for(network, 2, state=state)).rtlil()


@pytest.mark.parametrize("network", [NETWORK, UNLABELLED], ids=["reward", "stdp"])
def test_a_key_changes_the_fingerprint_exactly_if_it_changes_the_gateware(network):
    usual, wrong, accepted = gateware(network, network), [], []
    for path in numeric_keys(to_table(network)):
        if path[-1] == "winners" and lower(network).supervised:
            continue  # It can only be 1.
        other = with_other_value(network, path)
        if same := fingerprint(lower(other)) == fingerprint(lower(network)):
            accepted.append(path[-1])
        if same != (gateware(other, network) == usual):
            wrong.append(path)
    assert not wrong
    assert "seed" in accepted


@pytest.mark.parametrize(
    "change", [{"encoder": {"kernel": [[1]]}}, {"plasticity": {"rule": "off"}}]
)
def test_the_kernel_and_the_rule_count(change):
    assert fingerprint(lower(small_network(**change))) != fingerprint(lower(small_network()))


def test_how_a_number_is_spelled_does_not():
    assert fingerprint(lower(small_network(leak=0))) == fingerprint(lower(small_network(leak=0.0)))


def test_neither_the_order_of_fields_nor_a_new_one_at_its_default_counts():
    old = make_dataclass("Node", ["size", "steps"])(3, 4)
    new = make_dataclass("Node", ["steps", "size", ("bias", int, field(default=0))])
    assert fingerprint(new(4, 3)) == fingerprint(old) != fingerprint(new(4, 3, 1))


@pytest.mark.parametrize(("preset", "expected"), PINNED.items())
def test_boards_that_were_flashed_stay_usable(preset, expected):
    """If this fails, a field of the graph was renamed, or a new one has no default."""
    model = snnhw.load_model(ROOT / "tests/stored/0.2.0" / f"{preset}.npz")
    assert f"{fingerprint(model.graph):012x}" == expected
