from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from snnhw.flows.estimation import Size
from snnhw.flows.sweep.axes import read_axes
from snnhw.flows.sweep.point import Placed, Point, pareto_front
from snnhw.flows.sweep.search import Optuna
from snnhw.fpga.boards import find_board
from snnhw.spec.description import load_network
from snnhw.spec.network import Shape

EDGE = load_network("edge").for_data(Shape(28, 28, 10))


@given(st.lists(st.none() | st.tuples(*[st.integers(0, 3)] * 3), max_size=12))
def test_the_front_is_what_nothing_beats(objectives):
    points = [SimpleNamespace(number=n, objectives=own) for n, own in enumerate(objectives)]

    def beats(one, other):
        return one and one != other and min(a - b for a, b in zip(one, other, strict=True)) >= 0

    unbeaten = [
        p
        for p in points
        if p.objectives and not any(beats(other, p.objectives) for other in objectives)
    ]
    assert sorted(pareto_front(points), key=lambda point: point.number) == unbeaten


def test_area_counts_logic_and_memory_and_prefers_placed_figures():
    size = Size(8, 120 * 784 * 8, block_rams=20, sprams=4, logic_cells=3000, shortage=None)
    up5k = Point(1, {}, EDGE, find_board("icebreaker"), None, estimate=size)
    assert up5k.area == 3000 + 20 * 16 + 120 * 784 * 8 // 256

    placed = Placed(80, {"logic_cells": {"used": 5000}, "block_rams": {"used": 50}})
    ecp5 = Point(1, {}, EDGE, find_board("ulx3s-25f"), None, estimate=size, placed=placed)
    assert ecp5.area == 5000 + 50 * 72


def test_optuna_keeps_to_the_values_and_learns_to_avoid_what_is_too_large():
    vary = ["neurons=10..1000:10", "leak=0.001..0.1:log", "weight_bits=8,4", "coding=single"]
    asked = []

    def score(generation):
        asked.extend(list(settings.values()) for settings in generation)
        sizes = (settings["layers[0].neurons"] for settings in generation)
        return [SimpleNamespace(objectives=(n, -n, 1) if n <= 250 else None) for n in sizes]

    Optuna(trials=60).run(read_axes(EDGE, vary), score, seed=1)
    neurons, leaks, bits, codings = zip(*asked, strict=True)
    assert len(neurons) == 60 and set(neurons) <= set(range(10, 1001, 10))
    assert min(leaks) >= 0.001 and max(leaks) <= 0.1
    assert (set(bits), set(codings)) == ({4, 8}, {"single"})
    assert sum(count <= 250 for count in neurons[28:]) > 16  # Blind, count would be 8.
