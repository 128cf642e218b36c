import io
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import snnhw
from snnhw import Dataset, Split
from snnhw.data.sources import load_pictures
from tests.data.pictures import contents

IMAGES = np.random.RandomState(0).randint(0, 256, (30, 6, 6), np.uint8)
LABELS = np.arange(30) % 3


def dataset(images=IMAGES, labels=LABELS):
    return load_pictures(Dataset(Split(images[:21], labels[:21]), Split(images[21:], labels[21:])))


FORMS = {
    "float64": IMAGES / 255,
    "float32": IMAGES / np.float32(255),
    "float16": (IMAGES / 255).astype(np.float16),
    "rounded": (IMAGES / 255).round(3),
    "whole floats": IMAGES.astype(float),
    "lists": IMAGES.tolist(),
    "rows": IMAGES.reshape(30, 36),
    "one channel": IMAGES[..., None],
    "channels first": IMAGES[:, None].repeat(3, axis=1),
    "float RGB": IMAGES[..., None].repeat(3, axis=3) / 255,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_bytes(form):
    images = dataset(FORMS[form]).train.images
    assert images.dtype == np.uint8
    np.testing.assert_array_equal(images, IMAGES[:21])


@pytest.mark.parametrize("kind", [bool, np.uint8, int, float])
def test_zeros_and_ones_are_black_and_white_in_any_type(kind):
    images = dataset((IMAGES > 99).astype(kind)).train.images
    np.testing.assert_array_equal(images, (IMAGES[:21] > 99) * 255)


def test_colours_become_the_grey_of_a_picture_file():
    colours = np.random.RandomState(0).randint(0, 256, (30, 5, 6, 3), np.uint8)
    grey = Image.fromarray(colours[0]).convert("L")
    np.testing.assert_array_equal(dataset(colours).train.images[0], grey)


@pytest.mark.parametrize(
    ("images", "message"),
    [
        (IMAGES.astype(int) - 1, "run from -1 to 254"),
        (IMAGES / 255 * 16.5, "to 16.5 with fractions"),
        (IMAGES / 250, "to 1.02 with fractions"),
        (IMAGES.astype(int) * 2, "run from 0 to 510"),
        (np.where(IMAGES == 7, np.nan, IMAGES), "NaN"),
        ([*IMAGES[:21], *IMAGES[21:] / 255], "one split's pixels end at 1"),
        ([*IMAGES[:21], *(IMAGES[21:] > 9) * 1.0], "one split's pixels end at 1"),
        (IMAGES.reshape(30, 36)[:, 1:], "35 pixels make no square"),
        ([IMAGES[0, 1:], *IMAGES[1:]], "differ in size"),
        (np.zeros((30, 784, 1)), "may be lines or flattened squares"),
        (IMAGES.astype(str), "must be numbers"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_ambiguous_is_refused(images, message):
    with pytest.raises(snnhw.InputError, match=message):
        dataset(images)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (np.array([-1, 7, 1000])[LABELS], ("-1", "7", "1000")),
        (LABELS[:, None] * 5.0, ("0", "5", "10")),
        (np.eye(3)[LABELS], ("0", "1", "2")),
        (np.array([3, "4", 10.0, "3.0", 4.0, " 10"] * 5, object), ("3", "4", "10")),
        (["1", "1,000", "2,0"] * 10, ("1", "1,000", "2")),
        (["img2", "Img10", "zebra"] * 10, ("img2", "Img10", "zebra")),
        (["a\x1b[2J", "b\nc", "e\u0301"] * 10, ("a?[2J", "b c", "é")),
        ([b"A", b"a", b"b"] * 10, ("A", "a", "b")),
        (["cat", "dog", "emu"] * 7 + ["Cat", "DOG", "emu"] * 3, ("cat", "dog", "emu")),
    ],
)
def test_labels_become_names_in_their_natural_order(labels, classes):
    data = dataset(labels=labels)
    assert data.classes == classes
    assert [*data.train.labels, *data.test.labels] == LABELS.tolist()


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["cat"] * 30, "every label is cat"),
        (["cat", "Cat", "dog"] * 10, "Cat and cat look like one"),
        (["cat", "cat.", "dog"] * 10, "cat and cat. look like one"),
        (["cat", "dog"] * 14 + ["cats"] * 2, "class cats, which is not among those of training"),
        ([1.0, np.nan, 2.0] * 10, "has no label"),
        (["a", None, "b"] * 10, "has no label"),
        (np.ones((30, 3)), "one for each sample, or one-hot"),
        ([[0], [1, 2]] * 15, "some samples have more"),
        (LABELS[:29], "9 samples but 8 labels"),
    ],
)
def test_bad_labels_get_one_message(labels, message):
    with pytest.raises(snnhw.InputError, match=message):
        dataset(labels=labels)


