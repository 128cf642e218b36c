"""From a user's pictures to a model, and from the model back to those pictures."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import skimage.data

import snnhw
from snnhw import Dataset, Split
from snnhw.data.images.pictures import read_grey
from snnhw.flows.inputs import data_for_model, first_images, network_and_data, untrained
from snnhw.spec.input import Input
from tests.data.pictures import on_paper, words, write_class_folders


def scattered(sample):
    random, split = np.random.RandomState(0), sample.train[:200]
    return [on_paper(image, random) for image in split.images], words(split)


def faces(_):
    greys = np.rint(skimage.data.lfw_subset() * 255).astype(np.uint8)
    return greys.repeat(2, axis=1).repeat(3, axis=2), ["face"] * 100 + ["other"] * 100


def sides(_):
    """The same bar, at the left or at the right."""
    images = np.random.RandomState(0).randint(200, 220, (40, 40, 40), np.uint8)
    images[:20, 10:30, 8:12] = images[20:, 10:30, 28:32] = 30
    return images, ["left"] * 20 + ["right"] * 20


def inks(_):
    """The same bar, dark on light or light on dark."""
    images = sides(_)[0][:20]
    return [*images, *255 - images], ["dark"] * 20 + ["light"] * 20


def digits(sample):
    return 255 - sample.train.images[:200], sample.train.labels[:200] * 10


@pytest.mark.parametrize(
    ("make", "kind", "least"),
    [
        (scattered, "centred", 0.7),
        (faces, "photos", 0.9),
        (sides, "drawings", 1),
        (inks, "photos", 1),
        (digits, "framed", 0.7),
    ],
)
def test_predict_and_eval_see_the_pixels_that_training_saw(sample, make, kind, least):
    pictures, names = make(sample)
    paths = write_class_folders("data", pictures, names)
    network, data = network_and_data("edge", "data")
    trained = snnhw.train(network, data)
    model = snnhw.load_model(trained.model.save("model.npz"))
    assert (model.preparation.kind, model.preparation) == (kind, data.preparation)
    assert trained.accuracy >= least

    again = network_and_data(network, data)
    assert again[0] == network
    for same in (again[1], *(data_for_model(model, source) for source in ("data", data))):
        np.testing.assert_array_equal(same.test.images, data.test.images)
    prepared = [snnhw.prepare_images(model, [read_grey(path)])[0].tobytes() for path in paths]
    assert sorted(prepared) == sorted(
        image.tobytes() for image in [*data.train.images, *data.test.images]
    )
    tested = [paths[prepared.index(image.tobytes())] for image in data.test.images]
    own = {str(name): name for name in np.array(names).tolist()}
    labels = [answer.label for answer in snnhw.predict(model, tested)]
    assert labels == [own[model.classes[number]] for number in trained.test.predictions]


def test_dark_ink_gives_the_same_model_as_light(sample, trained):
    dark = Dataset(*(Split(255 - part.images, part.labels) for part in (sample.train, sample.test)))
    np.testing.assert_equal(snnhw.train("edge", dark, epochs=3).model.state, trained.model.state)


def test_a_description_can_say_what_its_pictures_are(sample):
    images, names = sides(sample)
    data = Dataset(Split(images, names), Split(images, names))
    network = snnhw.Network(input=Input(pictures="photos"))
    np.testing.assert_array_equal(network_and_data(network, data)[1].test.images, images)
    with pytest.raises(snnhw.InputError, match="was prepared as drawings"):
        network_and_data(network, network_and_data("edge", data)[1])


def test_eval_matches_classes_by_name_and_scores_only_unseen_images(sample):
    split, fresh = sample.train[:300], sample.test[:100]
    write_class_folders("data", split.images, words(split))
    trained = snnhw.train("edge", "data", epochs=5, seed=9)
    assert snnhw.evaluate(trained.model, "data").accuracy == trained.accuracy

    zeros = fresh[fresh.labels == 0]
    write_class_folders("new", zeros.images, ["Zero"] * 10)
    scored = snnhw.evaluate(trained.model, "new")
    assert (scored.images, scored.accuracy > 0.8) == (10, True)

    learned = {image.tobytes() for image in snnhw.load_data("data").train.images}
    write_class_folders("more", fresh.images, words(fresh))
    for folder in Path("more").iterdir():
        shutil.move(folder, Path("data", folder.name, "more"))
    tested = data_for_model(trained.model, "data").test.images
    assert len(tested) > 60
    assert not learned & {image.tobytes() for image in tested}

    Path("new/Zero").rename("new/nought")
    with pytest.raises(snnhw.InputError, match="new: the data has the class nought"):
        snnhw.evaluate(trained.model, "new")


def test_undivided_arrays_are_scored_as_undivided_files_are(sample):
    first = Dataset(sample.train[:100])
    model = untrained(*network_and_data("edge", first))
    learned = {image.tobytes() for image in first.train.images}
    tested = data_for_model(model, Dataset(sample.train[:300])).test
    assert len(tested) > 20
    assert not learned & {image.tobytes() for image in tested.images}
    assert len(data_for_model(model, Dataset(sample.test[:50])).test) == 50
    chosen = data_for_model(model, replace(first, test=sample.test[:50])).test
    np.testing.assert_array_equal(chosen.images, sample.test.images[:50])


def test_drawings_are_not_centred_if_two_classes_differ_only_in_their_place():
    random, images = np.random.RandomState(0), np.zeros((4, 60, 48, 48), np.uint8)
    marks = np.ones((8, 8)), np.ones((8, 8)), np.eye(8), np.eye(8)[::-1]
    for its, mark, lefts in zip(images, marks, [(2, 8), (32, 38), (2, 38), (2, 38)], strict=True):
        for image in its:
            top, left = random.randint(2, 38), random.randint(*lefts)
            image[top : top + 8, left : left + 8] = 255 * mark

    def kind(classes):
        split = Split(np.concatenate(images[classes]), np.repeat(classes, 60))
        return network_and_data("edge", Dataset(split))[1].preparation.kind

    assert (kind([0, 1, 2, 3]), kind([0, 2, 3])) == ("drawings", "centred")


@pytest.mark.parametrize("shape", [(100, 100), (28, 28, 3)])
def test_one_image_is_not_taken_for_many(trained, shape):
    with pytest.raises(snnhw.InputError, match="is one image; give it in a list"):
        snnhw.prepare_images(trained.model, np.zeros(shape))
    for many in ([np.zeros(shape)] * 2, np.zeros((2, 784))):
        assert snnhw.prepare_images(trained.model, many).shape == (2, 28, 28)


def test_a_model_of_mnist_scores_drawings_as_predict_reads_them(sample, trained):
    random, split = np.random.RandomState(0), sample.test[:30]
    paths = write_class_folders(
        "new", [on_paper(image, random) for image in split.images], split.labels
    )
    right = [answer.label for answer in snnhw.predict(trained.model, paths)] == split.labels
    assert snnhw.evaluate(trained.model, "new").accuracy == right.mean() > 0.7


def test_the_first_images_of_a_sorted_split_are_of_all_classes(sample):
    by_class = sample.test[np.argsort(sample.test.labels)]
    assert np.bincount(first_images(by_class, 30).labels).tolist() == [3] * 10
    np.testing.assert_array_equal(first_images(sample.test, 13).images, sample.test.images[:13])


def test_a_description_with_spare_classes_keeps_the_labels_numbers(sample):
    odd = sample.test[sample.test.labels % 2 == 1]
    network = snnhw.Network(input=Input(classes=12))
    assert set(network_and_data(network, Dataset(odd))[1].train.labels) == {1, 3, 5, 7, 9}
    named = network_and_data(network, Dataset(Split(odd.images, words(odd))))
    assert untrained(*named).classes[4:6] == ("three", "unused 5")


def test_export_names_the_classes_as_text():
    images, _ = sides(None)
    data = Dataset(Split(images, ["<b>|*/", "[a](b)"] * 20))
    network = replace(snnhw.Network(), input=Input(height=6))
    text = snnhw.export(network, "out", data=data).registers.read_text()
    assert "| 0 | \\<b\\>\\|\\*\\/ |\n| 1 | \\[a\\]\\(b\\) |" in text
    assert "resized to 6x6, made light on black" in text
