import hashlib
import http.server
import threading
from functools import partial

import numpy as np
import pytest

import snnhw
from snnhw.data import sources


def test_the_sample_has_500_of_each_digit_in_disjoint_splits(sample):
    assert np.bincount(sample.train.labels).tolist() == [400] * 10
    assert np.bincount(sample.test.labels).tolist() == [100] * 10
    train, test = (
        {image.tobytes() for image in split.images} for split in (sample.train, sample.test)
    )
    assert not train & test


@pytest.fixture
def mirror(monkeypatch, tmp_path):
    """A local server that offers the sample's files under MNIST's names."""
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=sources.SAMPLE)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(sources, "MNIST_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / name)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


def stop(server):
    server.shutdown()
    server.server_close()


def test_mnist_is_downloaded_once(mirror, monkeypatch, sample):
    hashes = {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest()
        for path in sources.SAMPLE.glob("*.gz")
    }
    monkeypatch.setattr(sources, "MNIST_SHA256", hashes)
    snnhw.load_data("mnist")
    stop(mirror)
    np.testing.assert_array_equal(snnhw.load_data("mnist").train.images, sample.train.images)


def test_a_download_with_the_wrong_checksum_is_not_kept(mirror, tmp_path):
    with pytest.raises(snnhw.InputError, match="wrong checksum"):
        snnhw.load_data("mnist")
    assert not list(tmp_path.rglob("*.gz"))


def test_offline_the_message_says_what_else_to_do(mirror):
    stop(mirror)
    with pytest.raises(snnhw.InputError, match=r"can't download .* a folder of IDX files"):
        snnhw.load_data("mnist")
