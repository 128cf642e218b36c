"""Starting from a flash that is asleep, and slow to wake."""

import numpy as np
import pytest

import snnhw
from snnhw.ir.boot import boot_image, model_stamp
from snnhw.ir.framing import frame
from snnhw.ir.graph import lower
from snnhw.ir.protocol import Command, ModelSource, request
from snnhw.sim.bridge import SimulatedBridge
from tests.boards import NETWORK, assert_learns_like_golden, backend_on, hello, icebreaker, taught
from tests.support import fresh_model, noisy_images, small_network


def image_of(model):
    return lambda _: boot_image(model.graph, model.state)


def without_a_frame(image):
    frames = image.split(b"~~")
    return b"~~".join(frames[:3] + frames[4:])


def test_the_model_is_there_with_no_host_and_nothing_is_sent():
    board, model = icebreaker(), taught(NETWORK)
    assert (board.receive(), board.leds) == (b"", 0b01)
    assert hello(board)["stamp"] == model_stamp(lower(NETWORK), model.state)
    np.testing.assert_equal(backend_on(SimulatedBridge(board)).read_state(), model.state)


def test_the_flash_waits_while_the_chip_is_busy():
    long_write = request(Command.WRITE, bytes(256), number=0, row=0, index=0)
    messages = [long_write.message(-1), *[request(Command.PROBE).message(0)] * 5]
    stamp = model_stamp(lower(NETWORK), taught(NETWORK).state)
    board = icebreaker(
        lambda image: b"".join(frame(message, stamp) for message in messages) + image
    )
    assert hello(board)["holding"] == ModelSource.BUILT_IN


@pytest.mark.parametrize(
    "flash",
    [
        pytest.param(lambda _: b"", id="erased"),
        pytest.param(lambda _: bytes(4096), id="zeros"),
        pytest.param(lambda stored: stored[:-1], id="cut off"),
        pytest.param(
            lambda stored: stored[:300] + bytes([stored[300] ^ 4]) + stored[301:], id="one bit"
        ),
        pytest.param(without_a_frame, id="a frame missing"),
        pytest.param(image_of(taught(NETWORK, seed=1)), id="another training run"),
        pytest.param(image_of(fresh_model(small_network(leak=0.5))), id="another network"),
    ],
)
def test_bad_flash_is_noticed_and_a_host_can_still_load_a_model(flash):
    board, model = icebreaker(flash), fresh_model(NETWORK)
    assert (board.receive(), hello(board)["holding"]) == (b"", ModelSource.NOTHING)
    backend, data = backend_on(SimulatedBridge(board)), noisy_images(NETWORK, 10)
    with pytest.raises(snnhw.CheckError, match="holds no model: its flash has none"):
        backend.classify(data[0])
    backend.load(model.state)
    assert_learns_like_golden(backend, model, *data)
