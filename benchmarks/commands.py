"""Whole commands, each in a process of its own: their time and their memory."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import psutil

import snnhw
from benchmarks.part import BenchmarkError, Figures
from benchmarks.subject import Subject
from snnhw.ir.graph import lower
from snnhw.ir.schedule import images_shown

SNNHW = (sys.executable, "-m", "snnhw")
POLL_SECONDS = 0.05


class Ran(NamedTuple):
    seconds: float
    mebibytes: float  # The peak of all its processes together. Shared pages count for each.
    answer: dict[str, Any]


def watched(*command: str | Path) -> Ran:
    """Run a command that prints JSON."""
    peak, started = 0, time.perf_counter()
    with psutil.Popen(command, stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(process.memory_info().rss for process in family))
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=POLL_SECONDS)
        seconds, (output, _) = time.perf_counter() - started, process.communicate()
    if process.returncode:
        raise BenchmarkError(f"{' '.join(map(str, command))} ended with {process.returncode}")
    return Ran(seconds, peak / 2**20, json.loads(output))


def run_snnhw(*words: str | Path) -> Ran:
    with tempfile.TemporaryDirectory() as folder:
        return watched(*SNNHW, *words, "--out", Path(folder, "out"), "--json")


def compile_kernels(preset: str) -> None:
    """Into Numba's cache, where a user's second run finds them."""
    snnhw.train(preset, "sample", epochs=1)


def help_time(_: Subject) -> Figures:
    times = []
    for _ in range(9):
        started = time.perf_counter()
        subprocess.run([*SNNHW, "--help"], check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - started)
    yield "time, s", median(times)


def main_job(_: Subject) -> Figures:
    """On the embedded sample."""
    ran = run_snnhw("run")
    yield "time, s", ran.seconds
    yield "peak memory, MiB", ran.mebibytes


def training(subject: Subject, preset: str) -> Figures:
    compile_kernels(preset)
    ran = run_snnhw("train", preset, *subject.options)
    network = snnhw.load_network(preset).with_training(epochs=subject.epochs)
    network = network.for_data(subject.data.shape)
    rate = ran.answer["images_per_second"]
    yield "images/s", rate
    yield "in all, s", images_shown(lower(network), len(subject.data.train)) / rate
    yield "peak memory, MiB", ran.mebibytes


def compare(subject: Subject) -> Figures:
    compile_kernels("edge")
    ran = run_snnhw("compare", "edge", *subject.options)
    yield "time, s", ran.seconds
    yield "float, %", 100 * ran.answer["in_float"]["mean"]
    for width in ran.answer["widths"]:
        bits, learned = f"{width['bits']} bits", width["learned"]
        yield f"{bits}, quantised, %", 100 * width["quantised"]["mean"]
        yield f"{bits}, learned, %", 100 * learned["mean"]
        yield f"{bits}, its gap is clear, 1 or 0", learned["clear"]
        lowest = min(learned["over_seeds"][0], learned["over_images"][0])
        yield f"{bits}, the loss that the intervals allow, points", -100 * lowest


def sweep(subject: Subject) -> Figures:
    compile_kernels("edge")
    ran = run_snnhw("sweep", "edge", *subject.options)
    yield (
        "points that didn't fail",
        sum(point["status"] != "failed" for point in ran.answer["points"]),
    )
    yield "time, s", ran.seconds
    yield "peak memory, MiB", ran.mebibytes


def memory(subject: Subject) -> Figures:
    """One epoch of `edge`, from an .npz file that holds the data once, and ten times."""
    compile_kernels("edge")
    splits = {"train": subject.data.train, "test": subject.data.test}
    arrays = {f"x_{name}": split.images for name, split in splits.items()}
    arrays |= {f"y_{name}": split.labels for name, split in splits.items()}
    peaks = {}
    for times in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "data.npz")
            np.savez(
                path, **{name: np.concatenate([array] * times) for name, array in arrays.items()}
            )
            peaks[times] = run_snnhw("train", "edge", "--data", path, "--epochs", "1").mebibytes
        yield f"peak memory with {times}x the data, MiB", peaks[times]
    added = 9 * sum(split.images.size for split in splits.values())
    yield "bytes for each added pixel", (peaks[10] - peaks[1]) * 2**20 / added
