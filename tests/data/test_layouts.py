"""The same images, laid out as different tools leave them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import snnhw
from snnhw import Dataset, Split
from snnhw.data.sources import load_pictures
from snnhw.flows.inputs import data_for_model, network_and_data, untrained
from tests.data.pictures import contents, write_class_folders
from tests.support import idx_bytes

IMAGES = np.random.RandomState(0).randint(0, 256, (30, 6, 6), np.uint8)
LABELS = np.arange(30, dtype=np.uint8) % 3
PARTS = {"train": slice(21), "test": slice(21, 30)}


def at(name):
    (path := Path("data", name)).parent.mkdir(parents=True, exist_ok=True)
    return path


def listing(name, header, cell, part=slice(30), label=str):
    rows = [f"{cell(n)},{label(LABELS[n])}" for n in range(30)[part]]
    at(name).write_text("\n".join([header, *rows]))


def pictures(name, part=slice(30)):
    for n in range(30)[part]:
        Image.fromarray(IMAGES[n]).save(at(name(n)))


def table(name, part=slice(30)):
    np.savetxt(at(name), np.c_[LABELS, IMAGES.reshape(30, -1)][part], "%d", ",")


def idx(prefix, images=IMAGES, labels=lambda part: idx_bytes(LABELS[part]), ending="idx1-ubyte"):
    for split, part in PARTS.items():
        at(f"{prefix}{split}-images-idx3-ubyte").write_bytes(idx_bytes(images[part]))
        at(f"{prefix}{split}-labels-{ending}").write_bytes(labels(part))


def batches():
    pictures(lambda n: f"batch{n % 2}/{n}.png")
    listing("labels.csv", "file,label", lambda n: f"batch{n % 2}\\{n}.png")


def bare_names():
    pictures(lambda n: f"outer/images/{n}.png")
    listing("outer/notes/truth.csv", "", lambda n: f"{n}.png")


def kaggle():
    pictures(lambda n: f"train/{n}.png")
    pictures(lambda n: f"test/{n}.png")
    listing("trainLabels.csv", "id,species", str)
    listing("sampleSubmission.csv", "id,label", str, label=lambda _: 0)


def listed_splits():
    pictures(lambda n: f"{n}.png")
    listing(
        "all.csv", "path,set,class", lambda n: f"/home/a/{n}.png,{'train' if n < 21 else 'test'}"
    )


def repeated_folders():
    pictures(lambda n: f"{n % 3}/{n}.png")
    listing("list.csv", "file,label", lambda n: f"{n % 3}/{n}.png", slice(9), lambda n: n + 7)
    at("log.csv").write_text("epoch,loss\n1,0.5\n")


def wide_labels():
    def labels(part):
        columns = np.c_[LABELS[part], np.full((len(LABELS[part]), 7), 300)].astype(">i4")
        return b"\0\0\x0c\x02" + np.array(columns.shape, ">u4").tobytes() + columns.tobytes()

    idx("qmnist-", labels=labels, ending="idx2-int")


def four_files():
    for split, part in PARTS.items():
        np.savez(at(f"k-{split}-imgs.npz"), IMAGES[part])
        np.savez(at(f"k-{split}-labels.npz"), LABELS[part])


def arrays_in_splits():
    for split, part in PARTS.items():
        np.save(at(f"a/{split}/X.npy"), IMAGES[part])
        np.save(at(f"a/{split}/y.npy"), LABELS[part])


def archive_for_each_split():
    for split, part in PARTS.items():
        np.savez(at(f"{split}.npz"), images=IMAGES[part], labels=LABELS[part])


def array_for_each_class():
    for label in range(3):
        np.save(at(f"{label}.npy"), IMAGES[label::3].reshape(-1, 36))


def wrapped_archive():
    np.savez(at("a/b/all.npz"), x=IMAGES, y=LABELS)
    np.savez(at("a/b/model.npz"), header=[1], weights=[2])


def wrapped_tables():
    for split, part in PARTS.items():
        table(f"a/b/{split}.csv.gz", part)


def wrapped_idx():
    idx("MNIST/raw/")


def emnist():
    idx("emnist-digits-", IMAGES.swapaxes(1, 2))


UNDIVIDED = [batches, bare_names, kaggle, repeated_folders, array_for_each_class, wrapped_archive]
DIVIDED = [listed_splits, wide_labels, four_files, arrays_in_splits, archive_for_each_split]


@pytest.mark.parametrize("write", [*UNDIVIDED, *DIVIDED, wrapped_tables, wrapped_idx, emnist])
def test_every_layout_gives_the_same_data(write):
    write()
    splits = [Split(IMAGES[part], LABELS[part]) for part in PARTS.values()]
    expected = Dataset(Split(IMAGES, LABELS)) if write in UNDIVIDED else Dataset(*splits)
    data = snnhw.load_data("data")
    for found, right in ((data.train, expected.train), (data.test, expected.test)):
        assert contents(found, data.classes) == contents(right, expected.classes)


@pytest.mark.parametrize(
    ("write", "message", "choice"),
    [
        (lambda: table("t.csv"), "other data in t.csv; give --data data.t.csv", "t.csv"),
        (wrapped_idx, "other data in MNIST", "MNIST"),
        (
            lambda: listing("t.csv", "file,author", lambda n: f"{n}.png"),
            "its folders and t.csv give the pictures different classes",
            "t.csv",
        ),
    ],
)
def test_two_readings_are_named_and_either_can_be_chosen(write, message, choice):
    write_class_folders("data", IMAGES, ["cat", "dog"] * 15)
    write()
    with pytest.raises(snnhw.InputError, match=message):
        snnhw.load_data("data")
    assert snnhw.load_data(f"data/{choice}").classes == ("0", "1", "2")


def test_one_idx_file_chooses_among_the_sets_in_its_folder():
    emnist()
    idx("emnist-letters-", 255 - IMAGES)
    data = snnhw.load_data("data/emnist-digits-train-images-idx3-ubyte")
    np.testing.assert_array_equal(data.test.images, IMAGES[21:])


def test_a_folder_that_is_named_like_a_keyword(monkeypatch):
    monkeypatch.delattr("snnhw.data.sources._download_mnist")
    write_class_folders("MNIST", IMAGES, LABELS)
    with pytest.raises(snnhw.InputError, match=r"\./MNIST for the folder, or --data mnist for"):
        snnhw.load_data("MNIST")
    assert len(snnhw.load_data("./MNIST").test) == 6


def test_single_images_in_arrays_are_not_taken_for_classes():
    for n in range(3):
        np.save(at(f"{n}.npy"), np.full((16, 16), n))
    with pytest.raises(snnhw.InputError, match="may be one image or a class"):
        load_pictures("data")


def test_a_model_that_learned_emnist_transposed_is_scored_that_way():
    emnist()
    model = untrained(*network_and_data(snnhw.Network(), "data"))
    stored = model.preparation.to_table()
    del stored["upright"]
    older = replace(model, preparation=model.preparation.from_table(stored))
    np.testing.assert_array_equal(data_for_model(model, "data").test.images, IMAGES[21:])
    np.testing.assert_array_equal(data_for_model(older, "data").test.images, IMAGES[21:].mT)


@pytest.mark.parametrize(("mean", "deviation"), [(127.5, 127.5), (33.3, 78.6)])
def test_a_model_keeps_the_scale_of_signed_pixels(mean, deviation):
    signed = (IMAGES - mean) / deviation
    data = load_pictures(Dataset(Split(signed[:21], LABELS[:21]), Split(signed[21:], LABELS[21:])))
    np.testing.assert_array_equal(data.test.images, IMAGES[21:])
    model = snnhw.load_model(untrained(*network_and_data(snnhw.Network(), data)).save("m.npz"))
    bright = IMAGES[:2].clip(140, 200)
    for given in ((bright - mean) / deviation, bright):
        np.testing.assert_array_equal(snnhw.prepare_images(model, given), bright)


def test_each_picture_keeps_its_name():
    write_class_folders("data", IMAGES, LABELS)
    network, data = network_and_data(snnhw.Network(), "data")
    again = data_for_model(untrained(network, data), load_pictures("data"))
    for split in (data.train, data.test[1:], again.test):
        for image, name in zip(split.images, split.names, strict=True):
            np.testing.assert_array_equal(image, Image.open(Path("data", name)))
