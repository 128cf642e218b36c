import gzip
import lzma
from pathlib import Path

import numpy as np
import pytest

import snnhw
from snnhw.data.sources import load_pictures
from tests.data.pictures import contents

IMAGES = np.random.RandomState(0).randint(0, 256, (24, 4, 4), np.uint8)
LABELS = np.arange(24) // 8 * 2 + 1
NAMES = [f"pixel{n}" for n in range(16)]
KAGGLE = [["label", *NAMES], *([y, *x.flat] for x, y in zip(IMAGES, LABELS, strict=True))]
LAST = [[*row[1:], row[0]] for row in KAGGLE]
FLOATS = [KAGGLE[0], *([f"{y}.0", *(f"{value / 255:.4f}" for value in x)] for y, *x in KAGGLE[1:])]


def text(rows, separator=",", end="\n"):
    return "".join(separator.join(map(str, row)) + end for row in rows)


def headed(*header):
    return [header, *KAGGLE[1:]]


def counted(name, rows):
    return [[name if n == 0 else n - 1, *row] for n, row in enumerate(rows)]


def load(content):
    Path("data.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return load_pictures("data.csv")


FORMS = {
    "Kaggle": text(KAGGLE),
    "rows and columns": text(headed("Label", *(f"{n // 4 + 1}x{n % 4 + 1}" for n in range(16)))),
    "no header": text(KAGGLE[1:]),
    "label last": text(LAST),
    "label last and no header": text(LAST[1:]),
    "another name": text(headed("Ziffer", *NAMES)),
    "columns sorted as text": text(zip(*sorted(zip(*KAGGLE, strict=True)), strict=True)),
    "pandas": text(counted("", headed("label", *range(16)))),
    "pandas without names": text(counted("", headed(*range(17)))),
    "pandas joined": text(headed(0, *range(16))),
    "counted from 1": text(headed("label", *range(1, 17))),
    "pandas twice": text(counted("", counted("Unnamed: 0", KAGGLE))),
    "an id": text(counted("ImageId", headed("shape", *NAMES))),
    "savetxt": "# " + text([KAGGLE[0], *([f"{value:e}" for value in row] for row in KAGGLE[1:])]),
    "floats": text(FLOATS),
    "Excel": "\ufeffsep=;\r\n" + text(FLOATS, ";", "\r\n").replace(".", ","),
    "tabs": text(KAGGLE, "\t"),
    "spaces after commas": text(KAGGLE, ", "),
    "a title and empty rows": "My digits, 2024,,,\n,,,\n" + text(KAGGLE, end="\n,,,,\n\n"),
    "quotes": text([f'"{value}"' for value in row] for row in KAGGLE),
    "margins": text(["", *row, "", ""] for row in KAGGLE),
    "all pixels in one cell": text(
        [["label", "pixels"], *([y, text([x], " ", "")] for y, *x in KAGGLE[1:])]
    ),
    "lists in one cell, no header": text([y, f'"{list(map(int, x))}"'] for y, *x in KAGGLE[1:]),
    "gzip": gzip.compress(text(KAGGLE).encode()),
    "xz": lzma.compress(text(KAGGLE).encode()),
    "two files joined": text(KAGGLE[:9] + KAGGLE[:1] + KAGGLE[9:]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_images(form):
    data = load(FORMS[form])
    found = contents(data.train, data.classes) + contents(data.test, data.classes)
    assert sorted(found) == contents(snnhw.Split(IMAGES, LABELS), "012345")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("header", [0, 1])
def test_labels_may_be_text_with_commas(header, encoding):
    names = {1: '"cat, tabby"', 3: "dog", 5: "émeu", "label": "label"}
    data = load(text([*row[:-1], names[row[-1]]] for row in LAST[1 - header :]).encode(encoding))
    assert (data.classes, len(data.train) + len(data.test)) == (("cat, tabby", "dog", "émeu"), 24)


@pytest.mark.parametrize(
    "names", [["target", "y", "NA"], ["dog", "fünf", "堡霖蔽剑"], ["007", "16777216", "16777217"]]
)
def test_without_a_header_labels_stay_as_they_are_written(names):
    data = load(text([names[y // 2], *x] for y, *x in KAGGLE[1:]))
    found = contents(data.train, data.classes) + contents(data.test, data.classes)
    assert sorted(found) == contents(snnhw.Split(IMAGES, LABELS // 2), names)


def test_a_corner_pixel_is_not_taken_for_a_label_that_is_nearly_always_one_class():
    rows = [[int(n < 3), *x[:-2], *[255 * (n % 2)] * 2] for n, (_, *x) in enumerate(KAGGLE[1:])]
    with pytest.raises(snnhw.InputError, match="the first column or the last"):
        load(text(rows))


def test_a_header_can_give_a_shape_that_is_not_square():
    data = load(text(headed("label", *(f"{n // 8}x{n % 8}" for n in range(16)))))
    assert data.train.images[0].tolist() in IMAGES.reshape(24, 2, 8).tolist()


def test_a_folder_of_tables():
    Path("train.csv").write_text(text(KAGGLE))
    Path("sample_submission.csv").write_text("ImageId,Label\n1,0\n")
    Path("test.csv").write_text(text(row[1:] for row in KAGGLE))
    assert len(load_pictures(".").test) == 6
    Path("test.csv").write_text(text(KAGGLE[:4]))
    np.testing.assert_array_equal(load_pictures(".").test.images, IMAGES[:3])
    Path("train.csv").write_text(text(row[1:] for row in KAGGLE))
    with pytest.raises(snnhw.InputError, match="training samples have no labels"):
        load_pictures(".")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (text(KAGGLE) + "3,4,5\n", "line 26 has 3 cells, and the first row has 17"),
        (text([*KAGGLE, [1, "n/a", *range(15)]]), 'line 26 has "n/a" in place of a pixel'),
        (text([*KAGGLE, [1, "", *range(15)]]), 'line 26 has "" in place of a pixel'),
        (text([["n/a", *range(16)], *LAST[1:]][::-1]), 'line 25 has "n/a" in place of a pixel'),
        (text([*KAGGLE, ["", *range(16)]]), "line 26 has no label"),
        (text([*KAGGLE, [1, 256, *range(15)]]), "run from 0 to 256"),
        (text(row[1:] for row in KAGGLE), "pixels but no labels"),
        (text(row[:-1] for row in KAGGLE), "15 pixels make no square"),
        (text([*row[:-1], row[0] % 3] for row in KAGGLE[1:]), "the first column or the last"),
        (text(counted("age", headed("kind", *NAMES))), "age or kind may be the label"),
        (text(headed("label", *"abcdefghijklmnop")), "no columns are named as pixels"),
        (text(headed("label", *(f"{c}{n}" for n in range(4) for c in "rgba"))), "r0 and g0 each"),
        (text(headed("label", "pixel1", *NAMES[1:])), "have the same name"),
        (text(KAGGLE[:1]), "a header but no rows"),
        ("file,label\na.png,cat\n", "line 2 names the file a.png, which is not"),
        ("", "no rows"),
        (b"label,\x81\x8d\xff", "not text in UTF-8, UTF-16 or Windows-1252"),
    ],
    ids=range(17),
)
def test_a_bad_table_gets_one_message(content, message):
    with pytest.raises(snnhw.InputError, match=f"data.csv: .*{message}"):
        load(content)
