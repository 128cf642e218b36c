from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import snnhw
from snnhw import Dataset, InputError, Split
from snnhw.data.sensors.preparing import sensor_data, sensor_data_like
from snnhw.data.splitting import held_places
from snnhw.spec.input import Input
from snnhw.spec.kinds import InputKind


def recording(labels=("a", "b"), rows=640, first=0):
    """Channel x counts the rows, so that every window shows where it is from."""
    x = first + np.arange(rows * len(labels))
    return pd.DataFrame({"time": x / 50, "x": x, "y": -(x % 7), "label": np.repeat(labels, rows)})


def prepared(source, **keys):
    if isinstance(source, pd.DataFrame):
        source.to_csv("walk.csv", index=False)
        source = "walk.csv"
    return sensor_data(source, InputKind.SIGNAL, Input(**keys))


def starts(frame, **keys):
    """Of all windows, since a test split of its own keeps any from being left out."""
    for name in ("train.csv", "test.csv"):
        frame.to_csv(name, index=False)
    data = prepared(".", **keys)
    assert (np.diff(data.train.images[..., 0]) == 1).all()
    return sorted(data.train.images[:, 0, 0].tolist())


def rows_of(split):
    return set(split.images[..., 0].ravel().tolist())


def test_windows_span_no_label_change_no_empty_label_and_no_gap():
    frame = recording(rows=400)
    assert starts(frame) == [0, 64, 128, 192, 256, 400, 464, 528, 592, 656]
    assert starts(frame, samples=200, hop=150) == [0, 150, 400, 550]
    frame.loc[130:139, "label"] = ""
    frame.loc[600:, "time"] += 5
    assert starts(frame) == [0, 140, 204, 268, 400, 464, 600, 664]


def test_short_holes_are_interpolated_and_long_ones_are_gaps():
    frame = recording(rows=300).astype({"x": float})
    frame.loc[[10, 11, *range(430, 440)], "x"] = np.nan
    assert starts(frame) == [0, 64, 128, 300, 440]


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.sample(frac=1, random_state=0),
        lambda frame: frame[::-1],
        lambda frame: frame.iloc[[0, 2, 1, *range(3, len(frame))]],
        lambda frame: frame.assign(time=pd.to_datetime(frame.x * 20, unit="ms")),
        lambda frame: frame.assign(time=frame.x // 50),
        lambda frame: frame.assign(time=frame.x % 640 * 20),
        lambda frame: frame.drop(columns="time").assign(subject=3, id=frame.x),
        lambda frame: frame.rename(columns={"time": "Time (s)", "label": "Activity"}),
        lambda frame: frame.assign(label=frame.label.mask(frame.x % 9 == 0, frame.label + " ")),
        lambda frame: pd.concat(
            [pd.DataFrame([["s", "g", "g", ""]], columns=frame.columns), frame]
        ),
    ],
    ids=[
        "shuffled",
        "reversed",
        "swapped",
        "dates",
        "coarse",
        "restarted",
        "ids",
        "names",
        "spaces",
        "units",
    ],
)
def test_the_form_of_the_rows_makes_no_difference(change):
    assert starts(change(recording())) == [*range(0, 513, 64), *range(640, 1153, 64)]


@pytest.mark.parametrize(
    "options",
    [{"sep": ";", "decimal": ","}, {"sep": "\t", "encoding": "utf-16"}, {"header": False}],
)
def test_the_form_of_the_file_makes_no_difference(options):
    frame = recording().assign(y=lambda frame: frame.y / 4)
    frame.to_csv("other.csv", index=False, **options)
    np.testing.assert_array_equal(prepared("other.csv").test.images, prepared(frame).test.images)


def one_file():
    return prepared(recording(("a", "b", "a", "c"), 1000), hop=16)


def one_file_per_class():
    for number, name in enumerate("ab"):
        Path(name).mkdir()
        recording([name], 2000, 5000 * number).drop(columns="label").to_csv(f"{name}/1.csv")
    return prepared(".", hop=16)


def one_array_per_class():
    return prepared(Dataset(Split([np.arange(2000), np.arange(5000, 8000)], [0, 1])), hop=16)


