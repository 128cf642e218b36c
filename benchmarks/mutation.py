"""Plant each fault of faults.toml in a copy of the gateware, and count those that the tests catch.

The tests' processes import this module, so it must not import snnhw: they would get the original.
"""

import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import pytest
from hypothesis import Phase, settings

from benchmarks.part import BenchmarkError, Figures

ROOT = Path(__file__).parents[1]
PATIENCE_SECONDS = 1800
# A test that ends in one of these has met broken Python, and not wrong hardware.
NOT_A_CATCH = ("NameError", "SyntaxError", "AttributeError", "TypeError", "DriverConflict")


@dataclass(frozen=True)
class Fault:
    file: str  # Under snnhw/.
    tests: list[str]  # Those that reach the file.
    effect: str
    right: str
    wrong: str
    harmless: str = ""  # Why no test can catch it, if none can.

    def __str__(self) -> str:
        return f"{self.file}: {self.effect}"

    def planted_in(self, source: str) -> str:
        if source.count(self.right) != 1:
            raise ValueError(f"{self}: {self.right!r} is there {source.count(self.right)} times")
        return source.replace(self.right, self.wrong)


@dataclass(frozen=True)
class Failure:
    test: str
    error: str


def load_faults() -> list[Fault]:
    listed = tomllib.loads(Path(__file__).with_name("faults.toml").read_text())
    suites = listed.pop("suites")
    return [
        Fault(file, [test for suite in part["suites"] for test in suites[suite]], *fault)
        for file, part in listed.items()
        for fault in part["faults"]
    ]


class Tester:
    """Runs tests on a copy of the project, the quickest first, until one fails.

    It is also the pytest plugin that does so, in a new process for each run.
    """

    def __init__(self, copy: Path) -> None:
        self.copy = copy
        self.seconds: dict[str, float] = {}
        self.failure: Failure | None = None

    def first_failure(self, tests: list[str]) -> Failure | None:
        answers, sender = multiprocessing.Pipe(duplex=False)
        child = multiprocessing.get_context("spawn").Process(target=self._run, args=(tests, sender))
        child.start()
        sender.close()
        try:
            if not answers.poll(PATIENCE_SECONDS):
                raise BenchmarkError(f"{' '.join(tests)} gave no verdict in {PATIENCE_SECONDS} s")
            status, failure, self.seconds = answers.recv()
        finally:
            with suppress(ProcessLookupError):  # With any simulator that a failed test has left.
                os.killpg(child.pid, signal.SIGKILL)
            child.join()
        if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            log = (self.copy / "log").read_text()
            raise BenchmarkError(f"pytest couldn't run {' '.join(tests)}:\n{log}")
        return failure

    def _run(self, tests: list[str], answers: Connection) -> None:
        os.setsid()
        os.chdir(self.copy)
        # A fault may leave a file's size and time as they were, and cached bytecode would hide it.
        os.environ |= {"PYTHONPATH": str(self.copy), "PYTHONDONTWRITEBYTECODE": "1"}
        sys.dont_write_bytecode = True
        sys.path.insert(0, str(self.copy))
        assert "snnhw" not in sys.modules
        with Path("log").open("w") as log:
            for stream in (sys.stdout, sys.stderr):
                os.dup2(log.fileno(), stream.fileno())
            # A test that plants a fault of its own might fail only because the source has changed.
            status = pytest.main(
                ["-xq", "--tb=line", "-k", "not refuted and not planted", *tests], [self]
            )
            sys.stdout.flush()
        answers.send((status, self.failure, self.seconds))

    def pytest_collection(self) -> None:
        """Any failing example will do, and shrinking one takes minutes."""
        settings.register_profile("unshrunk", settings(), phases=[Phase.explicit, Phase.generate])
        settings.load_profile("unshrunk")

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        def cost(item: Any) -> float:
            guess = 100 if item.get_closest_marker("hypothesis") else 2
            return self.seconds.get(item.nodeid, guess)

        items.sort(key=cost)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "call":
            self.seconds[report.nodeid] = report.duration

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        self.failure = self.failure or Failure(node.nodeid, call.excinfo.typename)


@contextmanager
def planted(copy: Path, fault: Fault) -> Iterator[None]:
    path = copy / "snnhw" / fault.file
    source = path.read_text()
    path.write_text(fault.planted_in(source))
    yield
    path.write_text(source)


def survivors_of(faults: list[Fault], copy: Path) -> list[Fault]:
    tester, survivors, sound_tests = Tester(copy), [], set()
    for fault in faults:
        with planted(copy, fault):
            failure = tester.first_failure(fault.tests)
        if failure is None:
            survivors.append(fault)
            print(f"  SURVIVED  {fault}. {fault.harmless}", flush=True)
            continue
        if failure.error in NOT_A_CATCH:
            raise BenchmarkError(
                f"{fault} only breaks Python: {failure.test} raised {failure.error}"
            )
        if failure.test not in sound_tests and tester.first_failure([failure.test]):
            raise BenchmarkError(f"{failure.test} fails without any fault")
        sound_tests.add(failure.test)
        print(f"  caught    {fault}  ({failure.test})", flush=True)
    return survivors


def catch(subject: Any) -> Figures:
    words = subject.faults or [""]
    faults = [fault for fault in load_faults() if any(word in str(fault) for word in words)]
    if not faults:
        raise BenchmarkError(f"no fault matches {' or '.join(words)}")
    with tempfile.TemporaryDirectory() as name:
        copy = Path(name)
        for folder in ("snnhw", "tests"):
            shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pyc*"))
        shutil.copy(ROOT / "pyproject.toml", copy)
        survivors = survivors_of(faults, copy)
    yield "faults", len(faults)
    yield "caught", len(faults) - len(survivors)
    yield "caught, %", 100 * (1 - len(survivors) / len(faults))
    yield "survivors with no reason", sum(not fault.harmless for fault in survivors)
