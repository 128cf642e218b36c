"""Small networks and data for tests."""

import inspect
import struct
import textwrap
from pathlib import Path

import numpy as np
import pytest

import snnhw
from snnhw.flows.estimation import estimate_cycles, mapped_cycles
from snnhw.flows.inputs import model_for_hardware
from snnhw.flows.lockstep import Lockstep
from snnhw.flows.retina_lockstep import RetinaLockstep
from snnhw.fpga.boards import BOARDS
from snnhw.hdl.build import build_core
from snnhw.ir.graph import lower
from snnhw.ir.mapping import map_graph, overlapped
from snnhw.ir.schedule import shuffles
from snnhw.ir.state import as_fixed, initial_state
from snnhw.model.file import Model
from snnhw.sim.simulators import SIMULATORS
from snnhw.spec.network import Network
from snnhw.spec.schema import from_table

ROOT = Path(__file__).parents[1]


def small_network(height=5, width=6, classes=3, encoder=(), plasticity=(), gain=0.3, **layer):
    """Learns fast and from most images, so that a few dozen reach every part of the rule."""
    rule = dict(plasticity)
    if rule.get("rule") != "off":
        rule = {"a_plus": 0.2, "tau_plus": 3, "margin": 0.3} | rule
    layer = {"neurons": 7, "leak": 0.125, "threshold": {"gain": gain}, "plasticity": rule} | layer
    return from_table(
        [Network],
        {
            "input": {"height": height, "width": width, "classes": classes},
            "encoder": {"kernel": [[0, 1, -1], [2, 5, 0], [-3, 1, 1]], "steps": 5} | dict(encoder),
            "layers": [layer],
        },
    )


def stdp_layer(plasticity=(), **layer):
    """Fires in most images, and changes its weights by much."""
    rule = {"rule": "stdp", "window": 2, "tau_plus": 2, "rate": 0.6, "start_high": 0.9}
    layer = {"neurons": 5, "leak": 0.1, "threshold": {"gain": 0.15}} | layer
    return layer | {"plasticity": rule | dict(plasticity)}


def conv_layer(neurons=3, plasticity=(), threshold=0.8, **convolution):
    threshold = {"rule": "fixed", "gain": threshold}
    return stdp_layer(plasticity, neurons=neurons, threshold=threshold, convolution=convolution)


REWARD_LAYER = {
    "neurons": 4,
    "threshold": {"gain": 0.3},
    "plasticity": {"a_plus": 0.2, "margin": 0.3},
}


def layered_network(*layers, height=4, width=5, classes=3, stages=(), **encoder):
    return from_table(
        [Network],
        {
            "input": {"height": height, "width": width, "classes": classes},
            "encoder": {"kernel": [[0, 1, -1], [2, 5, 0], [-3, 1, 1]], "steps": 7} | encoder,
            "layers": list(layers),
            "training": {"stages": list(stages)},
        },
    )


def noisy_images(network, count, seed=0):
    """Each class is a random pattern under noise."""
    height, width, classes = network.shape
    random = np.random.RandomState(seed)
    patterns = random.rand(classes, height, width) < 0.4
    labels = random.randint(classes, size=count).astype(np.uint8)
    lit = patterns[labels] ^ (random.rand(count, height, width) < 0.15)
    return (lit * random.randint(40, 256, lit.shape)).astype(np.uint8), labels


def fresh_model(network, weights=None):
    state = as_fixed(lower(network), initial_state(lower(network)))
    if weights is not None:
        state["layer0.weights"][:] = weights
    return Model(network, state)


def excitable_model(network):
    """Frozen layers start with no weights, so that nothing after them would ever happen."""
    model, random = fresh_model(network), np.random.RandomState(0)
    for number, layer in enumerate(network.layers):
        if layer.plasticity.rule == "off":
            weights = model.state[f"layer{number}.weights"]
            weights[:] = random.randint(2 ** (layer.weight_bits - 1), size=weights.shape)
    return model


def core_for(network, lanes, spram=False, state=None):
    return build_core(graph := lower(network), map_graph(graph, lanes, spram), state)


def thorough(*values):
    """A case for `parametrize` that only `make test-all` runs."""
    return pytest.param(*values, marks=pytest.mark.thorough)


def lockstep(
    model,
    images,
    labels=None,
    *,
    lanes=2,
    spram=False,
    overlap=False,
    sim="amaranth",
    stall=0,
    **run,
):
    """Any run that nothing stalls also checks the estimate of cycles."""
    mapping, kind = (
        map_graph(model.graph, lanes, spram),
        Lockstep if model.graph.layers else RetinaLockstep,
    )
    mapping = overlapped(model.graph, mapping) if overlap else mapping
    result = kind(model, mapping, SIMULATORS[sim], images, labels, stall).run(**run)
    if not (stall or result.mismatch) and len(images) >= 20:
        # A toy's image takes so few cycles that each state machine's idle cycles count.
        estimate = mapped_cycles(model, mapping, images, labels)
        assert estimate == pytest.approx(result.cycles_per_image, rel=0.15, abs=25)
    return result


def verify_and_estimate(net, data, *, images, learn=False, board="icebreaker"):
    """`verify`, for a model or for learning from scratch. The estimate must be within 10%."""
    result = snnhw.verify(net, data, board=board, learn=learn, images=images)
    model, split = model_for_hardware(net, data), data.test[:images]
    if learn:
        split = data.train[next(shuffles(model.graph, len(data.train)))[:images]]
    estimate = estimate_cycles(model, BOARDS[board], split.images, split.labels if learn else None)
    assert estimate == pytest.approx(result.cycles_per_image, rel=0.1)
    return result


def idx_bytes(array):
    return (
        struct.pack(f">3sB{array.ndim}I", b"\0\0\x08", array.ndim, *array.shape) + array.tobytes()
    )


def write_idx_folder(folder, train, test):
    folder.mkdir(exist_ok=True)
    for name, (images, labels) in (("train", train), ("t10k", test)):
        (folder / f"{name}-images-idx3-ubyte").write_bytes(idx_bytes(images))
        (folder / f"{name}-labels-idx1-ubyte").write_bytes(idx_bytes(labels))
    return folder


def plant(monkeypatch, owner, method, right, wrong):
    """Put a fault into the gateware by changing one place in a method's source."""
    function = getattr(owner, method)
    source = textwrap.dedent(inspect.getsource(function))
    assert source.count(right) == 1, f"{right!r} is not in {method} exactly once"
    compiled = {}
    exec(source.replace(right, wrong), function.__globals__, compiled)
    monkeypatch.setattr(owner, method, compiled[method])


def retina_network(height, width, *layers, classes=3, **retina):
    size = {"height": height, "width": width} | ({"classes": classes} if layers else {})
    table = {"input": size, "encoder": {"rule": "retina"} | retina, "layers": list(layers)}
    return from_table([Network], table)
