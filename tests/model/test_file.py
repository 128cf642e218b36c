import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import snnhw
from tests.support import fresh_model, small_network

MODEL = fresh_model(small_network(), weights=np.arange(30) - 9)


def test_a_model_reads_back_whole(trained):
    loaded = snnhw.load_model(trained.model.save("model"))
    assert loaded.network == trained.model.network
    assert loaded.preparation == trained.model.preparation
    np.testing.assert_equal(loaded.state, trained.model.state)


def test_a_model_of_version_1_scores_and_predicts_as_it_did(sample):
    """Version 0.1.0 wrote the file, and gave these answers."""
    path = Path(__file__).with_name("version-1.npz")
    model, answers = snnhw.load_model(path), json.loads(path.with_suffix(".json").read_text())
    assert model.classes == ("0", "1", "2", "3")
    test = snnhw.Split(255 - sample.test.images[:40, ::3, ::3], sample.test.labels[:40] % 4)
    for n, image in enumerate(sample.test.images[:20]):
        Image.fromarray(200 - image // 2).save(f"{n}.png")
    pictures = [f"{n}.png" for n in range(20)]
    for opened in (model, snnhw.load_model(model.save("again.npz"))):
        assert (
            snnhw.evaluate(opened, snnhw.Dataset(test, test)).predictions.tolist()
            == answers["eval"]
        )
        for name, as_is in (("predict", False), ("as_is", True)):
            assert [one.label for one in snnhw.predict(opened, pictures, as_is=as_is)] == answers[
                name
            ]


def test_no_damage_goes_unnoticed():
    whole = MODEL.save("model.npz").read_bytes()
    flipped = (whole[:at] + bytes([whole[at] ^ 0x41]) + whole[at + 1 :] for at in range(len(whole)))
    refused = 0
    for content in [*(whole[:end] for end in range(0, len(whole), 37)), *flipped]:
        Path("model.npz").write_bytes(content)
        try:
            loaded = snnhw.load_model("model.npz")
        except snnhw.InputError:
            refused += 1
        else:  # Some bytes of an archive, such as its dates, carry nothing.
            assert loaded.network == MODEL.network
            np.testing.assert_equal(loaded.state, MODEL.state)
    assert refused > len(whole) * 0.8


def with_header(**changes):
    with np.load(MODEL.save("model.npz")) as archive:
        header = json.loads(archive["header"].tobytes()) | changes
    return {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda: with_header(version=4), "format version 4"),
        (lambda: with_header(classes=["a", "b"]), "2 names for 3 classes"),
        (lambda: with_header(preparation={"kind": "photos"}), "its preparation are damaged"),
        (
            lambda: with_header(preparation={"sizes": [[9, 9]], "kind": "photos"}),
            "images of its network's size",
        ),
        (lambda: with_header(format="other"), "not that of an snnhw model"),
        (lambda: with_header(network={"speed": 1}), "network.speed is not a key"),
        (lambda: {"layer0.weights": np.zeros((7, 29), int)}, r"shape \(7, 29\), not \(7, 30\)"),
        (lambda: {"layer0.weights": np.full((7, 30), -128)}, "outside -127 to 127"),
        (lambda: {"layer0.weights": np.full((7, 30), np.nan)}, "outside -127 to 127"),
        (lambda: {"layer0.gain": np.array([[print]])}, "damaged: Object arrays cannot be loaded"),
    ],
)
def test_a_wrong_model_gets_one_message(change, message):
    np.savez("wrong.npz", **(with_header() | MODEL.state | change()))
    with pytest.raises(snnhw.InputError, match=message):
        snnhw.load_model("wrong.npz")


def test_other_files_are_not_taken_for_models():
    np.savez("data.npz", x_train=np.zeros(3))
    with pytest.raises(snnhw.InputError, match="holds no header"):
        snnhw.load_model("data.npz")
    Path("net.toml").write_text("[encoder]")
    with pytest.raises(snnhw.InputError, match="is not a model file"):
        snnhw.load_model("net.toml")
