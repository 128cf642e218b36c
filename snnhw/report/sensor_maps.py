"""The weights after a sensor's encoder, laid out along the sensor's own axes."""

import numpy as np

from snnhw.ir.encoders.audio import AudioEncoder
from snnhw.ir.encoders.events import EventEncoder
from snnhw.ir.encoders.levels import LevelEncoder
from snnhw.ir.graph import Graph
from snnhw.spec.kinds import InputKind

SIDE = 40  # A map is stretched to about this many pixels, so that the gaps between maps are thin.


def sensor_maps(graph: Graph, weights: np.ndarray) -> tuple[np.ndarray, str]:
    """A map for each neuron, and what they show."""
    encoder, neurons = graph.encoder, len(weights)
    if isinstance(encoder, EventEncoder):
        pools = weights.reshape(neurons, encoder.bins, *encoder.grid, 2, -1).mean(axis=-1)
        change = pools[..., 1] - pools[..., 0]
        maps = np.hstack(list(change.transpose(1, 0, 3, 2))).transpose(0, 2, 1)
        said = "A map shows the sensor once for each time bin. ON weight less OFF weight"
        return np.kron(maps, np.ones((1, 2, 2))), said
    coder = encoder.coder if isinstance(encoder, AudioEncoder) else encoder
    assert isinstance(coder, LevelEncoder)
    cells = weights.reshape(neurons, coder.bins, coder.channels, coder.cells)
    if isinstance(encoder, AudioEncoder):
        levels = coder.taps[0].cells
        maps = (cells[:, :, :-1, :levels] @ np.linspace(-1, 1, levels)).transpose(0, 2, 1)
        said = "Time runs to the right, and pitch upwards. Weight of high levels less low ones"
    else:
        maps = cells.transpose(0, 3, 2, 1).reshape(neurons, coder.cells, -1)
        across = "the channels, and within each the time bins"
        across = "the features" if graph.input.kind == InputKind.FEATURES else across
        said = f"From left to right are {across}; upwards the cells, low levels first. Weight"
    height, width = maps.shape[1:]
    rows = maps[:, ::-1].repeat(max(SIDE // height, 1), axis=1)
    return rows.repeat(max(SIDE // width, rows.shape[1] // (2 * width), 1), axis=2), said
