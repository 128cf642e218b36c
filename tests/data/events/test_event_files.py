"""Event files, packed here from the formats' definitions, and structured arrays."""

import os
import struct
import sys

import faery
import numpy as np
import pytest

from snnhw.data.events import as_events, decoders, read_events, recording
from snnhw.spec.errors import InputError

HEIGHT, WIDTH = 20, 30
EVENTS = [(3, 4, 1, 0), (29, 0, 0, 0), (0, 19, 1, 63), (6, 7, 0, 4100), (6, 7, 1, 300_000)]
START = 0x25 << 6  # EVT 2.0 then begins with the byte of a percent sign, like a header's line.


def bin_file(events):
    return b"".join(bytes([x, y]) + (p << 23 | t + START).to_bytes(3) for x, y, p, t in events)


def dat_file(events, header=b"% Version 2\n% Height 20\n% Width 30\n\x0c\x08", bits=(14, 28)):
    # The clock wraps during the recording.
    records = (((t - 99) % 2**32, x | y << bits[0] | p << bits[1]) for x, y, p, t in events)
    return header + b"".join(struct.pack("<II", *record) for record in records)


def evt2_file(events, header=b"% evt 2.0\n% geometry 30x20\n"):
    return header + b"".join(
        struct.pack("<II", 8 << 28 | t + START >> 6, p << 28 | t % 64 << 22 | x << 11 | y)
        for x, y, p, t in events
    )


def evt3_file(events, header=b"% format EVT3;height=20;width=30\n% end\n"):
    return header + b"".join(
        struct.pack("<4H", 8 << 12 | t >> 12, 6 << 12 | t % 4096, y, 2 << 12 | p << 11 | x)
        for x, y, p, t in events
    )


def structured(events, dtype="x:i8 y:i8 t:i8 p:i8"):
    fields = [tuple(field.split(":")) for field in dtype.split()]
    array = np.zeros(len(events), fields)
    for name, _ in fields:
        array[name] = [event["xypt".index(name[0].lower())] for event in events]
    return array


def read(folder, name, content):
    (folder / name).write_bytes(content)
    return read_events(folder / name)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("events")
    array = structured(EVENTS, "t:u8 x:u2 y:u2 p:?")
    array["t"] += 1_600_000_000_000_000  # AEDAT 4 counts from 1970.
    np.save(folder / "a.npy", array)
    stream = faery.events_stream_from_array(array.astype(faery.EVENTS_DTYPE), (WIDTH, HEIGHT))
    stream.to_file(folder / "a.aedat4", zero_t0=False)
    return {
        **{path.name: path.read_bytes() for path in folder.iterdir()},
        "a.BIN": bin_file(EVENTS),
        "a.dat": dat_file(EVENTS),
        "ncars.dat": dat_file(EVENTS, b"% Version 2\n\x00\x08"),
        "old.dat": dat_file(EVENTS, b"% Version 1\n\x00\x08", bits=(9, 17)),
        "evt2.raw": evt2_file(EVENTS),
        "evt3.raw": evt3_file(EVENTS),
        "sizeless.raw": evt3_file(EVENTS, b"% Date 2020-09-25 07:48:29\n% evt 3.0\n"),
    }


def test_every_format_gives_the_same_events(files, tmp_path):
    for name, content in files.items():
        events, size = read(tmp_path, name, content)
        assert events.dtype == np.int32
        assert list(map(tuple, events)) == EVENTS, name
        stated = name in ("a.aedat4", "a.dat", "evt2.raw", "evt3.raw")
        assert size == ((HEIGHT, WIDTH) if stated else None), name


