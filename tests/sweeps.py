"""What the tests of sweeps share. Worker processes import the work below by its name."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from tqdm import tqdm

from snnhw.flows.sweep.store import Result

PATIENCE = 120  # Seconds. Only a failing test waits this long.


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def workers_of(process):
    """Its living children, without loky's resource trackers."""
    workers = []
    for child in process.children():
        with suppress(psutil.NoSuchProcess):
            workers += [child] * ("--process-name" in child.cmdline())
    return workers


def figures(done):
    """All that a sweep found, without the paths."""
    return [
        (
            point.settings,
            point.status,
            point.accuracy,
            point.area,
            point.cycles_per_image,
            point.on_front,
        )
        for point in done.points
    ]


def files_in(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in paths
        if "cache" not in str(path)
    }


def introduce(data):
    print("noise on standard output", flush=True)
    return Result({"pid": os.getpid(), "data": data, "threads": os.environ["OMP_NUM_THREADS"]})


def show_a_bar(_):
    return Result({"sum": sum(tqdm(range(3)))})


def die(_):
    os.kill(os.getpid(), signal.SIGKILL)


def give_up(_):
    print("last words", file=sys.stderr, flush=True)
    os._exit(3)


def wait_for_a_go(_):
    Path("started").touch()
    wait_until(Path("go").exists)
    return Result({"pid": os.getpid()})


def divide_by_zero(_):
    return 1 / 0


def run_a_tool(_):
    """Like a synthesis that takes long."""
    tool = "import pathlib, time; pathlib.Path('started').touch(); time.sleep(600)"
    subprocess.run([sys.executable, "-c", tool])
