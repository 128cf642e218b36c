"""A board's top level."""

from contextlib import suppress
from typing import Any

from amaranth import ClockDomain, Elaboratable, Module, Value
from amaranth.build.res import ResourceError
from amaranth.lib import io

from snnhw.fpga.baud import cycles_per_bit
from snnhw.fpga.boards import Board
from snnhw.fpga.clock import Clock
from snnhw.hdl.build import AnyCore
from snnhw.hdl.port.serial_core import SerialCore, Surroundings

FLASH = "spi_flash_1x"


class Top(Elaboratable):
    """The core on the board's serial port, flash and LEDs, clocked by its PLL.

    `stamp` is that of the model which the core was given, and which the flash must hold.
    """

    def __init__(self, core: AnyCore, board: Board, stamp: int = 0) -> None:
        self.board = board
        resources = board.make_platform().resources
        self.leds = sorted(number for name, number in resources if name == "led")
        around = Surroundings(board.clock_mhz, len(self.leds), (FLASH, 0) in resources)
        self.serial = SerialCore(core, cycles_per_bit(board.clock_mhz, board.baud), around, stamp)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.domains.sync = sync = ClockDomain()
        m.submodules.clock = Clock(self.board, sync)
        m.submodules.serial = serial = self.serial

        def drive(name: str, pin: Any, value: Value | int) -> None:
            m.submodules[name] = buffer = io.Buffer(io.Direction.Output, pin)
            m.d.comb += buffer.o.eq(value)

        def sense(name: str, pin: Any, target: Value) -> None:
            m.submodules[name] = buffer = io.Buffer(io.Direction.Input, pin)
            m.d.comb += target.eq(buffer.i)

        uart = platform.request("uart", dir="-")
        sense("rx", uart.rx, serial.rx)
        drive("tx", uart.tx, serial.tx)

        if serial.boots:
            flash = platform.request(FLASH, dir="-")
            drive("flash_select", flash.cs, serial.flash.select)
            drive("flash_clock", flash.clk, serial.flash.clock)
            drive("flash_copi", flash.copi, serial.flash.copi)
            sense("flash_cipo", flash.cipo, serial.flash.cipo)
            for unused in ("wp", "hold"):
                if hasattr(flash, unused):
                    drive(f"flash_{unused}", getattr(flash, unused), 0)

        for lit, number in zip(serial.leds, self.leds, strict=False):
            with suppress(ResourceError):  # Some boards wire an LED to one of the pins above.
                drive(f"led_{number}", platform.request("led", number, dir="-"), lit)
        return m
