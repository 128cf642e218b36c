import pytest
from amaranth.sim import Simulator

from snnhw.hdl.port.lights import Lights

CLOCK_MHZ = 20e-6  # A blink lasts 4 cycles.
PERIOD = 2 * 4 * 16


def shown(leds, *, booting=0, has_model=1, label=None):
    """For each LED, whether it is lit in each cycle of a period."""
    lights, seen = Lights(leds, 10, CLOCK_MHZ), []

    async def bench(ctx):
        ctx.set(lights.booting, booting)
        ctx.set(lights.has_model, has_model)
        ctx.set(lights.label.valid, label is not None)
        ctx.set(lights.label.payload, label or 0)
        await ctx.tick()
        ctx.set(lights.label.valid, 0)
        ctx.set(lights.label.payload, 0)
        for _ in range(PERIOD):
            await ctx.tick()
            seen.append(ctx.get(lights.leds))

    simulator = Simulator(lights)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return ["".join(str(lights >> n & 1) for lights in seen) for n in range(leds)]


@pytest.mark.parametrize("leds", [1, 2, 8])
def test_the_first_led_shows_the_state_and_the_others_wait_for_an_image(leds):
    dark = ["0" * PERIOD] * (leds - 1)
    assert shown(leds, booting=1, has_model=0) == ["0" * PERIOD, *dark]
    assert shown(leds) == ["1" * PERIOD, *dark]
    assert "1111000011110000" in shown(leds, has_model=0)[0]


@pytest.mark.parametrize("label", [0, 6, 9])
def test_enough_leds_show_the_class_in_binary(label):
    assert shown(5, label=label)[1:] == [str(label >> n & 1) * PERIOD for n in range(4)]


@pytest.mark.parametrize("label", [0, 6, 9])
def test_too_few_flash_it_and_pause(label):
    assert shown(4, label=label)[1] == ("11110000" * (label + 1)).ljust(PERIOD, "0")
