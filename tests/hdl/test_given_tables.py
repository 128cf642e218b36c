"""STDP tables that a description gives, with signs that the exponentials never have."""

import numpy as np
import pytest

import snnhw
from snnhw.ir.graph import lower
from snnhw.ir.state import tables
from tests.support import (
    fresh_model,
    layered_network,
    lockstep,
    noisy_images,
    small_network,
    stdp_layer,
)

HAT = [-1, 0.25, 1, 0, -0.5]
UNLABELLED = layered_network(stdp_layer({"table": HAT, "silent": 0.125}))
LABELLED = small_network(plasticity={"table": [-1, 0.5, 1]})


@pytest.mark.parametrize(
    ("network", "entries"), [(UNLABELLED, [*HAT, -0.125]), (LABELLED, [-1, 0.5, 1, 0, 0])]
)
def test_the_table_is_the_register_and_the_chip_learns_by_it(network, entries):
    decayed = tables(lower(network), 1)["layer0.table"]
    np.testing.assert_allclose(decayed, [0.94 * np.array(entries)])
    assert lockstep(fresh_model(network), *noisy_images(network, 14)).mismatch is None


def test_a_table_must_fill_its_window():
    with pytest.raises(snnhw.InputError, match=r"table must have .* which is 5, not 3"):
        layered_network(stdp_layer({"table": [0, 1, 0]}))