def test_replacing_a_split_keeps_the_names_and_the_preparation():
    data = load_pictures(Dataset(Split(IMAGES, np.array(["a", "b", "c"])[LABELS])))
    fewer = replace(data, train=data.train[data.train.labels > 0])
    assert (fewer.classes, fewer.preparation) == (data.classes, data.preparation)
    assert set(fewer.train.labels) == {1, 2}
    assert fewer.summary() == (
        "16 training and 6 test images (held out of each class), 6x6; 3 classes: a, b, c; "
        "no training images of a"
    )


def test_a_made_split_is_stratified_mixed_and_the_same_in_any_order(sample):
    data = Dataset(sample.test)
    by_class = Dataset(sample.test[np.argsort(sample.test.labels)])
    assert np.bincount(data.test.labels).tolist() == [20] * 10
    assert len(set(by_class.test.labels[:20])) > 6
    np.testing.assert_array_equal(data.test.images, by_class.test.images)
    np.testing.assert_array_equal(data.train.images, by_class.train.images)
    whole = contents(data.train, data.classes) + contents(data.test, data.classes)
    assert sorted(whole) == contents(sample.test, sample.classes)


def test_limits():
    pixel = np.zeros((1, 1, 1), np.uint8)
    for shape, classes, message in (
        ((300, 2, 2), 300, "300 classes or more; the limit is 256"),
        ((2_000_001, 1, 1), 2, "the limit is 2,000,000"),
        ((140_000, 128, 128), 2, "past the limit of 2 GiB"),
    ):
        with pytest.raises(snnhw.InputError, match=message):
            load_pictures(
                Dataset(Split(np.broadcast_to(pixel, shape), np.arange(shape[0]) % classes))
            )
    assert dataset(np.zeros((30, 150, 300))).shape == (64, 128, 3)


def test_an_npz_as_keras_has_it():
    x, y = IMAGES[..., None] / 255, np.array(["a", "b", "c"])[LABELS]
    np.savez_compressed("all.npz", X_train=x[:21], y_train=y[:21], X_test=x[21:], y_test=y[21:])
    data = load_pictures("all.npz")
    assert data.classes == ("a", "b", "c")
    np.testing.assert_array_equal(data.test.images, IMAGES[21:])
    np.savez("train.npz", x_train=x, y_train=y)
    assert np.bincount(load_pictures("train.npz").test.labels).tolist() == [2, 2, 2]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"arr_0": IMAGES, "arr_1": LABELS}, "has the keys arr_0, arr_1, not x_train and y_train"),
        ({"x": IMAGES, "x_train": IMAGES, "y": LABELS}, "has both x and x_train"),
        ({"x_train": IMAGES}, "holds one array, and not samples with labels"),
        ({"x_train": IMAGES, "y_train": LABELS, "x_test": IMAGES}, "has x_test but no y_test"),
        ({"x_train": IMAGES, "y_train": LABELS[1:]}, "x_train and y_train: there are 30 samples"),
        ({"x_train": IMAGES, "y_train": LABELS.astype(object)}, "y_train holds Python objects"),
    ],
)
def test_a_bad_npz_gets_one_message(arrays, message):
    np.savez("bad.npz", **arrays)
    with pytest.raises(snnhw.InputError, match=f"bad.npz: .*{message}"):
        load_pictures("bad.npz")


def test_a_cut_npz_and_a_vast_one(monkeypatch):
    np.savez(whole := io.BytesIO(), x_train=IMAGES, y_train=LABELS)
    Path("cut.npz").write_bytes(whole.getvalue()[:-30])
    with pytest.raises(snnhw.InputError, match="truncated, damaged or no"):
        load_pictures("cut.npz")
    Path("vast.npz").write_bytes(whole.getvalue())
    monkeypatch.setattr("snnhw.data.limits.MAX_SOURCE_BYTES", 1000)
    monkeypatch.delattr(zipfile.ZipFile, "open")  # Nothing is read first.
    with pytest.raises(snnhw.InputError, match=r"x_train\.npy has 1,208 bytes"):
        load_pictures("vast.npz")
