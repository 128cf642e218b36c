"""A cocotb bench for exported Verilog. Copy it as a start for your own.

    python bench_core.py EXPORT_FOLDER [MODEL]

It loads weights.hex through the register port, lets the core learn from a few digits and classify
a few more, and checks every result against the golden model. Give MODEL if one was exported.
"""

import os
import sys
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotb_tools.runner import get_results, get_runner

import snnhw

WEIGHTS = 0x10  # The register's number, from registers.md.
IMAGES = 10


async def send(dut: Any, stream: str, **fields: int) -> None:
    for field, value in fields.items():
        dut[f"{stream}_{field}"].value = value
    dut[f"{stream}_valid"].value = 1
    await RisingEdge(dut.clk)
    while not dut[f"{stream}_ready"].value:
        await RisingEdge(dut.clk)
    dut[f"{stream}_valid"].value = 0


async def present(dut: Any, image: Any, label: int | None) -> int:
    """Learn from an image, or without a label classify it. Gives the neuron that won."""
    for value in image.ravel().tolist():
        await send(dut, "pixel", value=value, learn=int(label is not None), label=label or 0)
    while not dut.result_valid.value:
        await RisingEdge(dut.clk)
    return int(dut.result_neuron.value)


@cocotb.test()
async def learns_like_the_golden_model(dut: Any) -> None:
    export = Path(os.environ["EXPORT_FOLDER"])
    for wire in (dut.pixel_valid, dut.access_valid):
        wire.value = 0
    for wire in (dut.result_ready, dut.reply_ready, dut.rst):
        wire.value = 1
    Clock(dut.clk, 10, unit="ns", impl="gpi").start(start_high=False)
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0

    for neuron, line in enumerate((export / "weights.hex").read_text().splitlines()):
        for source, word in enumerate(line.split()):
            fields = {"number": WEIGHTS, "row": neuron, "index": source, "word": int(word, 16)}
            await send(dut, "access", write=1, **fields)

    untrained = snnhw.Model(snnhw.load_network(export / "network.toml"), {})
    model = snnhw.load_model(os.environ["MODEL"]) if os.environ["MODEL"] else untrained
    data = snnhw.load_data("sample")
    train, test = data.train[:IMAGES], data.test[:IMAGES]
    with snnhw.open_backend("golden", model) as golden:
        expected = [
            *golden.learn(train.images, train.labels).neuron,
            *golden.classify(test.images).neuron,
        ]
    found = [
        await present(dut, image, int(train.labels[n])) for n, image in enumerate(train.images)
    ]
    found += [await present(dut, image, None) for image in test.images]
    assert found == expected


def main(export: Path, model: Path | None = None) -> int:
    runner = get_runner("icarus")
    runner.build(sources=[export / "snnhw_core.v"], hdl_toplevel="snnhw_core", always=True)
    results = runner.test(
        test_module=Path(__file__).stem,
        hdl_toplevel="snnhw_core",
        extra_env={"EXPORT_FOLDER": str(export), "MODEL": str(model or "")},
    )
    tests, failures = get_results(results)  # Outside pytest, `test` passes over a failure.
    return int(failures > 0 or tests == 0)


if __name__ == "__main__":
    sys.exit(
        main(*(Path(argument).resolve() for argument in sys.argv[1:]))
        if len(sys.argv) in (2, 3)
        else __doc__
    )
