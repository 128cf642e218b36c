"""The steps that workers run. Each takes the data first, and leaves no file behind."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from snnhw.data.dataset import Dataset
from snnhw.flows.backends import SOFTWARE
from snnhw.flows.estimation import IMAGES, estimate_cycles, estimate_size
from snnhw.flows.hardware import synth
from snnhw.flows.sweep.point import Status
from snnhw.flows.sweep.store import Result
from snnhw.flows.training import Evaluation, Trained
from snnhw.flows.training_record import TrainingRecord, record_training
from snnhw.fpga.boards import Board
from snnhw.fpga.synthesis import FAMILIES
from snnhw.fpga.tools import cache_folder, run_tool
from snnhw.ir.graph import lower
from snnhw.model.file import Model, load_model
from snnhw.report.curves import History
from snnhw.spec.errors import CheckError, InputError, ToolError
from snnhw.spec.network import Network

MODEL = "model.npz"


def attempt(step: Callable[..., Result], arguments: tuple[Any, ...], data: Dataset) -> Result:
    """Run a step. Bad input would be refused again, so the refusal is stored as its result."""
    try:
        return step(data, *arguments)
    except InputError as error:
        return Result({"refusal": Status.INVALID, "reason": str(error)})


def size(_: Dataset, network: Network, board: Board, lanes: int | None) -> Result:
    return Result(asdict(estimate_size(network, board, lanes)))


def learn(data: Dataset, network: Network, backend: str = "golden") -> Result:
    with _machine_lock("numba"):  # So that only one worker compiles the kernels.
        SOFTWARE[backend](lower(network)).learn(data.train.images[:2], data.train.labels[:2])
    record = record_training(network, data, backend)
    parts = {"test": record.trained.test, "history": record.history}
    values = {name: _to_lists(asdict(part)) for name, part in parts.items()}
    with tempfile.TemporaryDirectory() as folder:
        model = record.trained.model.save(Path(folder, MODEL)).read_bytes()
    return Result(values | {"accuracy": record.trained.accuracy}, {MODEL: model})


def learn_in_float(data: Dataset, network: Network) -> Result:
    return learn(data, network, "float")


def recall(data: Dataset, learned: Result) -> TrainingRecord:
    """Rebuild the record of a training from the stored result of `learn`."""
    test, history = (_to_arrays(learned.values[name]) for name in ("test", "history"))
    trained = Trained(
        _model_from(learned.files[MODEL]), Evaluation(**test), images_per_second=np.nan
    )
    return TrainingRecord(trained, data, History(**history), "validation")


def speed(data: Dataset, _: Network, board: Board, lanes: int | None, model: bytes) -> Result:
    cycles = estimate_cycles(_model_from(model), board, data.test.images[:IMAGES], lanes=lanes)
    # A fraction of a cycle is noise, and should put no point on the front.
    return Result({"cycles_per_image": round(cycles)})


def build(_: Dataset, __: Network, board: Board, lanes: int | None, model: bytes) -> Result:
    _compile_tools(board.chip.family)
    with tempfile.TemporaryDirectory() as folder:
        try:
            built = synth(_model_from(model), folder, board=board.name, lanes=lanes)
            values = {key: getattr(built, key) for key in ("fmax_mhz", "resources", "clock_mhz")}
        except CheckError as error:
            values = {"refusal": Status.NOT_BUILT, "reason": _without_log(error)}
        except ToolError as error:
            raise ToolError(_without_log(error)) from None
        return Result(
            values, {file.name: file.read_bytes() for file in sorted(Path(folder).iterdir())}
        )


@cache
def _compile_tools(family: str) -> None:
    """Fill YoWASP's cache under a lock: writing it would crash a worker that runs from it."""
    with _machine_lock("yowasp"), tempfile.TemporaryDirectory() as folder:
        for tool in FAMILIES[family].tools:
            with suppress(ToolError):  # Not all of them know the option.
                run_tool(tool, ["--version"], Path(folder))


@contextmanager
def _machine_lock(name: str) -> Iterator[None]:
    with ExitStack() as stack:
        with suppress(OSError):  # A cluster's node may have no home to write to.
            stack.enter_context(FileLock(cache_folder() / f"{name}.lock"))
        yield


def _model_from(model: bytes) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, MODEL)).write_bytes(model)
        return load_model(path)


def _without_log(error: Exception) -> str:
    """The error's message without the log's path, which is in a temporary folder."""
    return str(error).partition(" (the tools' log is")[0]


def _to_lists(values: dict[str, Any]) -> dict[str, Any]:
    return {name: np.asarray(value).tolist() for name, value in values.items()}


def _to_arrays(values: dict[str, Any]) -> dict[str, Any]:
    return {
        name: np.array(value) if isinstance(value, list) else value
        for name, value in values.items()
    }
