"""Raw samples and the user's own labels, given from Python."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import snnhw
from snnhw import Dataset, Split
from snnhw.flows.inputs import network_and_data, untrained
from tests.data.pictures import WORDS, write_class_folders


@pytest.fixture(scope="module")
def from_one(trained):
    return replace(trained.model, classes=tuple(map(str, range(1, 11))))


def learned(model, *batches, **options):
    with snnhw.open_backend("golden", model, **options) as backend:
        for images, labels in batches:
            backend.learn(images, labels)
        return backend.read_state()


def test_every_form_of_samples_gets_the_users_labels(sample, trained):
    model, dark = replace(trained.model, classes=tuple(WORDS)), 255 - sample.test.images[:12]
    expected = [WORDS[number] for number in trained.test.predictions[:12]]
    paths = write_class_folders("new", dark, ["a"] * 12)
    pictures = [Image.fromarray(image).convert("RGB") for image in dark]
    mixed = [pictures[0], dark[1].tolist(), dark[2] / 255, dark[3].ravel(), *paths[4:]]
    for samples in (dark, dark / 255, dark.tolist(), list(dark), iter(pictures), mixed):
        assert snnhw.classify(model, samples) == expected
    assert [found.label for found in snnhw.predict(model, "new")] == expected
    larger = np.kron(dark[1], np.ones((3, 3), np.uint8))
    assert snnhw.classify(model, [dark[0], larger]) == expected[:2]
    for one in (dark[0], dark[0].tolist(), dark[0].ravel(), pictures[0], np.zeros((64, 64))):
        with pytest.raises(snnhw.InputError, match="one image; give it in a list"):
            snnhw.classify(model, one)


def scattered(images):
    pages = np.zeros((len(images), 30, 30), np.uint8)
    for n, (page, image) in enumerate(zip(pages, images, strict=True)):
        page[n % 16 :, n * 7 % 16 :][:14, :14] = image[::2, ::2]
    return pages


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (lambda images: 255 - images, "framed"),
        (lambda images: 220 - images // 2, "drawings"),
        (lambda images: (220 - images // 2).repeat(2, 1).repeat(2, 2), "drawings"),
        (scattered, "centred"),
    ],
)
def test_raw_and_prepared_images_teach_the_same(sample, make, kind):
    raw = Dataset(Split(make(sample.train.images[:300]), sample.train.labels[:300]))
    network, data = network_and_data("edge", raw)
    model, labels = untrained(network, data), data.train.labels
    assert model.preparation.kind == kind
    expected = learned(model, (data.train.images, labels), prepared=True)
    one_by_one = [(data.train.images[n : n + 1], labels[n : n + 1]) for n in range(len(labels))]
    for batches in ([(raw.train.images, labels)], [(data.train.images, labels)], one_by_one):
        np.testing.assert_equal(learned(model, *batches), expected)


def test_labels_may_be_names_or_class_numbers(sample, trained, from_one):
    images, numbers = sample.test.images[:100], sample.test.labels[:100]
    expected = learned(trained.model, (images, numbers))
    for labels in (numbers, numbers + 1, (numbers + 1).tolist(), (numbers + 1).astype(str)):
        np.testing.assert_equal(learned(from_one, (images, labels)), expected)
        # A batch without 0 or 10 is read as the one before it was.
        batches = (images[:99], labels[:99]), (images[99:], labels[99:])
        np.testing.assert_equal(learned(from_one, *batches), expected)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([1, 77], "the label 77 is no class"),
        ([1, 2.5], "the label 2.5 is no class"),
        (["1", "cat"], "the label cat is no class"),
        ([0, 10], "mix the model's class names with their numbers"),
        ([3, 4], "may be the class of that name, or class number 3, which is named 4"),
    ],
)
def test_labels_that_could_be_misread_are_refused(sample, from_one, labels, message):
    with pytest.raises(snnhw.InputError, match=message):
        learned(from_one, (sample.test.images[:2], labels))
