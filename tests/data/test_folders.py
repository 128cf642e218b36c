from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import snnhw
from snnhw.flows.run import PLOT, REPORT
from tests.data.pictures import contents, write_class_folders

IMAGES = np.random.RandomState(0).randint(0, 256, (30, 5, 6), np.uint8)
NAMES = ["car", "ship", "train"] * 10


def expected(part):
    return sorted(zip(NAMES[part], (image.tobytes() for image in IMAGES[part]), strict=True))


def litter(folder):
    for place in [folder, *(path for path in folder.rglob("*") if path.is_dir())]:
        for name in (".DS_Store", "Thumbs.db", "._1.png", "README.txt", "__MACOSX/a/1.png"):
            (place / name).parent.mkdir(parents=True, exist_ok=True)
            (place / name).write_text("no picture")
    (folder / "empty").mkdir()
    (folder / "labels.csv").write_text("file,label")


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("train", "test"),
        ("Training", "TESTING"),
        ("train", "val"),
        ("unpacked/train", "unpacked/Validation"),
        ("seg_train/seg_train", "seg_test/seg_test"),
    ],
)
def test_splits_by_any_of_their_names(train, test):
    write_class_folders(f"data/{train}", IMAGES[:28], NAMES[:28])
    write_class_folders(f"data/{test}", IMAGES[28:], NAMES[28:])
    litter(Path("data"))
    data = snnhw.load_data("data")
    assert contents(data.train, data.classes) == expected(slice(28))
    assert contents(data.test, data.classes) == expected(slice(28, 30))


@pytest.mark.parametrize("folder", ["data", "data/unpacked", "data/train"])
def test_undivided_pictures_are_split_as_the_same_arrays_are(folder):
    paths = write_class_folders(folder, IMAGES, NAMES)
    (nested := paths[0].parent / "monday").mkdir()
    Image.open(paths[0]).convert("RGBA").save(nested / "A.TIFF")
    paths[0].unlink()
    litter(Path("data"))
    data, arrays = snnhw.load_data("data"), snnhw.Dataset(snnhw.Split(IMAGES, NAMES))
    assert data.classes == ("car", "ship", "train")
    np.testing.assert_array_equal(data.test.images, arrays.test.images)
    assert contents(data.train, data.classes) == contents(arrays.train, arrays.classes)


def test_test_pictures_without_labels_are_passed_over():
    write_class_folders("data/train", IMAGES, NAMES)
    write_class_folders("data", IMAGES[:3], ["test"] * 3)
    assert len(snnhw.load_data("data").test) == 6


def test_the_results_of_a_run_are_no_class():
    write_class_folders(".", IMAGES, NAMES)
    Path("results").mkdir()
    Path("results", REPORT).touch()
    Image.fromarray(IMAGES[0]).save(Path("results", PLOT))
    assert snnhw.load_data(".").classes == ("car", "ship", "train")


def test_mixed_sizes_get_the_usual_one_within_the_limit():
    sizes = [(300, 400)] * 4 + [(9, 9), (700, 500)]
    write_class_folders(
        "data", [np.full(size, n, np.uint8) for n, size in enumerate(sizes)], "ababab"
    )
    assert "resized to 96x128" in snnhw.load_data("data").summary()


def test_the_names_of_pictures_do_not_decide_their_size():
    random = np.random.RandomState(0)
    pictures = [random.randint(0, 256, (n % 2 * 9 + 5, 7), np.uint8) for n in range(50)]
    found = []
    for folder, order in (("one", pictures), ("other", pictures[::-1])):
        for n, picture in enumerate(order):
            (path := Path(folder, "ab"[picture[0, 0] % 2])).mkdir(parents=True, exist_ok=True)
            Image.fromarray(picture).save(path / f"{n:02}.bmp")
        found.append(snnhw.load_data(folder).test.images)
    np.testing.assert_array_equal(*found)


@pytest.mark.parametrize(
    ("stray", "message"),
    [
        ("ship/bad.png", r"ship/bad\.png is not a picture"),
        ("ship/phone.HEIC", r"phone\.HEIC is not a picture"),
        ("Test/1.png", "Test may be a class or a split"),
        ("test/car/1.png", "test looks like a split, but car like a class"),
    ],
)
def test_what_would_be_misread_is_named(stray, message):
    write_class_folders("data", IMAGES, NAMES)
    Path("data", stray).parent.mkdir(parents=True, exist_ok=True)
    Path("data", stray).write_text("no picture")
    with pytest.raises(snnhw.InputError, match=message):
        snnhw.load_data("data")


def test_pictures_without_classes_are_refused():
    write_class_folders("data", IMAGES, ["train", "test"] * 15)
    for folder in ("data", "data/train"):
        with pytest.raises(snnhw.InputError, match="for each class"):
            snnhw.load_data(folder)


def test_too_many_classes_are_refused_before_any_picture_is_read():
    for number in range(257):
        Path(f"data/{number}").mkdir(parents=True)
        Path(f"data/{number}/1.png").touch()
    with pytest.raises(snnhw.InputError, match="257 classes or more"):
        snnhw.load_data("data")
