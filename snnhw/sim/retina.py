"""A simulated retina without layers."""

import numpy as np

from snnhw.hdl.retina.core import RetinaCore
from snnhw.ir.arrays import Images, Integers
from snnhw.ir.backend import NO_DECISIONS
from snnhw.ir.trace import Trace
from snnhw.sim.bench import Bench, Capture
from snnhw.sim.runner import Runner, TimedTrace
from snnhw.sim.traces import decode_responses


class RtlRetina:
    def __init__(self, core: RetinaCore, bench: Bench, stall: float = 0) -> None:
        self.graph = core.graph
        self.runner = Runner(bench, stall, core.cycles(np.array([core.retina.encoder.spikes])))

    def rank(self, images: Images) -> list[Integers]:
        self.graph.check_samples(images)
        expect = {"spike": 0, "result": 1}
        runs = (self.runner.run({"pixel": image.reshape(-1, 1)}, expect) for image in images)
        return [captured.payloads["spike"][:, 0] for captured in runs]

    def trace(self, images: Images) -> TimedTrace:
        start, expect = self.runner.cycle, {"trace_response": 0, "spike": 0, "result": len(images)}
        captured = self.runner.run({"pixel": images.reshape(-1, 1)}, expect, may_hang=True)
        trace = Trace(_ranked(captured), [], NO_DECISIONS, decode_responses(captured))
        return TimedTrace(trace, start, captured.cycles["result"], self.runner.cycle)


def _ranked(captured: Capture) -> Integers:
    """Rows of (image, rank, cell). The results' counts divide them, so that those are checked."""
    cells, ends = captured.payloads["spike"][:, 0], np.cumsum(captured.payloads["result"])
    numbers = np.arange(len(cells))
    image = np.searchsorted(ends, numbers, side="right")
    return np.column_stack([image, numbers - np.append(0, ends)[image], cells])
