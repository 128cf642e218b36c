"""A simulated core of either kind, one job after another."""

from dataclasses import dataclass

from snnhw.ir.arrays import Integers
from snnhw.ir.trace import Trace
from snnhw.sim.bench import Bench, Capture, Job
from snnhw.spec.errors import CheckError

SHORTEST_PATIENCE = 5000
PATIENCE_FACTOR = 3  # Over the estimate for the heaviest sample, which may be too low.


@dataclass(frozen=True)
class TimedTrace:
    trace: Trace
    start_cycle: int
    result_cycles: Integers  # Fewer than the samples, if the core hung.
    end_cycle: int


class Runner:
    """A core that stays silent for much longer than its `heaviest_cycles` has hung."""

    def __init__(self, bench: Bench, stall: float, heaviest_cycles: float) -> None:
        self.bench, self.stall = bench, stall
        self.patience = SHORTEST_PATIENCE + int(PATIENCE_FACTOR * heaviest_cycles)
        self.cycle = self.jobs = 0

    def run(
        self, send: dict[str, Integers], expect: dict[str, int], may_hang: bool = False
    ) -> Capture:
        self.jobs += 1
        captured = self.bench.run(Job(send, expect, self.patience, self.stall, self.jobs))
        self.cycle = captured.end_cycle
        if captured.hung and not may_hang:
            raise CheckError(f"the simulated core stopped answering by cycle {self.cycle:,}")
        return captured
