"""The manual's examples, as a reader would follow them.

Blocks marked `sh` and `python` are run, a page at a time and in order, in a folder that holds only
what the reader is taken to have. A `verilog` or `toml` block is saved if its first line names a
file. Blocks marked `console` need a board, a download or a long time, and are only parsed.
"""

import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

from snnhw.cli.main import make_parser
from snnhw.data.images.scenes import PHOTOGRAPH
from tests.docs.pages import PAGES, blocks, name
from tests.support import ROOT

RUNNABLE = [page for page in PAGES if blocks(page, "sh", "python")]


@pytest.fixture
def readers_files():
    seven = Image.new("L", (200, 200), "white")
    ImageDraw.Draw(seven).line([(50, 40), (150, 40), (90, 170)], "black", 16)
    seven.save("seven.png")
    for photo in ("photo.jpg", "photo.png"):
        Image.open(PHOTOGRAPH).resize((64, 64)).save(photo)
    Path("sim").symlink_to(ROOT / "sim")


def script(page):
    for language, code in blocks(page, "sh", "python", "verilog", "toml"):
        if language == "sh":
            yield code
        elif language == "python":
            yield f"python -c {shlex.quote(code)}\n"
        elif named := re.match(r"(?://|#) (\w+\.\w+)\n", code):
            yield f"printf %s {shlex.quote(code)} > {named[1]}\n"


def follow(text):
    """The exit status and all output. Whatever is left in the background is stopped."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with Path("output.log").open("w") as log:
        shell = subprocess.Popen(
            ["bash", "-euxo", "pipefail", "-c", text],
            env=os.environ | {"PATH": path},
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            shell.wait(900)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    return shell.returncode, Path("output.log").read_text()


@pytest.mark.parametrize("page", RUNNABLE, ids=name)
def test_a_page_can_be_followed(page, readers_files):
    status, output = follow("".join(script(page)))
    assert status == 0, output[-3000:]


def test_a_failing_step_is_noticed():
    assert follow("snnhw eval absent.npz | cat\ntrue")[0] == 2


def test_every_command_shown_is_one_that_exists():
    lines = [
        line
        for page in PAGES
        for _, code in blocks(page, "sh", "console")
        for line in code.replace("\\\n", " ").splitlines()
        if line.startswith("snnhw ")
    ]
    assert len(lines) > 30
    for line in lines:
        make_parser().parse_args(shlex.split(re.split(r" [&|>]", line)[0], comments=True)[1:])
