"""The cocotb test that runs inside a Verilog simulator and carries out the bench's jobs."""

import json
import os
from contextlib import suppress
from multiprocessing.connection import Client
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge

from snnhw.fpga.netlist import Port
from snnhw.sim.bench import CLOCK_NS, Capture, Driver, Job
from snnhw.sim.cocotb_bench import ADDRESS_VARIABLE
from snnhw.spec.errors import CheckError


@cocotb.test()
async def serve_jobs(dut: Any) -> None:
    host, number, key = json.loads(os.environ[ADDRESS_VARIABLE])
    connection = Client((host, number), authkey=key.encode())
    with connection, suppress(EOFError, ConnectionError):
        ports: list[Port] = connection.recv()
        for port in ports:
            inputs = [port.valid, *port.payload] if port.into_design else [port.ready] * port.stalls
            for wire in inputs:
                dut[wire].value = 0
        Clock(dut.clk, CLOCK_NS, unit="ns", impl="gpi").start(start_high=False)
        dut.rst.value = 1
        await ClockCycles(dut.clk, 2)
        dut.rst.value = 0

        cycle = 0
        while True:
            try:
                capture = await run_job(dut, ports, connection.recv(), cycle)
            except CheckError as error:
                connection.send(error)
                return
            connection.send(capture)
            cycle = capture.end_cycle


async def run_job(dut: Any, ports: list[Port], job: Job, cycle: int) -> Capture:
    driver, edge = Driver(ports, job, cycle), RisingEdge(dut.clk)

    def read(wire: str) -> int:
        value = dut[wire].value
        try:
            return int(str(value), 2)
        except ValueError:
            raise CheckError(f"{wire} is undefined ({value}) in cycle {driver.cycle}") from None

    while True:
        for wire, value in driver.drive().items():
            dut[wire].value = value
        if not driver.running:
            return driver.capture()
        await edge
        driver.sample(read)
