"""`learn`, on small digits."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import snnhw
from snnhw import Dataset, Split
from snnhw.cli.main import main
from snnhw.ir.fingerprint import fingerprint
from tests.boards import NETWORK, taught
from tests.support import ROOT, noisy_images

NAMES = np.array(["ant", "bee", "cat", "dog", "<b>elk", "fox"])


@pytest.fixture(scope="module")
def animals(sample):
    """The digits 0 to 5, under names: a training and a test split."""
    splits = (split[split.labels < len(NAMES)] for split in (sample.train, sample.test))
    return [Split(split.images, NAMES[split.labels]) for split in splits]


def only(splits, names):
    return [split[np.isin(split.labels, names)] for split in splits]


def saved(name, train, test):
    arrays = {"x_train": train.images, "y_train": train.labels}
    np.savez(name, **arrays, x_test=test.images, y_test=test.labels)


@pytest.fixture(scope="module")
def spare(animals):
    return snnhw.train("edge", Dataset(*only(animals, NAMES[:4])), epochs=4, spare_classes=2).model


@pytest.fixture
def files(animals, spare):
    saved("old.npz", *only(animals, NAMES[:4]))
    saved("new.npz", *only(animals, NAMES[4:]))
    spare.save("spare.npz")


def test_a_trained_model_has_the_field_rate_and_its_spare_classes_never_win(spare, sample):
    assert spare.classes == (*NAMES[:4], "unused 4", "unused 5")
    assert spare.state["layer0.table"][0, 0] == round(0.03 * 127 * 256)
    noise = np.random.RandomState(0).randint(256, size=(200, 28, 28), dtype=np.uint8)
    assert set(snnhw.classify(spare, np.r_[sample.test.images, noise])) == set(NAMES[:4])


def test_new_classes_take_the_spare_room_and_the_old_ones_stay(files, spare, cli):
    done = cli("learn spare.npz --data new.npz --check old.npz --out more.npz")
    assert (done["accuracy_before"], done["new_classes"]) == (0, ["<b>elk", "fox"])
    assert (done["accuracy"] > 0.9, done["old"]["accuracy"] > 0.75) == (True, True)
    assert not done["needs_bitstream"]
    assert fingerprint(snnhw.load_model("more.npz").graph) == fingerprint(spare.graph)
    assert cli("eval more.npz --data new.npz")["accuracy"] == done["accuracy"]
    page = Path(done["report"]).read_text()
    assert ("Old data" in page, "&lt;b&gt;elk" in page, "<b>elk" in page) == (True, True, False)


def test_one_class_at_a_time_through_the_ports_keeps_more_than_the_plain_rule(animals, spare):
    (new, _), test = only(animals, NAMES[4:]), animals[1]

    def old_and_new_accuracy(protected):
        with snnhw.open_backend("golden", replace(spare, classes=tuple(NAMES))) as core:
            core.load({"layer0.old_classes": np.array([[protected]])})
            for name in NAMES[4:]:
                own = new[np.tile(np.flatnonzero(new.labels == name), 3)]
                core.learn(own.images, own.labels)
            right = NAMES[core.classify(test.images).label] == test.labels
        is_new = np.isin(test.labels, NAMES[4:])
        return np.array([right[~is_new].mean(), right[is_new].mean()])

    assert (old_and_new_accuracy(protected=4) > (0.9, 0.6)).all()
    assert old_and_new_accuracy(protected=6)[0] < 0.5


def test_rehearsing_makes_the_new_classes_old(animals, spare):
    new, old = (Dataset(*only(animals, names)) for names in (NAMES[4:], NAMES[:4]))
    done = snnhw.learn(spare, new, rehearse=old, backend="float")
    assert min(done.accuracy, done.old.after.accuracy) > 0.92
    assert done.model.state["layer0.old_classes"].item() == 6


def test_without_room_a_stored_model_grows_and_first_answers_as_before(sample):
    model = snnhw.load_model(ROOT / "tests/stored/0.2.0/edge.npz")
    small = Split(sample.test.images[:, ::2, ::2], sample.test.labels)
    crosses = np.maximum(np.eye(14), np.eye(14)[::-1]) * np.arange(200, 210)[:, None, None]
    done = snnhw.learn(model, crosses.astype(np.uint8), ["x"] * 10, check=small)
    assert (done.needs_bitstream, done.model.classes[-1], done.accuracy) == (True, "x", 1)
    before = snnhw.evaluate(model, Dataset(small, small)).predictions
    np.testing.assert_array_equal(done.old.before.predictions, before)


def test_a_folder_of_few_turned_pictures_helps_and_all_of_them_are_learned(animals, spare, cli):
    spare.save("spare.npz")
    train, _ = only(animals, NAMES[:4])
    for number, (image, name) in enumerate(zip(train.images[:80], train.labels, strict=False)):
        Path("turned", name.upper()).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).rotate(70).save(f"turned/{name.upper()}/{number}.png")
    done = cli("learn spare.npz --data turned --out adapted.npz")
    assert done["accuracy"] > done["accuracy_before"] + 0.25
    assert (done["images"] < 20, done["new_classes"]) == (True, [])
    assert cli("eval adapted.npz --data turned")["accuracy"] == 1


def test_it_says_which_old_classes_got_much_worse(animals, files, capsys):
    train, test = only(animals, ["ant"])
    saved("wrong.npz", *(Split(part.images, ["bee"] * len(part)) for part in (train, test)))
    command = "learn spare.npz --data wrong.npz --check old.npz --out m.npz --passes 1"
    assert main(command.split()) == 0
    assert re.search(r"got much worse: ant \(\d+% to 0%\)", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--out spare.npz", "would replace spare.npz"),
        ("--out m.npz --report old.npz", "ends in .html"),
        ("--out m.npz --rate nan", "rate must be a number"),
        ("--out m.npz --passes 0", "passes must be a whole number"),
        ("--out m.npz --rehearse old.npz --check old.npz", "leave out --check"),
    ],
)
def test_bad_options_change_nothing(files, refused, options, cause):
    assert cause in refused(f"learn spare.npz --data new.npz {options}")


def test_a_board_learns_what_the_golden_model_does(monkeypatch, tmp_path):
    monkeypatch.setattr("snnhw.flows.board_records.cache_folder", lambda: tmp_path / "cache")
    model, (images, labels) = taught(NETWORK), noisy_images(NETWORK, 12, seed=3)
    with snnhw.virtual_board(model, "board"):
        on_chip = snnhw.learn(model, images, labels, passes=2, backend="board", port="board")
        with pytest.raises(snnhw.InputError, match="no room for the new classes 7"):
            snnhw.learn(model, images, labels * 0 + 7, backend="board", port="board")
    golden = snnhw.learn(model, images, labels, passes=2)
    np.testing.assert_equal(on_chip.model.state, golden.model.state)
    assert (golden.model.state["layer0.weights"] != model.state["layer0.weights"]).any()


def test_numbers_stay_numbers_beside_spare_classes():
    images, labels = noisy_images(NETWORK, 30)
    data = Dataset(Split(images, labels + 10))
    model = snnhw.train(NETWORK, data, epochs=1, spare_classes=1).model
    assert set(snnhw.classify(model, images)) <= {10, 11, 12}
