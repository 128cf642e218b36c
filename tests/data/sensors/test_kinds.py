"""Tables of features, sound and events, and telling the kinds apart."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import snnhw
from snnhw import Dataset, InputError, Split
from snnhw.data.sensors.preparing import sensor_data
from snnhw.data.sensors.samples import file_samples, given_samples
from snnhw.flows.inputs import network_and_data, preset_for
from snnhw.spec.input import Input
from snnhw.spec.kinds import InputKind

RANDOM = np.random.RandomState(0)
TABLE = pd.DataFrame(
    {
        "PlantId": RANDOM.permutation(40),
        "height": RANDOM.permutation(40) + 100,
        "colour": ["Red", "green", "red ", "green"] * 10,
        "leaves": [5] * 39 + [np.nan],
        "species": ["fern", "moss"] * 20,
    }
)
LABELS = np.arange(20) % 2


def write_classes(suffix, write):
    for number, label in enumerate(LABELS):
        Path(folder := f"data/wrapper/{'ab'[label]}").mkdir(parents=True, exist_ok=True)
        write(f"{folder}/{number}{suffix}", number)
    return "data"


def tone(rate, seconds=0.1):
    return 0.25 * np.sin(2 * np.pi * 400 * np.arange(int(rate * seconds)) / rate)


def write_sound():
    return write_classes(".wav", lambda path, n: soundfile.write(path, tone(8000 + n // 19), 8000))


def events(number):
    fields = [("t", int), ("x", int), ("y", int), ("p", bool)]
    return np.array([(1000 + n, n % 12, number % 5, n % 2) for n in range(30 + number)], fields)


def test_a_table_gives_named_features_that_are_found_again_by_name():
    TABLE.to_csv("plants.csv", index=False)
    data = sensor_data("plants.csv", InputKind.FEATURES, Input())
    plan = data.preparation.sensor
    assert plan.names == ("height", "colour = green", "colour = red", "leaves")
    assert data.classes == ("fern", "moss") and "not used: PlantId" in data.summary()
    Path("new.csv").write_text("Leaves;note;colour;height\n7;x;RED;101\n?;y;blue;1e9\n")
    assert file_samples(Path("new.csv"), plan)[0].tolist() == [[101, 0, 1, 7], [32767, 0, 0, 5]]
    TABLE.assign(height=TABLE.height.astype(str) + " cm").to_csv("plants.csv", index=False)
    with pytest.raises(InputError, match=r'line 2 has "1.. cm" in column height'):
        sensor_data("plants.csv", InputKind.FEATURES, Input())
    with pytest.raises(InputError, match="no column height"):
        given_samples(TABLE.drop(columns="height"), plan)


@pytest.mark.parametrize(
    ("rate", "subtype", "channels"),
    [(8000, "PCM_24", 1), (8000, "FLOAT", 2), (44_100, "PCM_16", 2), (4000, "PCM_32", 1)],
)
def test_sound_of_any_format_becomes_the_models(rate, subtype, channels):
    path = write_classes(
        ".wav", lambda path, n: soundfile.write(path, tone(8000, 0.1 + n / 99), 8000)
    )
    plan = sensor_data(path, InputKind.AUDIO, Input()).preparation.sensor
    soundfile.write("new.wav", np.tile(tone(rate)[:, None], channels), rate, subtype)
    (clip,), _ = file_samples(Path("new.wav"), plan)
    assert clip.dtype == np.int16
    np.testing.assert_allclose(clip[50:-50], 32768 * tone(8000)[50:-50], atol=20)


def test_a_long_clip_is_cut_and_a_damaged_one_is_named():
    write_classes(".wav", lambda path, n: soundfile.write(path, tone(1000, 25 + n / 99), 1000))
    data = sensor_data("data", InputKind.AUDIO, Input())
    assert (len(data.train), len(data.test)) == (48, 12)
    assert not set(data.train.names) & set(data.test.names)
    Path("data/wrapper/a/0.wav").write_text("no sound")
    with pytest.raises(InputError, match=r"a.0\.wav: it is damaged"):
        snnhw.load_data("data")


def test_events_come_from_folders_and_from_tonics_arrays_alike():
    write_classes(".npy", lambda path, number: np.save(path, events(number)))
    listed = Dataset(Split([events(number) for number in range(20)], LABELS))
    found = [sensor_data(source, InputKind.EVENTS, Input()) for source in ("data", listed)]
    assert found[0].shape == found[1].shape == (5, 12, 2)
    first, second = (
        {one.tobytes() for one in data.test.followed_by(data.train).images} for data in found
    )
    assert first == second and len(first) == 20
    assert preset_for("data") == preset_for(listed) == "events"


def saved(array):
    np.savez("data.npz", x_train=array, y_train=LABELS, record_train=LABELS)
    return "data.npz"


def table(frame):
    frame.to_csv("data.csv", index=False)
    return "data.csv"


def recording(**columns):
    return table(pd.DataFrame({**columns, "x": np.arange(600) % 9, "label": np.arange(600) // 300}))


@pytest.mark.parametrize(
    ("write", "preset"),
    [
        (lambda: "sample", "edge"),
        (lambda: saved(RANDOM.rand(20, 64)), "edge"),
        (lambda: saved(RANDOM.normal(size=(20, 100, 6))), "signal"),
        (lambda: recording(t=np.arange(600)), "signal"),
        (lambda: table(TABLE), "features"),
        (write_sound, "audio"),
    ],
)
def test_the_files_choose_the_preset_and_a_wrong_one_names_it(write, preset):
    source = write()
    assert preset_for(source) == preset
    if preset != "edge":
        with pytest.raises(InputError, match=f"use the preset {preset}"):
            network_and_data("edge", source)


@pytest.mark.parametrize("write", [lambda: saved(RANDOM.normal(size=(20, 30))), recording])
def test_data_that_may_be_two_kinds_gets_the_choices(write):
    with pytest.raises(InputError, match="features for rows of features or signal for"):
        snnhw.run(data=write())


def test_arrays_are_divided_alike_before_and_after_they_become_pictures(sample):
    given = Dataset(
        Split(sample.test.images[:200].reshape(200, -1) / 255, sample.test.labels[:200])
    )
    _, pictures = network_and_data("edge", given)
    np.testing.assert_array_equal(
        np.rint(255 * given.test.images), pictures.test.images.reshape(-1, 784)
    )
