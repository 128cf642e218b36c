"""Storing a model in the flash, while the power may fail at any moment."""

import numpy as np
import pytest

import snnhw
from snnhw.host.connection import Connection
from snnhw.host.flash import BLOCK_BYTES, SECOND_SLOT, Flash, store_image
from snnhw.ir.boot import BOOT_ADDRESS, model_stamp, stored_image
from snnhw.ir.protocol import ModelSource
from snnhw.sim.board import SimulatedBoard
from snnhw.sim.bridge import SimulatedBridge
from snnhw.sim.noise import Noise
from tests.boards import NETWORK, backend_on, hello, icebreaker, taught

SLOTS = BOOT_ADDRESS, SECOND_SLOT
CYCLES_BETWEEN_CUTS = 6000


class WatchedBridge(SimulatedBridge):
    """Keeps what the two slots hold after every few thousand cycles, if it has changed."""

    def __init__(self, board, **cables):
        super().__init__(board, **cables)
        self.cuts = {}

    def _run(self, seconds):
        cycles = round(seconds * self.clock_hz)
        self.cycle += cycles
        for _ in range(0, cycles, CYCLES_BETWEEN_CUTS):
            working = self.board.run(CYCLES_BETWEEN_CUTS)
            flash = self.board.flash
            self.cuts[tuple(flash[slot : slot + 4096] for slot in SLOTS)] = None
            if not working:
                break


def store(line, model):
    stamp = model_stamp(model.graph, taught(NETWORK).state)
    store_image(Connection(line, 10), stored_image(model.graph, model.state, stamp), stamp)


def boots_with(board, first_slot, second_slot):
    board.power_up(first_slot.ljust(SECOND_SLOT - BOOT_ADDRESS, b"\xff") + second_slot)
    assert not board.run(10**6)
    return backend_on(SimulatedBridge(board)).read_state()["layer0.weights"].tobytes()


def test_a_power_cut_leaves_the_old_model_or_the_new_one():
    """The three stores go to the second slot, to the first, and to the second over old contents."""
    board, models = icebreaker(), [taught(NETWORK, seed) for seed in range(4)]
    weights = [model.state["layer0.weights"].tobytes() for model in models]
    with SimulatedBoard(board.design) as after_cut:
        for number, model in enumerate(models[1:]):
            store(line := WatchedBridge(board), model)
            started = [weights.index(boots_with(after_cut, *cut)) for cut in line.cuts]
            assert len(started) > 15
            assert started == sorted(started)
            assert set(started) == {number, number + 1}
        assert hello(after_cut)["holding"] == ModelSource.STORED
        stored = backend_on(SimulatedBridge(after_cut)).read_state()
    np.testing.assert_equal(stored, models[-1].state)
    assert board.flash[:BOOT_ADDRESS] == b"\xff" * BOOT_ADDRESS


def test_a_damaged_first_slot_is_the_one_that_is_replaced_even_over_a_noisy_line():
    store(SimulatedBridge(board := icebreaker()), taught(NETWORK, 1))
    second_slot = board.flash[SECOND_SLOT:]
    board = icebreaker(lambda image: image[:-9].ljust(2**20, b"\0") + second_slot)
    cables = {"to_board": Noise(0.001, seed=1), "to_host": Noise(0.001, seed=2)}
    store(SimulatedBridge(board, **cables), model := taught(NETWORK, 2))
    assert cables["to_host"].hits
    assert (flash := board.flash)[SECOND_SLOT:] == second_slot
    weights = model.state["layer0.weights"].tobytes()
    assert boots_with(board, flash[BOOT_ADDRESS:SECOND_SLOT], second_slot) == weights


def test_the_flash_model_keeps_to_the_rules_of_erasing_and_of_pages():
    board = icebreaker()
    flash, page = Flash(Connection(SimulatedBridge(board), 10)), SECOND_SLOT + BLOCK_BYTES
    flash.program(page + 255, b"\x0f")
    with pytest.raises(snnhw.CheckError, match="did not take the page"):
        flash.program(page + 255, b"\xf3\x55")
    assert board.flash[page : page + 257] == b"\x55" + b"\xff" * 254 + b"\x03\xff"
    flash.write(page, b"\xf3", int)
    assert board.flash[page : page + 256] == b"\xf3" + b"\xff" * 255
