import random
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

import snnhw
from snnhw.data.images.drawings import as_drawing
from snnhw.data.images.pictures import read_grey

GREY = (np.arange(12 * 20).reshape(12, 20) % 256).astype(np.uint8)


def saved(image, name="picture.png", **options):
    image = image if isinstance(image, Image.Image) else Image.fromarray(image)
    image.save(name, **options)
    return Path(name)


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA", "CMYK", "I", "F"])
def test_every_mode_gives_the_same_grey(mode):
    path = saved(Image.fromarray(GREY).convert(mode), "picture.tiff")
    np.testing.assert_array_equal(read_grey(path), GREY)


@pytest.mark.parametrize(
    "deep",
    [GREY * np.uint16(257), np.rint(GREY / 255 * 4095).astype(np.uint16), GREY / np.float32(255)],
)
def test_deep_pictures_are_scaled_and_not_clipped(deep):
    np.testing.assert_array_equal(read_grey(saved(deep, "picture.tiff")), GREY)


def test_a_mask_of_zeros_and_ones_is_black_and_white():
    np.testing.assert_array_equal(read_grey(saved(np.uint8(GREY > 99))), (GREY > 99) * 255)


@pytest.mark.parametrize("value", [-0.5, np.nan, np.inf])
def test_a_picture_that_would_need_clipping_is_refused(value):
    with pytest.raises(snnhw.InputError, match=r"picture\.tiff has pixels that are negative"):
        read_grey(saved(np.float32([[0, 1, value]]), "picture.tiff"))


def test_a_silhouette_stands_out_however_large_it_is():
    picture = np.zeros((9, 9, 2), np.uint8)
    picture[1:-1, 1:-1, 1] = 255
    np.testing.assert_array_equal(read_grey(saved(picture)), 255 - picture[..., 1])


def test_a_phones_picture_is_turned_upright():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # Turn it clockwise to view it.
    np.testing.assert_array_equal(read_grey(saved(np.rot90(GREY), exif=exif)), GREY)


@pytest.mark.parametrize("ink", [0, 255])
def test_strokes_on_nothing_stand_out_whatever_their_colour(sample, ink):
    digit = sample.test.images[0]
    picture = np.stack([np.full_like(digit, ink)] * 3 + [digit], axis=-1)
    np.testing.assert_array_equal(as_drawing(read_grey(saved(picture)), 28, 28).pixels, digit)


def test_transparent_corners_take_the_papers_colour():
    picture = np.full((9, 9, 2), 255, np.uint8)
    picture[0, 0], picture[4, 4, 0] = 0, 0
    assert np.argwhere(read_grey(saved(picture)) < 255).tolist() == [[4, 4]]


def test_the_right_size_keeps_its_pixels_and_only_its_polarity_is_mended(sample):
    for digit in sample.test.images:
        for given, inverted in ((digit, False), (255 - digit, True)):
            picture = as_drawing(given, 28, 28)
            assert (picture.inverted, picture.centred) == (inverted, False)
            assert (picture.pixels == digit).all()


@pytest.mark.parametrize("grey", [GREY, np.full((1, 1), 9, np.uint8), np.zeros((2, 900), np.uint8)])
def test_what_is_no_drawing_is_only_resized(grey):
    picture = as_drawing(grey, 5, 6)
    assert (picture.pixels.shape, picture.inverted, picture.centred) == ((5, 6), False, False)
    assert abs(picture.pixels.mean() - grey.mean()) < 2


def test_dark_digits_anywhere_on_shaded_paper_are_read_as_well_as_the_originals(sample, trained):
    rng, split, paths = np.random.RandomState(0), sample.test[:100], []
    for n, digit in enumerate(split.images):
        ink, (top, left) = np.zeros((200, 300)), rng.randint(10, 78, 2)
        ink[top : top + 112, left : left + 112] = np.kron(digit / 255, np.ones((4, 4)))
        photo = np.linspace(190, 160, 300) * (1 - ink) + 40 * ink + 4 * rng.randn(200, 300)
        paths.append(saved(photo.astype(np.uint8), f"{n}.jpg"))

    def accuracy(**options):
        found = snnhw.predict(trained.model, paths, **options)
        return np.mean([answer.label for answer in found] == split.labels)

    assert accuracy() >= np.mean(trained.test.predictions[:100] == split.labels) - 0.05
    assert accuracy(as_is=True) < 0.5


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.gif", "a.bmp", "a.tiff", "a.webp", "a.pgm"])
def test_a_damaged_picture_is_read_or_refused_and_never_crashes(name):
    rng, whole, refused = random.Random(name), saved(GREY, name).read_bytes(), 0
    for _ in range(40):
        at = rng.randrange(len(whole))
        Path(name).write_bytes(whole[:at] + rng.choice([b"", rng.randbytes(2) + whole[at + 2 :]]))
        try:
            assert read_grey(Path(name)).ndim == 2
        except snnhw.InputError as error:
            refused += 1
            assert name in str(error)
    assert refused > 5


def test_a_missing_picture_and_one_that_would_fill_the_memory():
    with pytest.raises(snnhw.InputError, match=r"there is no picture file gone\.png"):
        read_grey(Path("gone.png"))
    Path("vast.pgm").write_bytes(b"P5 60000 60000 255 ")
    with pytest.raises(snnhw.InputError, match="too many pixels"):
        read_grey(Path("vast.pgm"))
