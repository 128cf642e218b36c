"""How many trainings this computer has the cores and the memory to run at once."""

from contextlib import suppress
from pathlib import Path

import loky
import psutil

from snnhw.data.arrays import bytes_of
from snnhw.data.dataset import Dataset

WORKER_BYTES = 400 * 2**20  # Without its data, and while Numba compiles.
COPIES = 5  # The samples and their spikes take this many times the samples' bytes.
SYNTHESIS_BYTES = 1500 * 2**20
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")  # psutil reports the host's memory.


def usual_jobs(data: Dataset, synthesis: bool) -> int:
    data_bytes = COPIES * sum(bytes_of(split.images) for split in (data.train, data.test))
    job_bytes = WORKER_BYTES + data_bytes + SYNTHESIS_BYTES * synthesis
    free_bytes = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # Without a limit the file is missing, or says "max".
        free_bytes = min(free_bytes, int(CONTAINER_LIMIT.read_text()))
    return max(min(loky.cpu_count(), free_bytes // job_bytes), 1)
