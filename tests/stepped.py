"""Random networks with dynamics, and samples for them."""

import numpy as np

from snnhw.ir.graph import lower
from snnhw.ir.state import initial_state
from snnhw.model.file import Model
from snnhw.spec.kinds import InputKind
from snnhw.spec.network import Network
from snnhw.spec.schema import from_table


def stepped_layer(neurons, leak=0.0, bits=8, fires=True, convolution=None, **dynamics):
    layer = {
        "neurons": neurons,
        "weight_bits": bits,
        "leak": leak,
        "threshold": {"rule": "fixed", "gain": 1} if fires else {"rule": "off"},
        "inhibition": {"rule": "off"},
        "plasticity": {"rule": "off"},
        "dynamics": {"parameter_max": 2} | dynamics,
    }
    return layer | ({"convolution": convolution} if convolution else {})


def stepped_model(source, encoder, *layers, seed=0):
    """With random weights and parameters, in floats."""
    source = source | {"classes": layers[-1]["neurons"]}
    network = from_table([Network], {"input": source, "encoder": encoder, "layers": list(layers)})
    random, state = np.random.RandomState(seed), initial_state(lower(network))
    ranges = {"weights": (-0.8, 1), "threshold": (0.3, 2), "decay": (0.4, 1)}
    ranges |= {"current_decay": (0, 0.9), "bias": (-0.2, 0.2), "drift": (-0.1, 0.2)}
    for name, values in state.items():
        if bounds := (ranges | {"reset": (-0.5, 0.2)}).get(name.partition(".")[2]):
            values[:] = random.uniform(*bounds, values.shape)
    return Model(network, state)


def random_samples(model, count, seed=0, longest=12):
    """Those that can, differ in their steps. Some of their steps are silent."""
    source, random = model.graph.input, np.random.RandomState(seed)
    if source.kind == InputKind.IMAGE:
        shape = count, *source.size
        return (random.randint(256, size=shape) * (random.rand(*shape) < 0.5)).astype(np.uint8)
    samples = np.empty(count, object)
    for number, steps in enumerate(random.randint(1, longest + 1, count)):
        if source.kind == InputKind.SPIKES:
            shape = steps, source.grid.sources
            sends = (random.rand(*shape) < 0.4) & (random.rand(steps, 1) < 0.8)
            values = random.randint(source.low, source.high + 1, shape)
            samples[number] = (values * sends).astype(np.int16)
        else:  # A few events lie outside the sensor.
            bounds = source.width + 1, source.height, 2, steps * model.network.encoder.microseconds
            events = random.randint(bounds, size=(4 * steps, 4)).astype(np.int32)
            samples[number] = events[events[:, 3].argsort()]
    return samples
