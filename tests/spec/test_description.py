import dataclasses
import re
from pathlib import Path

import pytest

import snnhw
from snnhw.spec.description import PRESETS
from snnhw.spec.layer import Layer
from snnhw.spec.network import Network, Shape
from snnhw.spec.neurons import Homeostasis
from snnhw.spec.plasticity import Frozen

STDP = "[[layers]]\nplasticity.rule = 'stdp'\n"
RETINA = "[encoder]\nrule = 'retina'\n"


def load(text):
    Path("net.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return snnhw.load_network("net.toml")


@pytest.mark.parametrize("preset", PRESETS)
def test_commented_description_reads_back_the_same(preset):
    network = snnhw.load_network(preset)
    assert load(snnhw.describe(network)) == network
    shapes = {"audio": Shape(1, 8000, 3), "features": Shape(1, 7, 3)}
    shaped = (
        network.for_data(shapes.get(network.kind, Shape(9, 7, 3))) if network.layers else network
    )
    assert load(snnhw.describe(shaped)) == shaped


def test_keys_left_out_are_those_of_edge():
    edge = snnhw.load_network("edge")
    uncalibrated = dataclasses.replace(edge.training, calibrate_gain=False)
    # Keys that came after 0.2.0 default to what saved descriptions did without them.
    usual = Layer().plasticity
    later = {"field_rate": usual.field_rate, "new_low": usual.new_low}
    rule = dataclasses.replace(edge.layers[0].plasticity, **later)
    layers = (dataclasses.replace(edge.layers[0], plasticity=rule),)
    assert Network() == dataclasses.replace(edge, layers=layers, training=uncalibrated, adapt=None)
    assert load("[[layers]]\nneurons = 50").layers == (Layer(neurons=50),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[layers]]\nnuerons = 5", "layers[0].nuerons is not a key (did you mean neurons?)"),
        ("[encoder]\nspeed = 1", "the keys here are rule, kernel, floor, steps, spread, coding"),
        (
            "title = 'mine'",
            "title is not a key; the keys here are input, encoder, layers, training",
        ),
        ("[[layers]]\nweight_bits = 13", "weight_bits must be a whole number from 4 to 12, not 13"),
        ("[[layers]]\nneurons = 10.5", "layers[0].neurons must be a whole number"),
        ("[[layers]]\nneurons = true", "from 1 to 4096, not true"),
        ("[[layers]]\nneurons = '10'", 'from 1 to 4096, not "10"'),
        ("[encoder]\njitter = nan", "encoder.jitter must be a number from 0 to 1, not NaN"),
        ("[encoder]\nkernel = [[1, 2], [3, 4]]", "encoder.kernel must be a square of 1, 3, 5 or 7"),
        ("[encoder]\nkernel = [[-1]]", "at least one above 0"),
        ("[encoder]\nkernel = 3", "encoder.kernel must be a square"),
        ("[[layers]]\nplasticity.rule = 'hebb'", 'layers[0].plasticity.rule must be "reward" or'),
        (
            "[[layers]]\nplasticity = {rule = 'off', margin = 0.1}",
            'margin is not a key of rule "off"',
        ),
        ("[[layers]]\nthreshold = 4", "layers[0].threshold must be a table, not 4"),
        ("[layers]\nneurons = 5", "layers must be a list of tables, each headed [[layers]]"),
        ("input.classes = 26\n[[layers]]\nneurons = 20", "neurons must be at least 26"),
        ("[encoder]\nsteps = 4\nSteps = 5", "twice, in different letter case"),
        ("[encoder]\nsteps = 8\nspread = 9", "encoder.spread must be at most steps, 8, not 9"),
        ("encoder.coding = 'rate'", 'coding must be "single" or "periodic", not "rate"'),
        ("layers = []", "layers must hold from 1 to 8 layers, not 0"),
        ("[[layers]]\n[[layers]]", 'layers[0].plasticity.rule must be "stdp" or "off"'),
        ("[[layers]]\nrefractory = 3", 'layers[0].plasticity.rule is "reward", which learns when'),
        ("[[layers]]\ninhibition.winners = 2", "have one winner, no refractory and no homeostasis"),
        ("[[layers]]\ninhibition.rule = 'off'", "have one winner"),
        ("[[layers]]\nhomeostasis.rise = 1", "no homeostasis"),
        (STDP + "inhibition.winners = 121", "winners must be at most neurons, 120, not 121"),
        (STDP + "homeostasis.fall = 0.001", "fall must be at least weight_max / 128, 0.0078125"),
        (STDP + "weight_min = -1.2", "weight_min must be at least -weight_max, -1, not -1.2"),
        (STDP + "threshold.gain = 2", "threshold.gain must be at most 1 with this weight_max"),
        (STDP + "plasticity.start_high = 2", "start_high must be from weight_min to weight_max"),
        (STDP + "plasticity.start_low = 0.5", "start_high must be at least start_low, 0.5, not"),
        ("[[layers]]\nweight_min = 0", "imprint_silent must be from weight_min to weight_max"),
        ("input.width = 129", "input.width must be at most 128 with layers, not 129"),
        ("layers = []\n" + RETINA, "input.height must be given for a retina without layers"),
        (
            "layers = []\ninput = {height = 4, width = 4, classes = 2}\n" + RETINA,
            "must be left out",
        ),
        ("input = {height = 128, width = 128}\n" + RETINA, "gives the retina 43,690 cells"),
        (RETINA + "jitter = 0.5", 'encoder.jitter is not a key of rule "retina"'),
        ("[encoder\n", "is not valid TOML"),
        ("# nothing\n", "is empty"),
        ("[encoder]".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_wrong_description_names_the_key_and_what_is_allowed(text, message):
    with pytest.raises(snnhw.InputError, match=re.escape(message)):
        load(text)


def test_a_description_as_windows_saves_it():
    text = "\ufeff\r\n[[Layers]]\r\n\r\nNeurons = 30\r\nPlasticity.Rule = 'OFF'\r\n"
    assert load(text).layers == (Layer(neurons=30, plasticity=Frozen()),)
    assert load("Encoder.Coding = 'Periodic'").encoder.coding == "periodic"


def test_a_table_that_is_left_out_can_be_uncommented():
    text = snnhw.describe(load(STDP))
    for line in ("[layers.homeostasis]", "rise =", "fall ="):
        text = text.replace(f"# {line}", line)
    assert load(text).layers[0].homeostasis == Homeostasis()


def test_descriptions_built_in_python_are_checked_and_frozen():
    with pytest.raises(snnhw.InputError, match="neurons must be a whole number from 1"):
        Layer(neurons=0)
    with pytest.raises(dataclasses.FrozenInstanceError):
        Layer().neurons = 3


def test_an_unknown_preset_lists_the_presets():
    with pytest.raises(snnhw.InputError, match=r"neither a file nor a preset \(.*edge"):
        snnhw.load_network("egde")


def test_a_fixed_shape_must_match_the_data():
    network = load("[input]\nheight = 28\nwidth = 20\nclasses = 12")
    assert network.for_data(Shape(28, 20, 10)).shape == (28, 20, 12)
    with pytest.raises(snnhw.InputError, match="28x20 images, but the data has 20x28 images"):
        network.for_data(Shape(20, 28, 10))
    with pytest.raises(snnhw.InputError, match="12 classes, but the data has 13"):
        network.for_data(Shape(28, 20, 13))
