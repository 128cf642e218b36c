"""No output replaces an input, or a description that a user wrote or edited."""

import io
import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import snnhw
from snnhw.cli.main import main
from snnhw.flows.descriptions import description_files
from tests.support import ROOT, fresh_model, noisy_images, small_network

NETWORK, OTHER = small_network(), small_network(leak=0.5)


@pytest.fixture(autouse=True)
def files():
    images, labels = noisy_images(NETWORK, 60)
    np.savez("d.npz", images=images, labels=labels)
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        Path(f"pictures/{label}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(f"pictures/{label}/{number}.png")
    Path("net.toml").write_text(snnhw.describe(NETWORK))
    fresh_model(NETWORK).save("model.npz")


@pytest.mark.parametrize(
    ("command", "output", "source"),
    [
        ("train net.toml --data d.npz --out out/m.npz", "m.npz", "d.npz"),
        ("train net.toml --data pictures --out out/m.npz", "m.npz", "pictures/1/*"),
        ("run net.toml --data d.npz", "model.npz", "d.npz"),
        ("run net.toml --data pictures", "weights.png", "pictures/1/*"),
        ("run net.toml --data d.npz", "snnhw.bin", "net.toml"),
        ("export model.npz --out out", "weights.hex", "model.npz"),
        ("synth model.npz --out out", "boot.bin", "model.npz"),
        ("board export model.npz --out out", "snnhw.v", "model.npz"),
        ("board save model.npz --port none --out out/m.npz", "m.npz", "model.npz"),
        ("verify model.npz --data d.npz --waveform out/w.vcd", "w.vcd", "d.npz"),
        ("compare net.toml --data d.npz --out out", "predictions.csv", "d.npz"),
        ("ablate net.toml --data pictures --out out", "raster.png", "pictures/1/*"),
        ("sweep net.toml --data d.npz --out out", "sweep.csv", "d.npz"),
        ("retina pictures/1 --out out", "filters.png", "pictures/1/*"),
        ("init net.toml --force --out out/n.toml", "n.toml", "net.toml"),
    ],
)
def test_no_command_replaces_its_input(refused, command, output, source):
    Path("out").mkdir()
    Path("out", output).symlink_to(next(Path().glob(source)).absolute())
    assert "would replace" in refused(command)


def test_a_model_replaces_a_model_even_among_the_data_and_nothing_else(cli):
    for _ in range(2):
        cli("train net.toml --data pictures --out pictures/model.npz")
    for other in ("d.npz", "net.toml"):
        with pytest.raises(snnhw.InputError, match=f"would replace {other}"):
            fresh_model(NETWORK).save(other)


def test_an_export_replaces_its_own_description_until_a_value_is_edited(cli, refused):
    path = snnhw.export(OTHER, ".").description
    cli("export model.npz --out .")
    assert snnhw.load_network(path) == NETWORK
    assert description_files(path, NETWORK, source=path) == {}
    with pytest.raises(snnhw.InputError, match="which is an input"):
        description_files(path, OTHER, source=path)
    path.write_text(path.read_text().replace("\nseed = ", "\nseed = 7"))
    assert "you may have written or edited" in refused("export model.npz --out .")


def test_a_description_that_0_2_0_wrote_is_replaced_only_where_it_is_seen_to_be_unedited():
    text, path = (ROOT / "tests/cli/run-0.2.0.toml").read_text(), Path("network.toml")

    def is_replaced(text):
        path.write_text(text)
        try:
            return bool(description_files(path, OTHER, source="edge"))
        except snnhw.InputError:
            return False

    assert not is_replaced(text)  # The model beside it is another's.
    fresh_model(old := snnhw.load_network(path)).save("model.npz")
    assert is_replaced(text)
    assert description_files(path, old, source=path) == {}
    assert not is_replaced(text + "# Mine.\n")
    assert not is_replaced(text.replace("\nseed = ", "\nseed = 7"))
    path.write_text(text)
    os.utime(path, (0, 0))  # So the model may have been trained from it.
    with pytest.raises(snnhw.InputError):
        description_files(path, OTHER, source="edge")


def test_a_class_name_that_the_console_cannot_show(monkeypatch):
    names = [f"\u732b{number}" for number in range(NETWORK.shape.classes)]
    replace(fresh_model(NETWORK), classes=names).save("model.npz")
    monkeypatch.setattr(sys, "stdout", console := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["predict", "model.npz", str(next(Path().glob("pictures/1/*")))]) == 0
    assert rb"\u732b" in console.buffer.getvalue()


def test_running_out_of_memory_is_one_line(refused, monkeypatch):
    monkeypatch.setattr("snnhw.flows.doctor.doctor", lambda: bytes(2**60))
    assert "out of memory" in refused("doctor")