def windows_cut_by_the_user():
    firsts = np.random.RandomState(0).permutation(np.arange(0, 6000, 25))
    return prepared(Dataset(Split(firsts[:, None] + np.arange(100), firsts // 3000)))


@pytest.mark.parametrize(
    "make", [one_file, one_file_per_class, one_array_per_class, windows_cut_by_the_user]
)
def test_no_row_is_on_both_sides_of_a_split(make):
    data = make()
    rest, held = (data.train[places] for places in held_places(data.train, 0.2, 1))
    for first, second in ((data.train, data.test), (rest, held)):
        assert not rows_of(first) & rows_of(second)
        assert 0.1 < len(second) / (len(first) + len(second)) < 0.35
        assert set(first.labels) == set(second.labels) == set(range(len(data.classes)))


def test_whole_recordings_are_held_out_and_a_model_knows_them_again():
    for number in range(10):
        recording(rows=300, first=1000 * number).to_csv(f"person{number}.csv", index=False)
    data = prepared(".")
    assert len(set(data.test.names)) == 2 and not set(data.test.names) & set(data.train.names)

    def again(source):
        return sensor_data_like(source, data.classes, data.preparation.sensor, Input()).test

    recording(rows=300, first=20_000).to_csv("person10.csv", index=False)
    assert rows_of(again(".")) == rows_of(data.test)
    assert len(again("person10.csv")) == 6
    with pytest.raises(InputError, match="has learned from this data"):
        again(data.train.names[0])


def test_a_model_finds_its_channels_by_name_and_refuses_others():
    data, other = prepared(recording()), recording(first=9000)

    def read(frame):
        frame.to_csv("new.csv", index=False)
        return sensor_data_like("new.csv", data.classes, data.preparation.sensor, Input()).test

    moved = other[["label", "y", "x", "time"]].assign(z=1, time=other.time * 1000)
    np.testing.assert_array_equal(read(moved).images, read(other).images)
    for frame, message in (
        (other.drop(columns="y"), "no column y"),
        (other.assign(time=other.time * 2), "0.04 apart in time, and the model's are 0.02"),
        (other.assign(y=other.y.astype(str).mask(other.index == 70, "oops")), 'line 72 has "oops"'),
    ):
        with pytest.raises(InputError, match=message):
            read(frame)


def test_short_files_are_samples_and_short_labels_are_named():
    for number in range(10):
        Path(name := "ab"[number % 2]).mkdir(exist_ok=True)
        np.savetxt(f"{name}/{number}.csv", np.arange(30 + number) ** 2, "%d")
    data = snnhw.load_data(".")
    assert data.train.images.shape == (8, 39, 1)
    for window, name in zip(data.train.images[..., 0], data.train.names, strict=True):
        assert window.tolist() == [(n % (30 + int(Path(name).stem))) ** 2 for n in range(39)]
    with pytest.raises(InputError, match=r"more than 50 samples.*lower input\.samples"):
        prepared(recording(list("abab"), 50))


@pytest.mark.parametrize("unit", [1e-9, 1, 1e7])
def test_any_scale_keeps_its_detail_beside_an_outlier(unit):
    signals = (np.random.RandomState(0).normal(size=(60, 50, 2)) + np.array([0, 1000])) * unit
    signals[0, 0] = 1e9 * unit
    given = Dataset(Split(signals[:40], np.arange(40) % 2), Split(signals[40:], np.arange(20) % 2))
    np.testing.assert_array_equal(given.train.images, signals[:40])
    data = prepared(given)
    plan = data.preparation.sensor
    restored = data.test.images / plan.scales + plan.offsets
    np.testing.assert_allclose(restored, signals[40:], rtol=0, atol=unit / 1000)
    assert data.train.images[0, 0].tolist() == [32767, 32767]


def test_a_description_recuts_what_load_data_has_read():
    recording().to_csv("walk.csv", index=False)
    data = snnhw.load_data("walk.csv")
    assert data.train.images.shape[1:] == (128, 2)
    assert prepared(data, samples=32).train.images.shape[1:] == (32, 2)
