import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from snnhw.flows import machine
from snnhw.flows.sweep import job
from snnhw.flows.sweep.pool import Holdout, Pool, StepFailed, Task
from snnhw.flows.sweep.store import code_version
from tests import sweeps
from tests.sweeps import PATIENCE, files_in, is_gone, wait_until, workers_of

ROOT = str(Path(__file__).parents[3])
ONE_TASK = """
from snnhw.flows.sweep import pool, store
from tests import sweeps
workers = pool.Pool()
workers.run(pool.Task(sweeps.{work}, store.code_version()), pool.Holdout("one", "data"))
workers.close()
"""


def hear_ctrl_c():
    """A shell makes its background jobs ignore it, and their children inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.fixture
def start(tmp_path):
    """Runs Python on these words, with its own folder for temporary files."""
    started = []
    (tmp_path / "tmp").mkdir()
    environment = os.environ | {"PYTHONPATH": ROOT, "TMPDIR": str(tmp_path / "tmp")}

    def python(*words):
        command = [sys.executable, *words]
        started.append(
            psutil.Popen(
                command,
                env=environment,
                stderr=subprocess.PIPE,
                text=True,
                process_group=0,
                preexec_fn=hear_ctrl_c,
            )
        )
        return started[-1]

    yield python
    for process in started:
        with process:
            if process.poll() is None:
                process.kill()


def test_a_worker_is_kept_until_it_fails_and_then_costs_only_its_step(capfd, monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)  # As in a Dask worker.
    pool, data = Pool(), Holdout("one", "data")

    def run(work, data=data, version=None):
        return pool.run(Task(work, version or code_version()), data).values

    first = run(sweeps.introduce)
    assert (first["data"], first["threads"]) == ("data", "1")
    assert run(sweeps.introduce, Holdout("one", "not sent")) == first
    assert run(sweeps.introduce, Holdout("two", "other")) == first | {"data": "other"}
    with ThreadPoolExecutor(1) as thread:
        bystander = thread.submit(run, sweeps.wait_for_a_go)
        wait_until(Path("started").exists)
        with pytest.raises(StepFailed, match="SIGKILL, perhaps for lack of memory"):
            run(sweeps.die)
        Path("go").touch()
        assert bystander.result() == {"pid": first["pid"]}
    with pytest.raises(StepFailed, match="its process stopped: last words"):
        run(sweeps.give_up)
    with pytest.raises(StepFailed, match="ZeroDivisionError"):
        run(sweeps.divide_by_zero)
    with pytest.raises(StepFailed, match=r"the sweep began with 0\.0"):
        run(sweeps.introduce, version="0.0")
    last = psutil.Process(run(sweeps.introduce)["pid"])
    pool.close()
    assert last.pid != first["pid"] and not last.is_running()
    assert capfd.readouterr() == ("", "")


def test_stopping_the_workers_prints_no_warning(start):
    parent = start("-c", ONE_TASK.format(work="show_a_bar"))
    assert (parent.communicate(timeout=PATIENCE)[1], parent.returncode) == ("", 0)


def test_neither_a_worker_nor_its_tool_outlives_a_killed_parent(start):
    parent = start("-c", ONE_TASK.format(work="run_a_tool"))
    wait_until(Path("started").exists)
    descendants = parent.children(recursive=True)
    (worker,) = workers_of(parent)
    assert len(worker.children()) == 1
    parent.kill()
    wait_until(lambda: all(map(is_gone, descendants)))
    assert not list(Path("tmp").iterdir())


def test_a_killed_script_without_a_guard_is_resumed(start, inline, digits):
    options = {"vary": ["neurons=10..40:10", "lanes=2"], "epochs": 5}
    Path("arguments").write_bytes(pickle.dumps((digits, options)))
    Path("script.py").write_text(
        "import pickle; from snnhw.flows.sweep.job import sweep\n"
        "data, options = pickle.load(open('arguments', 'rb'))\n"
        "sweep('edge', data, jobs=1, **options)\n"
    )
    script = start("script.py")

    def stored():
        return len(list(Path("sweep/sweep-cache").glob("*.zip")))

    wait_until(lambda: stored() >= 4)
    script.kill()
    script.wait()
    before = stored()
    job.sweep("edge", digits, **options)
    assert 0 < len(inline.taken) == 3 * 4 + 1 - before
    Path("sweep").rename("resumed")
    job.sweep("edge", digits, **options)
    assert files_in("resumed") == files_in("sweep")


def test_ctrl_c_ends_it_cleanly(start):
    command = start("-m", "snnhw", "sweep", "--epochs", "10000", "--jobs", "2")
    wait_until(lambda: len(list(Path("tmp").glob("*/log"))) == 2)
    workers, helpers = workers_of(command), command.children()
    os.killpg(command.pid, signal.SIGINT)  # A terminal sends it to the workers too.
    assert (command.communicate(timeout=PATIENCE)[1], command.returncode) == (
        "snnhw: interrupted\n",
        130,
    )
    assert len(workers) == 2 and all(map(is_gone, workers)) and not list(Path("tmp").iterdir())
    wait_until(lambda: all(map(is_gone, helpers)))


@pytest.mark.parametrize(
    ("cores", "limit", "free_mib", "jobs"),
    [(4, "max", 4096, 4), (2, "max", 4096, 2), (4, 1300 * 2**20, 4096, 3), (4, "max", 1, 1)],
)
def test_jobs_follow_the_cores_and_the_memory(cores, limit, free_mib, jobs, digits, monkeypatch):
    Path("memory.max").write_text(f"{limit}\n")
    monkeypatch.setattr(machine, "CONTAINER_LIMIT", Path("memory.max"))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=free_mib << 20))
    monkeypatch.setattr(machine.loky, "cpu_count", lambda: cores)
    assert machine.usual_jobs(digits, synthesis=False) == jobs


@pytest.mark.thorough
def test_a_real_synthesis(digits):
    vary = {"neurons": [10], "lanes": [1], "kernel": [[[1]]]}
    done = job.sweep("edge", digits, vary=vary, epochs=1, synth=True)
    point = done.best
    assert point.placed.fmax_mhz >= 42 and point.bitstream.stat().st_size > 100_000
    assert point.bitstream.with_name("build.json").exists()
    assert f"<td>{point.placed.resources['logic_cells']['used']:,}</td>" in done.report.read_text()
