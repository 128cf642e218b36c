"""Running the steps of a sweep on a Dask cluster.

Each Dask worker passes its tasks to a `Pool` of its own. So a crash costs one step, as it does
locally, and each of the worker's threads gets a whole process.
"""

import copy
import logging
import re
import threading
import warnings
from concurrent.futures import CancelledError
from typing import Any

from snnhw.flows.sweep.pool import Holdout, Pool, StepFailed, Task
from snnhw.flows.sweep.store import Result, code_version
from snnhw.spec.errors import InputError, ToolError

ADDRESS = re.compile(r"((tcp|tls|wss?)://)?[^\s/]+:\d{1,5}")
CONNECT_SECONDS = 5
WORKER_SECONDS = 30
MIN_QUEUED = 32  # Tasks submitted at once, so that workers which join later find some.


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise ToolError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
        if not ADDRESS.fullmatch(address):  # Given an empty one, Dask would choose its own.
            raise InputError(f"{address!r} is not a scheduler's address, such as tcp://HOST:8786")
        try:
            self.client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except OSError:
            raise ToolError(
                f"no Dask scheduler answers at {address}; `dask scheduler` starts one"
            ) from None
        except (ValueError, TypeError, OverflowError) as error:
            raise InputError(f"can't use the scheduler's address {address}: {error}") from None
        self.address, self.lock = address, threading.Lock()
        self.sent: dict[str, Any] = {}
        try:
            self._check()
        except BaseException:
            self.close()
            raise
        self.pool = self.client.submit(Pool, pure=False)
        self.jobs = max(2 * sum(self.client.nthreads().values()), MIN_QUEUED)

    def run(self, task: Task, data: Holdout) -> Result:
        try:
            sent = self._send(data)
            return self.client.submit(Pool.run, self.pool, task, sent, pure=False).result()
        except StepFailed:
            raise
        except (Exception, CancelledError) as error:
            if isinstance(error, CancelledError) or self.client.status != "running":
                raise ToolError(
                    f"lost the Dask scheduler at {self.address}; the same command carries on"
                ) from None
            raise StepFailed(f"{type(error).__name__}: {error}") from None

    def close(self) -> None:
        log = logging.getLogger("distributed.client")
        was_off, log.disabled = log.disabled, True  # It would log a traceback if it had lost touch.
        try:
            self.client.close()
        finally:
            log.disabled = was_off

    def _send(self, data: Holdout) -> Any:
        """Send the data once, as a task, because scattered data is lost with its workers."""
        with self.lock, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            if data.digest not in self.sent:
                self.sent[data.digest] = self.client.submit(copy.copy, data, pure=False)
            return self.sent[data.digest]

    def _check(self) -> None:
        try:
            self.client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError:
            raise ToolError(
                f"the Dask scheduler has no workers; `dask worker {self.address}` starts one"
            ) from None
        try:
            self.client.run_on_scheduler(code_version)
            versions = self.client.run(code_version)
        except Exception as error:
            raise ToolError(
                f"the Dask scheduler and its workers all need this snnhw installed ({error})"
            ) from None
        for worker, version in versions.items():
            if version != code_version():
                raise ToolError(
                    f"the Dask worker {worker} has snnhw {version}, and this is {code_version()}; "
                    "install the same on both"
                )
