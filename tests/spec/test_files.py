import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from snnhw.spec.errors import InputError
from snnhw.spec.files import about_to_write, is_sealed, sealed, write_all, write_atomically


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_on_the_last_file_leaves_all_old_files_and_no_drafts(monkeypatch, failure):
    old = {Path("a"): "old a", Path("b"): "old b"}
    write_all(old)
    outcomes = iter([None, failure])

    def fsync(_):
        if error := next(outcomes):
            raise error

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(type(failure)) as raised:
        write_all({Path("a"): "new a", Path("b"): "new b"})
    assert {path: path.read_text() for path in Path().iterdir()} == old
    assert getattr(raised.value, "filename", "b") == "b"


def test_writing_goes_through_a_symbolic_link():
    Path("link").symlink_to("target")
    write_atomically(Path("link"), "text")
    assert Path("link").is_symlink()
    assert Path("target").read_text() == "text"


def test_a_folder_or_a_path_through_a_file_is_refused():
    write_atomically(Path("folder/file"), "text")
    with pytest.raises(InputError, match="not an ordinary file"):
        write_atomically(Path("folder"), "")
    with pytest.raises(InputError, match="folder/file is not a folder"):
        write_atomically(Path("folder/file/below/x"), "")


@pytest.mark.parametrize("output", ["data/a", "data/../data/a", "soft", "hard", "folder/a"])
def test_an_input_is_refused_as_an_output_by_any_path_as_soon_as_it_is_opened(output):
    source = write_atomically(Path("data/a"), "data")
    Path("soft").symlink_to(source)
    Path("hard").hardlink_to(source)
    Path("folder").symlink_to("data")
    with pytest.raises(InputError, match="would replace data/a"), about_to_write(Path(output)):
        source.open().close()
        pytest.fail("the long work began")
    assert source.read_text() == "data"


def test_a_reader_in_a_thread_that_skips_bad_files_hides_no_refusal():
    source = write_atomically(Path("a"), "data")
    with pytest.raises(InputError, match="would replace a"), about_to_write(source):
        with suppress(InputError), ThreadPoolExecutor() as pool:
            pool.submit(source.read_text).result()


def test_a_seal_survives_other_line_ends_and_no_edit():
    path, text = Path("a.toml"), sealed("neurons = 5\n")
    assert is_sealed(write_atomically(path, text.replace("\n", "\r\n")))
    for edited in (text.replace("= 5", "= 6"), text + "# Mine.\n", "# Mine.\n" + text):
        assert not is_sealed(write_atomically(path, edited))
