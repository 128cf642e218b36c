"""Small NIR graphs, and what their equations give in plain NumPy."""

from itertools import pairwise

import nir
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

DT = 1e-3


def chain(shape, *nodes, loops=(), **metadata):
    """Nodes are named by their places. `loops` are pairs of a place and a node that feeds back."""
    named = {"in": nir.Input(np.array(shape))} | {str(n): node for n, node in enumerate(nodes)}
    named["out"] = nir.Output(np.array([1]))
    edges = list(pairwise(named))
    for place, node in loops:
        named[f"back{place}"] = node
        edges += [(str(place), f"back{place}"), (f"back{place}", str(place))]
    return nir.NIRGraph(named, edges[::-1], metadata, type_check=False)


class Random:
    """Makes nodes with random parameters."""

    def __init__(self, seed=0):
        self.uniform = np.random.RandomState(seed).uniform

    def affine(self, outputs, inputs):
        weight = self.uniform(-1, 1.5, (outputs, inputs)) * 2 / np.sqrt(inputs)
        return nir.Affine(weight, self.uniform(-0.1, 0.1, outputs))

    def conv(self, features, channels, kernel, stride=1, padding=0, dilation=1, groups=1):
        kind, sides = (nir.Conv1d, (kernel,)) if np.isscalar(kernel) else (nir.Conv2d, kernel)
        weight = self.uniform(-0.5, 0.8, (features, channels // groups, *sides))
        bias = self.uniform(-0.1, 0.1, features)
        unread_shape = 16 if np.isscalar(kernel) else (16, 16)
        return kind(unread_shape, weight, stride, padding, dilation, groups, bias)

    def neurons(self, kind, shape=()):
        ranges = {"r": (1, 4), "v_leak": (-0.2, 0.3)} if kind != "IF" else {"r": (500, 1000)}
        taus = ("tau_syn", "tau_mem") if "Cuba" in kind else ("tau",) * (kind != "IF")
        ranges |= dict.fromkeys(taus, (2 * DT, 6 * DT))
        ranges |= {"w_in": (1, 3)} if "Cuba" in kind else {}
        ranges |= {"v_threshold": (0.4, 1), "v_reset": (-0.3, 0.1)} if "IF" in kind else {}
        values = {name: self.uniform(*ends, shape)[()] for name, ends in ranges.items()}
        return getattr(nir, kind)(**values)


def pool(kind, side, stride=None):
    return kind(np.array([side, side]), np.array([stride or side] * 2), np.array([0, 0]))


def simulate(graph, inputs, reset):
    """For each set of neurons of a `chain`: its potentials and its spikes, as (steps, neurons)."""
    recorded, signals = [], inputs.reshape(-1, *graph.nodes["in"].input_type["input"])
    for name, node in graph.nodes.items():
        if name.isdigit() and hasattr(node, "r"):
            potentials, signals = _neurons(node, graph.nodes.get(f"back{name}"), signals, reset)
            recorded.append([table.reshape(len(inputs), -1) for table in (potentials, signals)])
        elif name.isdigit():
            signals = np.array([_connect(node, step) for step in signals])
    return recorded


def _neurons(node, feedback, inputs, reset):
    v = i = spikes = np.zeros(inputs.shape[1:])
    threshold, recorded = getattr(node, "v_threshold", np.inf), []

    def after_reset(v):
        lowered = v - threshold if "subtract" in reset else getattr(node, "v_reset", 0)
        return np.where(spikes, lowered, v)

    for x in inputs:
        x = x + (_connect(feedback, spikes) if feedback else 0)
        i = i + DT / node.tau_syn * (node.w_in * x - i) if hasattr(node, "w_in") else x
        v = v if "delayed" in reset else after_reset(v)
        if isinstance(node, nir.IF):
            v = v + DT * node.r * i
        else:
            tau = node.tau_mem if hasattr(node, "w_in") else node.tau
            v = v + DT / tau * (node.v_leak - v + node.r * i)
        v = after_reset(v) if "delayed" in reset else v
        spikes = 1.0 * (v > threshold)
        recorded.append((v, spikes))
    return np.swapaxes(recorded, 0, 1)


def _connect(node, x):
    if isinstance(node, nir.Flatten | nir.Scale):
        return x.ravel() if isinstance(node, nir.Flatten) else x * node.scale
    if isinstance(node, nir.Linear | nir.Affine):
        return node.weight @ x + getattr(node, "bias", 0)
    if isinstance(node, nir.SumPool2d | nir.AvgPool2d):
        sums = _windows(x, node.kernel_size, node.stride[0], 0, 1).sum(axis=(-2, -1))
        return sums / (node.kernel_size.prod() if isinstance(node, nir.AvgPool2d) else 1)
    settings = (np.ravel(value)[0] for value in (node.stride, node.padding, node.dilation))
    groups = np.split(_windows(x, node.weight.shape[2:], *settings), node.groups)
    rule = "fcw,cxw->fx" if x.ndim == 2 else "fchw,cyxhw->fyx"
    parts = map(np.einsum, [rule] * node.groups, np.split(node.weight, node.groups), groups)
    return (np.concatenate(list(parts)).T + node.bias).T


def _windows(x, kernel, stride, padding, dilation):
    sides = range(1, x.ndim)
    padded = np.pad(x, [(0, 0), *[(padding, padding) for _ in sides]])
    windows = sliding_window_view(padded, [(n - 1) * dilation + 1 for n in kernel], tuple(sides))
    return windows[:, *(np.s_[::step] for step in (stride, dilation) for _ in sides)]
