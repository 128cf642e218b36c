"""The bench on CXXRTL: the design compiled to native code, millions of cycles a second."""

import ctypes
import os
from ctypes import POINTER, byref, c_bool, c_double, c_int64, c_void_p
from pathlib import Path

import numpy as np

from snnhw.fpga.netlist import UNDEFINED_WEIGHTS, Port, Wired, convert
from snnhw.ir.arrays import Integers
from snnhw.sim.bench import CLOCK_NS, Bench, Capture, Job, Waveform, capture
from snnhw.sim.compiler import FASTEST, shared_library

HARNESS = Path(__file__).with_name("harness.cc")


class CxxrtlBench(Bench):
    def __init__(self, design: Wired, waveform: Waveform | None = None) -> None:
        self.ports = design.ports
        self.library = library = ctypes.CDLL(str(_build(design, waveform is not None)))
        library.bench_open.restype = c_void_p
        library.bench_run.restype = c_bool
        library.bench_cycle.restype = c_int64
        library.bench_recorded.restype = POINTER(c_int64)
        self.handle = c_void_p(library.bench_open())
        if waveform:
            window = c_int64(waveform.first_cycle), c_int64(waveform.last_cycle)
            library.bench_record(self.handle, os.fsencode(waveform.path), *window)

    def run(self, job: Job) -> Capture:
        send = {name: np.ascontiguousarray(rows, np.int64) for name, rows in job.send.items()}
        for index, port in enumerate(self.ports):
            rows = send.get(port.name)
            self.library.bench_prepare(
                self.handle,
                c_int64(index),
                c_void_p(None if rows is None else rows.ctypes.data),
                c_int64(job.expect.get(port.name, 0) if rows is None else len(rows)),
                c_bool(port.name in job.expect),
            )
        settings = c_int64(job.patience), c_double(job.stall), c_int64(job.seed)
        finished = self.library.bench_run(self.handle, *settings)
        rows = {
            port.name: self._recorded(index)
            for index, port in enumerate(self.ports)
            if port.name in job.expect
        }
        return capture(self.ports, rows, not finished, self.library.bench_cycle(self.handle))

    def close(self) -> None:
        self.library.bench_close(self.handle)
        self.handle = c_void_p()

    def _recorded(self, index: int) -> Integers:
        length = c_int64()
        start = self.library.bench_recorded(self.handle, c_int64(index), byref(length))
        return np.ctypeslib.as_array(start, (length.value,)).copy() if length else np.empty(0, int)


def _build(design: Wired, waveform: bool) -> Path:
    rtlil, visitor = design.rtlil(), _stream_visitor(design.ports)
    script = f"{UNDEFINED_WEIGHTS}; {'write_cxxrtl -g4' if waveform else FASTEST}"
    flags = ["-DWAVEFORM", f"-DCLOCK_NS={CLOCK_NS}", "-O1"] if waveform else []
    key = rtlil + script + visitor
    return shared_library(HARNESS, flags, key, lambda: convert(rtlil, script) + visitor)


def _stream_visitor(ports: list[Port]) -> str:
    """C++ that shows the harness each stream's wires."""

    def member(wire: str) -> str:
        return f"top.p_{wire.replace('_', '__')}"

    calls = []
    for index, port in enumerate(ports):
        if port.into_design:
            role, ready = "source", member(port.ready)
        else:
            role, ready = "sink", f"&{member(port.ready)}" if port.stalls else "nullptr"
        wires = [member(port.valid), ready, *map(member, port.payload)]
        calls.append(f"visitor.{role}({index}, {', '.join(wires)});")
    return (
        f"\nconstexpr int STREAM_COUNT = {len(ports)};\n"
        "template <class Top, class Visitor> void for_each_stream(Top &top, Visitor visitor) {\n"
        + "\n".join(calls)
        + "\n}\n"
    )
