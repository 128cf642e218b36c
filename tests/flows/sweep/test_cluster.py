import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import snnhw
from snnhw.flows.sweep import cluster
from snnhw.flows.sweep.pool import Holdout, StepFailed, Task
from snnhw.flows.sweep.store import code_version
from tests import sweeps
from tests.sweeps import figures, wait_until, workers_of

ROOT = Path(__file__).parents[3]
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
ONE_THREAD = ["--nthreads", "1", "--no-nanny"]


@pytest.fixture
def dask(tmp_path):
    """Starts a scheduler or a worker, each in a folder of its own."""
    started = []

    def start(role, *words, code=ROOT):
        (folder := tmp_path / f"{role}-{len(started)}").mkdir()
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOCAL, *words]
        environment = {"PYTHONPATH": str(code), "TMPDIR": str(folder)}
        started.append(
            psutil.Popen(
                command, cwd=folder, env=os.environ | environment, stderr=subprocess.DEVNULL
            )
        )
        return started[-1]

    yield start
    for process in started:
        if process.poll() is None:
            process.kill()
        process.wait()


def test_on_a_real_cluster(dask, quick, inline, monkeypatch, tmp_path):
    """One test, because starting the processes is most of its time."""
    card = tmp_path / "scheduler.json"
    scheduler = dask("scheduler", "--port", "0", "--scheduler-file", card)
    wait_until(lambda: card.exists() and card.read_text().strip().endswith("}"))
    address = json.loads(card.read_text())["address"]
    with monkeypatch.context() as patch, pytest.raises(snnhw.ToolError, match="has no workers"):
        patch.setattr(cluster, "WORKER_SECONDS", 0.1)
        cluster.Cluster(address)

    workers = [dask("worker", address, *ONE_THREAD) for _ in range(2)]
    watcher = cluster.Cluster(address)
    watcher.client.wait_for_workers(2)

    vary = {"neurons": "10..40:10", "lanes": [2, 16], "gain": "0.1..0.4"}
    options = {"search": "optuna", "trials": 10, "generation": 4}
    remote = quick(vary, scheduler=address, jobs=None, out="remote", **options)
    assert not inline.taken
    local = quick(vary, **options)
    assert figures(remote) == figures(local)
    assert remote.best.model.read_bytes() == local.best.model.read_bytes()
    wait_until(lambda: not any(map(workers_of, workers)))

    data = Holdout("one", "data")
    with pytest.raises(StepFailed, match="SIGKILL"):
        watcher.run(Task(sweeps.die, code_version()), data)
    workers[0].kill()
    assert watcher.run(Task(sweeps.introduce, code_version()), data).values["data"] == "data"

    shutil.copytree(ROOT / "snnhw", "other/snnhw", ignore=shutil.ignore_patterns("__pycache__"))
    Path("other/snnhw/newer.py").write_text("pass")
    wait_until(lambda: len(watcher.client.nthreads()) == 1)
    dask("worker", address, *ONE_THREAD, code=tmp_path / "other")
    watcher.client.wait_for_workers(2)
    with pytest.raises(snnhw.ToolError, match="install the same on both"):
        cluster.Cluster(address)

    scheduler.kill()
    with pytest.raises(snnhw.ToolError, match="lost the Dask scheduler"):
        watcher.run(Task(sweeps.introduce, code_version()), data)
    watcher.close()


def test_a_scheduler_that_is_not_there(quick, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    with pytest.raises(snnhw.ToolError, match="no Dask scheduler answers"):
        quick("neurons=10", scheduler=f"tcp://127.0.0.1:{port}")
    assert not Path("sweep").exists()


@pytest.mark.parametrize("address", ["", " ", "tcp://127.0.0.1:port", "pigeon://loft"])
def test_an_address_that_is_none(address):
    with pytest.raises(snnhw.InputError, match="not a scheduler's address"):
        cluster.Cluster(address)


def test_without_dask(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(snnhw.ToolError, match=r"dask\[distributed\]"):
        cluster.Cluster("never used")
