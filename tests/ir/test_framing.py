import random

import pytest

from snnhw.ir.framing import FrameReader, frame
from tests.boards import mangled


def test_the_crc_and_the_escapes_are_those_of_rfc_1662():
    assert frame(b"123456789") == b"~123456789\x26\x39\xf4\xcb~"  # CRC-32's check value.
    assert frame(b"a~b}c").startswith(b"~a}\x5eb}\x5dc")


@pytest.mark.parametrize("seed", range(5))
def test_fuzz_finds_every_intact_frame_and_invents_none(seed):
    rng = random.Random(seed)
    wire, intact, sent = b"", [], set()
    for number in range(400):
        message = number.to_bytes(2) + bytes(rng.choices(b"~}^]\n\0\xff ab", k=rng.randrange(40)))
        sent.add(message)
        if rng.random() < 0.5:
            wire += mangled(rng, frame(message))
        else:
            wire += frame(message)
            intact.append(message)

    reader, found, at = FrameReader(42), [], 0
    while at < len(wire):
        found += reader.feed(wire[at : (at := at + rng.randrange(1, 100))])
    assert found == FrameReader(42).feed(wire)
    assert set(found) - sent == {None}
    assert [frame for frame in found if frame in intact] == intact


def test_endless_noise_takes_no_memory_and_is_one_damaged_frame():
    reader = FrameReader(10)
    assert not any(reader.feed(bytes(1000)) for _ in range(100))
    assert len(reader.unfinished) < 40
    assert reader.feed(frame(b"~" * 10)) == [None, b"~" * 10]


def test_an_escape_before_the_flag_aborts_a_frame():
    assert FrameReader(10).feed(frame(b"abc")[:-1] + b"}~") == [None]
