import gzip
import struct
from pathlib import Path

import numpy as np
import pytest

import snnhw
from tests.support import idx_bytes, noisy_images, small_network, write_idx_folder

TRAIN, TEST = noisy_images(small_network(), 30), noisy_images(small_network(), 10, seed=1)
IMAGES = "train-images-idx3-ubyte"


@pytest.fixture
def folder():
    return write_idx_folder(Path("data"), TRAIN, TEST)


@pytest.mark.parametrize(
    ("rename", "pack"),
    [
        (str, bytes),
        (lambda name: name + ".gz", gzip.compress),
        (lambda name: name + ".gz", bytes),
        (str, gzip.compress),
        (str.upper, bytes),
        (lambda name: name.replace("-idx", ".idx"), bytes),
        (lambda name: "fashion-" + name.replace("t10k", "test"), bytes),
    ],
)
def test_files_as_mirrors_and_browsers_leave_them(folder, rename, pack):
    for path in list(folder.iterdir()):
        content = path.read_bytes()
        path.unlink()
        path.with_name(rename(path.name)).write_bytes(pack(content))
    (folder / f"._{IMAGES}").write_text("a Mac's resource fork")
    data = snnhw.load_data(folder)
    assert data.shape == (5, 6, 3)
    np.testing.assert_array_equal(data.train.images, TRAIN[0])
    np.testing.assert_array_equal(data.test.labels, TEST[1])


WHOLE = idx_bytes(TRAIN[0])
PACKED = gzip.compress(WHOLE)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (WHOLE[:-1], "is truncated: it has 899 of its 900 bytes"),
        (WHOLE[:9], "ends inside its header"),
        (b"", "ends inside its header"),
        (WHOLE + b"\0", "more than the 900 bytes"),
        (PACKED[:-20], "truncated or damaged"),
        (PACKED[:-8] + bytes(4) + PACKED[-4:], "truncated or damaged: CRC"),
        (idx_bytes(TRAIN[1]), "not a 3-dimensional IDX file"),
        (b"<html>404 Not Found</html>", "not a 3-dimensional IDX file"),
        (idx_bytes(TRAIN[0][:29]), "29 samples but 30 labels"),
        (idx_bytes(TRAIN[0].reshape(30, 6, 5)), "training images are 6x5 but test images are 5x6"),
        (WHOLE[:4] + struct.pack(">3I", 2**31, 28, 28), "the limit is 2 GiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_message(folder, content, message):
    (folder / IMAGES).write_bytes(content)
    with pytest.raises(snnhw.InputError, match=message):
        snnhw.load_data(folder)


def test_a_missing_file_is_named(folder):
    (folder / "t10k-labels-idx1-ubyte").unlink()
    with pytest.raises(snnhw.InputError, match="has no t10k-labels-idx1-ubyte"):
        snnhw.load_data(folder)


def test_two_data_sets_in_one_folder_are_not_guessed_between(folder):
    (folder / f"{IMAGES}.gz").write_bytes(PACKED)
    assert len(snnhw.load_data(folder).train) == 30
    (folder / f"fashion-{IMAGES}").write_bytes(WHOLE)
    with pytest.raises(snnhw.InputError, match="several data sets"):
        snnhw.load_data(folder)
