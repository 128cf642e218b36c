from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import snnhw
from snnhw.cli.main import main
from snnhw.data.images.pictures import read_grey
from snnhw.data.images.scenes import PHOTOGRAPH

RETINA = "layers = []\ninput = {height = 9, width = 14}\nencoder.rule = 'retina'\n"


@pytest.fixture(autouse=True)
def pictures(in_empty_folder):
    face = Image.open(PHOTOGRAPH).crop((80, 30, 150, 80))
    Path("more").mkdir()
    face.save("face.png")
    face.convert("RGBA").save("more/Face.tiff")
    Image.new("RGB", (9, 5), "teal").save("more/flat.png")
    Path("net.toml").write_text(RETINA)


def test_with_no_picture_it_credits_the_photograph_and_draws_the_papers_figures(capsys):
    assert main(["retina", "--size", "64"]) == 0
    assert "by NASA" in capsys.readouterr().out
    drawn = {path.name for path in Path("retina").glob("*.png") if read_grey(path).std() > 10}
    assert drawn == {"filters.png", "table.png", "quality.png", "astronaut.reconstructions.png"}


def test_a_saved_code_and_table_decode_to_the_picture_that_was_scored(cli):
    done = cli("retina face.png more --fit --method focal --spikes 900 --out out")
    face, twin, flat = done["images"]
    assert face | {"image": "more/Face.tiff"} == twin
    assert (face["spikes"], face["height"], face["width"]) == (900, 50, 70)
    assert 0 < face["share_for_90"] < 900 / face["positions"]
    assert (flat["q_final"], flat["share_for_90"]) == (None, None)
    assert "no edges" in flat["note"]
    assert done["exponent"] == snnhw.load_table("out/table.npz").power_law.exponent

    cli("retina --decode out/Face-2.spikes.npz --table out/table.npz --out .")
    q = cli("retina --compare face.png Face-2.decoded.png")["q"]
    assert q == pytest.approx(face["q_final"], abs=0.01)
    assert cli("retina --compare face.png more/Face.tiff")["q"] == pytest.approx(1)
    assert cli("retina --compare more/flat.png more/flat.png")["q"] is None


def test_a_virtual_board_gives_the_golden_code_and_its_model_file_verifies(cli, refused):
    with snnhw.virtual_board("net.toml", "board"):
        cli("retina face.png --backend board --port board --out chip")
        assert cli("board info net.toml --port board")["classes"] == 0
        cli("board save net.toml --port board --out model.npz")
    cli("retina face.png --net model.npz --out golden")
    chip, golden = (snnhw.load_code(f"{backend}/face.spikes.npz") for backend in ("chip", "golden"))
    assert len(golden.cells) > 100
    np.testing.assert_equal(vars(chip), vars(golden))
    done = cli("verify model.npz --data more --sim amaranth --images 1")
    assert (done["images"], done["mismatches"]) == (1, 0)
    assert "nothing to learn or classify" in refused("predict model.npz face.png")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("retina face.png cut.png", "cut.png is truncated or damaged"),
        ("retina wide.png", "4097 wide and 1 high, and the limit is 4096"),
        ("retina wide.png --size 600 --backend rtl", "up to 512 pixels on a side"),
        ("retina net.toml", "not a picture"),
        ("retina code.npz", "needs --decode"),
        ("retina --decode face.png", "not a spike code file"),
        ("retina --decode code.npz --size 9", "--size has no use with --decode"),
        ("retina --decode code.npz --method focal", "is a plain code"),
        ("retina --compare face.png", "takes two pictures"),
        ("retina --compare face.png more/flat.png", "70 by 50 and 9 by 5"),
        ("retina --method best", "there are plain, focal, lsqr"),
        ("retina --method focal --backend rtl", "software only"),
        ("retina --method focal --table table.npz", "fitted for plain codes"),
        ("retina --spikes 0", "at least 1"),
        ("retina --size 0", "size must be from 1 to 2048"),
        ("retina --net edge", "only a retina without layers"),
        ("retina --backend board", "needs --port"),
        ("retina black.png --fit", "no cell fires"),
        ("train retina-64 --out model.npz", "nothing to learn"),
        ("verify retina-64 --learn", "nothing to learn"),
        ("verify retina-64 --images 9", "from 1 to 8"),
        ("export retina-64 --lanes 3 --out out", "1, 2, 4 or 8"),
    ],
)
def test_bad_input(refused, command, message):
    Path("cut.png").write_bytes(Path("face.png").read_bytes()[:900])
    Image.new("L", (4097, 1)).save("wide.png")
    Image.new("L", (4, 4)).save("black.png")
    snnhw.RankCode(2, 3, 1, np.arange(1)).save("code.npz")
    snnhw.RankTable(np.ones(1), np.ones(1)).save("table.npz")
    assert message in refused(command)


def test_a_retina_that_is_too_large_names_a_board_that_it_fits(cli):
    said = cli("synth retina-256 --out out", status=1)["error"]
    assert "SPRAMs, and the iCE40 UP5K has 4" in said
    assert "--board ulx3s-85f" in said


def test_rank_order_learns_the_sample(sample):
    assert snnhw.train("rank-order", sample, epochs=4).accuracy > 0.88
