from dataclasses import replace

import numpy as np
import pytest

import snnhw
from snnhw.flows.sweep.axes import read_axes, usual_axes
from snnhw.flows.sweep.keys import spell_path, with_values
from snnhw.flows.sweep.search import Grid
from snnhw.spec.description import PRESETS
from snnhw.spec.network import Shape
from snnhw.spec.neurons import FixedThreshold, Homeostasis
from snnhw.spec.plasticity import Stdp
from snnhw.spec.schema import to_table


def fitted(preset, classes=10):
    return snnhw.load_network(preset).for_data(Shape(28, 28, classes))


def tried(*vary, preset="edge"):
    settings = []
    Grid().run(read_axes(fitted(preset), vary), settings.extend, 0)
    return settings


def changed(*vary, preset="edge"):
    axes = read_axes(fitted(preset), vary)
    return with_values(
        fitted(preset), {path: axis.values[0] for axis in axes for path in axis.paths}
    )


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, name))
    else:
        yield path, value


CLASSIFIERS = [
    name
    for name in PRESETS
    if (network := snnhw.load_network(name)).layers and network.kind == "image"
]


@pytest.mark.parametrize("preset", CLASSIFIERS)
def test_every_key_can_be_named_and_its_value_spelled(preset):
    network = fitted(preset)
    for path, value in leaves(to_table(network)):
        (axis,) = read_axes(network, {spell_path(path): [value]})
        (again,) = read_axes(network, str(axis))
        assert axis.paths == again.paths == {path}
        assert with_values(network, {path: again.values[0]}) == (network, set())


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("neurons", "layers[0].neurons"),
        ("layers.0.neurons", "layers[0].neurons"),
        (" Layers.Neurons ", "layers[0].neurons"),
        ("steps", "encoder.steps"),
        ("refractory", "layers[0].refractory"),
        ("LANES", "lanes"),
    ],
)
def test_spellings_of_a_key(spelling, name):
    assert tried(f"{spelling}=10") == [{name: 10}]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("neurons= 40, 80 ,40,", [40, 80]),
        ("neurons=40..160", [40, 70, 100, 130, 160]),
        ("neurons=40..100:25", [40, 65, 90]),
        ("neurons=10..160:log", [10, 20, 40, 80, 160]),
        ("weight-bits=4..10", [4, 5, 6, 7, 8, 9, 10]),
        ("leak=0..1", [0, 0.25, 0.5, 0.75, 1]),
        ("leak=0.1..0.4:0.1", [0.1, 0.2, 0.3, 0.4]),
        ("leak=1e-4..1:log", [0.0001, 0.001, 0.01, 0.1, 1]),
        ("floor=-.5,0", [-0.5, 0]),
        ("spread=unset,4", [None, 4]),
        ('polarity=On,"on-off"', ["on", "on-off"]),
        ("kernel=[[1]],[[0,1,0],[1,4,1],[0,1,0]]", [[[1]], [[0, 1, 0], [1, 4, 1], [0, 1, 0]]]),
        ('threshold={rule="fixed",gain=9},{}', [{"rule": "fixed", "gain": 9}, {}]),
        ("board=ULX3S_25F,icebreaker", ["ulx3s-25f", "icebreaker"]),
    ],
)
def test_values(text, values):
    assert [value for settings in tried(text) for value in settings.values()] == values


def test_values_from_python():
    vary = {"neurons": np.arange(10, 30, 10), "steps": 4, "threshold": [FixedThreshold(gain=2)]}
    values = [axis.values for axis in read_axes(fitted("edge"), vary)]
    assert values == [[10, 20], [4], [{"rule": "fixed", "gain": 2}]]


@pytest.mark.parametrize(
    ("vary", "cause"),
    [
        ("nuerons=40", "did you mean layers[0].neurons?"),
        ("lane=4", "did you mean lanes?"),
        ("layers[1].neurons=40", "its last layer is layers[0]"),
        ("rule=off", "encoder.rule or layers[0].threshold.rule"),
        ("neurons", "has no values"),
        ("=4", "KEY=VALUES"),
        ("neurons=40,many", 'must be a whole number from 1 to 4096, not "many"'),
        ("neurons=40.5", "not 40.5"),
        ("neurons=unset", "can't be unset"),
        ("neurons=40..5000", "not 5000"),
        ("neurons=160..40", "from low to high"),
        ("neurons=40..80:0.5", "whole numbers"),
        ("neurons=40..80:0", "above 0"),
        ("neurons=40...", "a range is"),
        ("leak=0..1:log", "start above 0"),
        ("leak=nan", 'not "nan"'),
        ("leak=0..1:1e-12", "more values than"),
        ("coding=1..2", 'must be "single" or "periodic"'),
        ("kernel=[[1,2]]", "must be a square"),
        ("kernel=[[1]", "not a TOML value"),
        ("kernel=" + "[" * 5000, "nested"),
        ("threshold={gian=1}", "did you mean gain?"),
        ("threshold.rule=big", 'must be "count" or'),
        ("a_minus=0.1", "add --vary layers[0].plasticity.rule=stdp"),
        ("lanes=0", "from 1 to 128"),
        ("board=breadboard", "there is no board"),
        ("neurons=40 layers[0].neurons=80", "varied twice"),
        ("neurons=10..1000:1 steps=1..200:1 window=1..200:1 plasticity.rule=stdp", "39,640,000"),
    ],
    ids=lambda text: text[:30],
)
def test_refusals_name_the_cause(vary, cause):
    with pytest.raises(snnhw.InputError) as refusal:
        Grid().count(read_axes(fitted("edge"), vary.split()))
    assert cause in str(refusal.value)


def test_a_key_of_several_layers_needs_a_number_or_a_star():
    with pytest.raises(snnhw.InputError, match=r"or layers\[\*\]\.weight_bits for all"):
        tried("weight_bits=5", preset="paper")
    network, _ = changed("layers[*].weight_bits=5", "layers[1].neurons=30", preset="paper")
    assert [(layer.weight_bits, layer.neurons) for layer in network.layers] == [(5, 100), (5, 30)]


def test_another_rule_starts_from_its_defaults_and_takes_its_own_keys():
    network, left_out = changed("a_minus=0.2", "margin=0.1", "plasticity.rule=stdp", "rise=0.5")
    edge = fitted("edge")
    layer = replace(edge.layers[0], plasticity=Stdp(a_minus=0.2), homeostasis=Homeostasis(rise=0.5))
    assert network == replace(edge, layers=(layer,))
    assert left_out == {("layers", 0, "plasticity", "margin")}


def test_a_key_does_not_bring_back_a_table_that_is_unset():
    network, _ = changed("rise=0.5", "homeostasis=unset", preset="unsupervised")
    assert network.layers[0].homeostasis is None


def test_the_usual_grid():
    assert list(map(str, usual_axes(fitted("edge"), ranges=False))) == [
        "layers[0].neurons=20,40,60,80,120,160",
        "layers[0].weight_bits=4,5,6,8",
    ]
    assert usual_axes(fitted("edge", 50), ranges=False)[0].values == [50, 100, 120, 150]


@pytest.mark.parametrize("preset", CLASSIFIERS)
def test_the_usual_ranges_lie_around_each_preset(preset):
    own = dict(leaves(to_table(fitted(preset))))
    for axis in usual_axes(fitted(preset), ranges=True):
        assert axis.values.low <= own[min(axis.paths)] <= axis.values.high != axis.values.low
