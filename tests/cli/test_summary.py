"""What `train` and the report say about the data's weak points."""

import json

import numpy as np

import snnhw
from snnhw.cli.main import main
from tests.pages import read_page


def test_train_names_copies_and_a_class_that_is_mostly_missed(sample, capsys):
    train, test = sample.train[:600], sample.test[:200]
    test = test.followed_by(train[:7])
    # Most of the test images that are called 3 show a 0.
    labels = np.where(test.labels == 0, 3, test.labels)
    labels[test.labels == 3] = [3] * 4 + [8] * (sum(test.labels == 3) - 4)
    np.savez("d.npz", x_train=train.images, y_train=train.labels, x_test=test.images, y_test=labels)
    command = ["train", "edge", "--data", "d.npz", "--epochs", "3", "--out", "m.npz"]
    assert main([*command, "--json"]) == 0
    done = json.loads(capsys.readouterr().out)
    recall = np.mean(np.array(snnhw.classify("m.npz", test.images[labels == 3])) == 3)
    assert done["low_recall"]["3"] == done["recall"]["3"] == recall < 0.3
    assert "1" not in done["low_recall"]
    assert done["copied_test_images"] == 7
    assert main(command) == 0
    text = capsys.readouterr().out
    assert f"{recall:.0%} for class 3" in text
    assert "7 of the 207 test images are copies" in text


def test_the_report_shows_mistakes_with_their_names_as_text(sample):
    names = [f'"><script>{n}.png' for n in range(40)]
    test = snnhw.Split(sample.test.images[:40], sample.test.labels[:40], names)
    data = snnhw.Dataset(sample.train[:100], test)
    done = snnhw.compare("edge", data, seeds=1, widths=(), epochs=1, out="out")
    wrong = done.fixed.test.predictions != test.labels
    assert 0 < wrong.sum() <= 24
    words = read_page(done.report).words
    assert [name in words for name in names] == wrong.tolist()