def test_empty_truncated_and_foreign_files_are_refused(files, tmp_path):
    noise = np.random.default_rng(0).bytes(4000)
    for name, content in files.items():
        cut = content[: len(content) // 2] if "aedat" in name else content[:-1]
        for broken, cause in ((b"", "empty"), (cut, "truncated"), (noise, "damaged")):
            with pytest.raises(InputError, match=f"{name}: it is {cause}|{name}: .*, {cause}"):
                read(tmp_path, name, broken)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.dat", dat_file([(30, 2, 1, 0)]), "x = 30, y = 2, outside the sensor of 30x20"),
        ("a.raw", evt2_file([(2, 20, 1, 0)]), "outside its sensor"),
        ("a.raw", evt3_file([]), "no events"),
        ("a.dat", dat_file([]), "no events"),
        ("a.dat", dat_file(EVENTS, b"% Version 2\n\x0e\x08"), "other than a camera's events"),
        ("a.dat", dat_file([*EVENTS, (0, 0, 0, 2**24)]), r"lasts 16\.78 s.*limit is 16\.77 s"),
        ("a.raw", evt2_file(EVENTS, b"% evt 2.1\n"), r"EVT 2\.1; convert"),
        ("a.raw", evt2_file(EVENTS, b"% format EVT21;height=20;width=30\n"), "convert"),
        ("a.raw", evt2_file(EVENTS, b"% Date 2020\n"), "doesn't name the encoding"),
        ("a.aedat", b"#!AER-DAT3.1\r\n", "AEDAT 3 file; convert"),
        ("a.txt", b"1 2 3 4", "not an event file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_messages_name_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content)


def test_too_many_events_are_refused(files, tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "MAX_EVENTS", len(EVENTS) - 1)
    for name, content in files.items():
        with pytest.raises(InputError, match="more than 4 events"):
            read(tmp_path, name, content)


def test_only_compressed_formats_need_faery(files, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "faery", None)
    assert len(read(tmp_path, "a.dat", files["a.dat"]).events) == len(EVENTS)
    with pytest.raises(InputError, match=r"pip install 'snnhw\[events\]'"):
        read(tmp_path, "a.raw", files["evt3.raw"])


class Crash:
    """Ends the process that unpickles it."""

    def __reduce__(self):
        return os._exit, (1,)


def test_a_crash_of_the_decoder_is_a_message_and_spoils_no_other_file(files, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(InputError, match="damaged: its decoder"):
        patch.setattr(decoders, "_decode", Crash())
        read(tmp_path, "a.aedat4", files["a.aedat4"])
    assert len(read_events(tmp_path / "a.aedat4").events) == len(EVENTS)


def test_unsorted_events_are_sorted_and_ties_keep_their_order(tmp_path):
    mixed = [EVENTS[index] for index in (3, 0, 4, 2, 1)]
    for name, content in (("a.bin", bin_file(mixed)), ("a.dat", dat_file(mixed))):
        assert list(map(tuple, read(tmp_path, name, content).events)) == EVENTS


def test_an_overflow_record_delays_later_events(tmp_path):
    content = bin_file([(1, 2, 1, 0), (0, 240, 0, 0), (3, 4, 0, 5)])
    assert read(tmp_path, "a.bin", content).events.tolist() == [[1, 2, 1, 0], [3, 4, 0, 8197]]


@pytest.mark.parametrize(
    "dtype",
    ["x:i2 y:i2 p:? t:i8", "T:>u4 P:u1 Y:u1 X:i1", "timestamp:f4 x:f4 y:f8 polarity:f2"],
)
def test_fields_may_have_any_order_and_type(dtype):
    assert list(map(tuple, as_events(structured(EVENTS[::-1], dtype))[2:])) == EVENTS[2:]


def test_signed_polarity_and_plain_columns():
    signed = [(x, y, 2 * p - 1, t - 500) for x, y, p, t in EVENTS]
    for array in (structured(signed), np.array(signed)):
        assert list(map(tuple, as_events(array))) == EVENTS


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (structured(EVENTS, "x:i8 p:i8 t:i8"), "one field for the y.*fields x, p, t"),
        (np.array(EVENTS)[:, [0, 1, 3, 2]], "columns .* are x, y, polarity and time"),
        (np.array([[0, 0, p, 0] for p in (-1, 0, 1)]), "polarity must be"),
        (np.array(EVENTS) / [1, 1, 1, 1e6], "seem to be in seconds"),
        (np.array(EVENTS) / [2, 1, 1, 1], "whole pixels"),
        (np.array([[0, 0, 0, np.nan]]), "time must be a number"),
        (np.array([[0, -1, 0, 0]]), "y = -1, outside the largest sensor"),
        (np.zeros((5, 3)), r"shape \(5, 3\)"),
    ],
)
def test_bad_arrays_are_refused(array, message):
    with pytest.raises(InputError, match=message):
        as_events(array)
