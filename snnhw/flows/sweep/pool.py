"""Worker processes on this computer, from loky, which needs no `__main__` guard.

A loky executor fails all its tasks when one of its processes dies. So each worker is an executor
of one process, and a crash costs only the step that was running in it.
"""

import multiprocessing
import os
import re
import shutil
import signal
import tempfile
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil
from loky import BrokenProcessPool, ProcessPoolExecutor
from tqdm import tqdm

from snnhw.flows.sweep.store import Result, code_version
from snnhw.spec.errors import SnnhwError

if TYPE_CHECKING:
    from snnhw.data.dataset import Dataset

WORKER_ENVIRONMENT = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")},
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e18",  # A worker that grows is keeping the data, not leaking.
    "PYTHONFAULTHANDLER": "",  # Its dump would bury the last line of the log.
    "PYTHONSAFEPATH": "1",  # A user's random.py must not replace Python's.
}
PARENT_POLL_SECONDS = 0.2

_dataset: Any = None  # In a worker: the data that it was sent last.


class StepFailed(Exception):
    """A step crashed or was killed. Nothing is stored, so the next run tries it again."""


@dataclass(frozen=True)
class Holdout:
    """The data of a sweep, with the validation images in the place of the test split."""

    digest: str
    dataset: "Dataset"


@dataclass(frozen=True)
class Task:
    work: Callable[["Dataset"], Result]
    version: str  # Of the sweep's snnhw, which the worker must have too.


class Pool:
    """Runs tasks in worker processes. It starts one for each thread that calls `run`."""

    def __init__(self) -> None:
        self.lock, self.closed = threading.Lock(), False
        self.workers: list[Worker] = []
        self.idle: list[Worker] = []
        # Dask makes its workers daemons, which Python forbids to have children.
        multiprocessing.current_process().daemon = False

    def run(self, task: Task, data: Holdout) -> Result:
        with self.lock:
            if self.closed:
                raise StepFailed("the sweep has ended")
            if not self.idle:
                self.workers.append(Worker())
                self.idle.append(self.workers[-1])
            worker = self.idle.pop()
        try:
            result = worker.run(task, data)
        except StepFailed:
            worker.stop()
            raise
        with self.lock:
            self.idle.append(worker)
        return result

    def close(self) -> None:
        with self.lock:
            self.closed = True
            for worker in self.workers:
                worker.stop()

    def __reduce__(self) -> tuple[Any, ...]:
        """A pool that is sent to another machine starts its own workers there."""
        return Pool, ()


class Worker:
    """One process, with a folder for its log and its temporary files."""

    def __init__(self) -> None:
        self.scratch, self.data_digest = Path(tempfile.mkdtemp(prefix="snnhw-")), ""
        self.executor = ProcessPoolExecutor(
            max_workers=1,
            initializer=_start,
            initargs=(os.getpid(), self.scratch),
            env=WORKER_ENVIRONMENT | {"TMPDIR": str(self.scratch)},
        )
        # On a cluster nothing calls `Pool.close`: Dask drops the pool when the sweep ends.
        self.stop = weakref.finalize(self, _stop, self.executor, self.scratch)

    def run(self, task: Task, data: Holdout) -> Result:
        dataset = None if self.data_digest == data.digest else data.dataset
        self.data_digest = data.digest
        try:
            return self.executor.submit(_run, task, dataset).result()
        except BrokenProcessPool as error:
            raise StepFailed(self._cause_of_death(error)) from None

    def _cause_of_death(self, error: BrokenProcessPool) -> str:
        if name := re.search(r"SIG\w+", str(error)):  # loky gives it only in its message.
            advice = ", perhaps for lack of memory: try fewer --jobs" * (name[0] == "SIGKILL")
            return f"its process was ended by {name[0]}{advice}"
        log = self.scratch / "log"
        lines = log.read_text(errors="replace").splitlines() if log.exists() else []
        return ": ".join(["its process stopped", *lines[-1:]])


def _stop(executor: ProcessPoolExecutor, scratch: Path) -> None:
    executor.shutdown(kill_workers=True)
    shutil.rmtree(scratch, ignore_errors=True)


# The rest runs in the workers.


def _start(parent_id: int, scratch: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # After Ctrl-C the parent stops its workers.
    tqdm.set_lock(threading.RLock())  # Its usual semaphore would leak when the worker is stopped.
    with (scratch / "log").open("wb") as log:  # What a library prints must not spoil --json.
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    threading.Thread(target=_end_with_parent, args=(parent_id, scratch), daemon=True).start()


def _end_with_parent(parent_id: int, scratch: Path) -> None:
    """loky's workers would outlive a parent that is killed, and so would their FPGA tools."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_id)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(PARENT_POLL_SECONDS)
    for tool in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            tool.kill()
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


def _run(task: Task, dataset: "Dataset | None") -> Result:
    global _dataset
    _dataset = dataset or _dataset
    if task.version != code_version():
        raise StepFailed(
            f"its worker has snnhw {code_version()}, and the sweep began with {task.version}"
        )
    try:
        return task.work(_dataset)
    except SnnhwError as error:
        raise StepFailed(str(error)) from None
    except Exception as error:
        raise StepFailed(f"{type(error).__name__}: {error}") from None
