"""The simulated core behind the common interface."""

import numpy as np

from snnhw.hdl.core import Core
from snnhw.ir.arrays import Integers, Labels, Samples, State
from snnhw.ir.backend import Decisions, join_decisions
from snnhw.ir.memory_map import Register
from snnhw.ir.state import as_fixed
from snnhw.ir.workload import heaviest
from snnhw.sim.bench import Bench
from snnhw.sim.runner import Runner, TimedTrace
from snnhw.sim.traces import decode_trace

BATCH_VALUES = 2**19


class RtlBackend:
    def __init__(self, core: Core, bench: Bench, stall: float = 0) -> None:
        self.core, self.graph = core, core.graph
        self.runner = Runner(bench, stall, core.stage_cycles(heaviest(core.graph)).sum())

    def load(self, state: State) -> None:
        for name, values in as_fixed(self.graph, state).items():
            self.write(name, np.ones(values.shape, bool), values)

    def read_state(self) -> State:
        return {
            name: self.read(name, np.ones(register.shape, bool)).reshape(register.shape)
            for name, register in self.graph.registers.items()
        }

    def write(self, name: str, mask: np.ndarray, values: Integers) -> None:
        """Write those of a register's words that the mask selects."""
        self.runner.run({"access": _accesses(self.graph.registers[name], mask, values)}, {})

    def read(self, name: str, mask: np.ndarray) -> Integers:
        """The words that the mask selects, row after row."""
        register = self.graph.registers[name]
        reads = _accesses(register, mask, None)
        words = self.runner.run({"access": reads}, {"reply": len(reads)}).payloads["reply"]
        return register.from_words(words).ravel()

    def learn(self, images: Samples, labels: Labels) -> Decisions:
        return self._present(images, labels)

    def classify(self, images: Samples) -> Decisions:
        return self._present(images, None)

    def trace(self, samples: Samples, labels: Labels | None) -> TimedTrace:
        """Learn, or without labels classify, and record all that the trace ports show."""
        start = self.runner.cycle
        expect = {name: len(samples) * name.endswith("_done") for name in self.core.traces}
        expect["result"] = len(samples)
        captured = self.runner.run(self._stream(samples, labels), expect, may_hang=True)
        trace = decode_trace(self.core, captured)
        return TimedTrace(trace, start, captured.cycles["result"], self.runner.cycle)

    def _present(self, samples: Samples, labels: Labels | None) -> Decisions:
        self.graph.check_samples(samples, labels)
        batch_of = self.graph.input.lengths(samples).cumsum() // BATCH_VALUES
        results = []
        for batch in np.split(np.arange(len(samples)), np.flatnonzero(np.diff(batch_of)) + 1):
            if len(batch):
                send = self._stream(samples[batch], None if labels is None else labels[batch])
                results.append(self.runner.run(send, {"result": len(batch)}).payloads["result"])
        return join_decisions(Decisions(*result.T) for result in results)

    def _stream(self, samples: Samples, labels: Labels | None) -> dict[str, Integers]:
        """The core's input: rows of the value's fields, `last` if it has that, learn and label."""
        source = self.graph.input
        values, lengths = source.values(samples), source.lengths(samples)
        rows = np.zeros((len(values), values.shape[1] + source.marks_last + 2), np.int64)
        rows[:, : values.shape[1]] = values
        marked = lengths.cumsum() - (1 if source.marks_last else lengths)
        if source.marks_last:
            rows[marked, -3] = 1
        if labels is not None:
            rows[marked, -2], rows[marked, -1] = 1, labels
        return {source.port: rows}


def _accesses(register: Register, mask: np.ndarray, values: Integers | None) -> Integers:
    """Rows of (write, number, row, index, word): writes of `values`, or without them reads."""
    words = 0 if values is None else values[mask]
    fields = values is not None, register.number, *np.nonzero(mask), words
    return np.stack(np.broadcast_arrays(*fields), axis=-1)
