"""Imported networks beside snnTorch: the spikes of random graphs, and the speed."""

from collections.abc import Callable
from functools import partial

import nir
import numpy as np
import snntorch
import torch
from snntorch import utils
from snntorch.export_nir import export_to_nir
from torch import nn

import snnhw
from benchmarks import imported
from benchmarks.part import BenchmarkError, Figures
from benchmarks.peers.timing import best_rates, timed
from benchmarks.subject import Subject
from examples.snntorch_mnist import count_spikes
from snnhw.flows.measures import step_inputs
from snnhw.ir.inputs import from_planes
from snnhw.model.golden.backend import GoldenBackend

GRAPHS, STEPS = 32, 40
KINDS = snntorch.Leaky, snntorch.Synaptic, snntorch.RLeaky, snntorch.RSynaptic


def random_graphs(subject: Subject) -> Figures:
    """Each goes through snnTorch's own exporter, and every layer's spikes are compared."""
    spikes = differences = 0
    for seed in range(GRAPHS):
        torch.manual_seed(seed)
        kind, mechanism = KINDS[seed % 4], ("subtract", "zero")[seed // 4 % 2]
        convolves = kind in KINDS[:2] and seed // 8 % 2 == 1
        network, shape = _random_network(kind, mechanism, convolves)
        batch = (1,) * convolves
        graph = export_to_nir(network, torch.zeros(*batch, *shape), ignore_dims=[0] * convolves)
        # Only Leaky resets to zero before it takes the next step's input.
        reset = "zero" if (kind, mechanism) == (snntorch.Leaky, "zero") else f"{mechanism}-delayed"
        model = snnhw.import_nir(graph, dt=1e-4, reset=reset).model
        inputs = torch.poisson(torch.full((STEPS, 1, *shape), 0.4))
        ours = snnhw.trace(model, inputs.flatten(1).numpy(), backend="float")
        for number, theirs in enumerate(_spikes_by_layer(network, inputs)):
            spikes += theirs.sum()
            differences += np.sum(ours[f"layer{number}.spikes"] != theirs)
    yield "spikes", spikes
    yield "cells that differ", differences


def _random_network(kind: type, mechanism: str, convolves: bool) -> tuple[nn.Sequential, tuple]:
    def neurons(*shape: int) -> nn.Module:
        def between(low: float, high: float) -> torch.Tensor:
            by_feature = torch.rand(shape[0], *[1] * (len(shape) - 1)) * (high - low) + low
            return by_feature.expand(shape).clone()

        keys = {"beta": between(0.5, 0.95), "threshold": between(0.3, 0.8)}
        keys |= {"alpha": between(0.3, 0.8)} if "Synaptic" in kind.__name__ else {}
        keys |= {"linear_features": shape[0]} if kind in KINDS[2:] else {}
        return kind(**keys, reset_mechanism=mechanism, init_hidden=True)

    if not convolves:
        return nn.Sequential(nn.Linear(9, 20), neurons(20), nn.Linear(20, 5), neurons(5)), (9,)
    first = nn.Conv2d(2, 4, 3, padding=1), neurons(4, 8, 8), nn.Conv2d(4, 3, 3, 2), neurons(3, 3, 3)
    return nn.Sequential(*first, nn.Flatten(), nn.Linear(27, 5), neurons(5)), (2, 8, 8)


def _forget(network: nn.Sequential) -> None:
    for module in network:
        if isinstance(module, KINDS):
            module.reset_mem()


@torch.no_grad()
def _spikes_by_layer(network: nn.Sequential, inputs: torch.Tensor) -> list[np.ndarray]:
    recorded = {module: [] for module in network if isinstance(module, KINDS)}
    _forget(network)
    for signal in inputs:
        for module in network:
            signal = module(signal)
            recorded.get(module, []).append(signal.flatten().numpy().copy())
    return [np.array(steps) for steps in recorded.values()]


def race(subject: Subject, name: str) -> Figures:
    """snnTorch gets its inputs as tensors, in the best of some batch sizes."""
    torch.set_num_threads(1)
    model, samples, theirs, batches = {"mnist": _mnist, "braille": _braille, "cnn": _cnn}[name](
        subject
    )
    golden = GoldenBackend(model.graph)
    golden.load(model.state)

    @torch.no_grad()
    def classify(batch: int) -> np.ndarray:
        parts = (slice(first, first + batch) for first in range(0, len(samples), batch))
        return torch.cat([theirs(part) for part in parts]).argmax(dim=1).numpy()

    if np.mean(classify(batches[0]) == golden.classify(samples).label) < 0.9:
        raise BenchmarkError("snnTorch and the golden model don't run the same network")
    runners = {
        f"snnTorch in batches of {batch}": timed(partial(classify, batch)) for batch in batches
    }
    rates = best_rates(
        len(samples), runners | {"golden": timed(partial(golden.classify, samples))}, 2
    )
    yield from ((f"{runner}, samples/s", rate) for runner, rate in rates.items())
    yield "times as fast", rates.pop("golden") / max(rates.values())


Race = tuple[snnhw.Model, np.ndarray, Callable[[slice], torch.Tensor], tuple[int, ...]]


def _mnist(subject: Subject) -> Race:
    (done, network), images = imported.mnist_network(subject), subject.data.test.images
    return done.model, images, lambda part: count_spikes(network, images[part]), (250, 1000)


def _braille(subject: Subject) -> Race:
    """The one published sample, at many shifts in time."""
    model, sample = imported.braille_network(subject, "zero")
    samples = np.stack([np.roll(sample, shift, axis=0) for shift in range(len(sample))])
    nodes = nir.read(
        imported.paper(subject, f"braille/braille_{imported.BRAILLE['zero']}.nir")
    ).nodes
    keys = {"reset_mechanism": "none"}  # In snnTorch 1.0, RSynaptic loses an undelayed reset.
    hidden = snntorch.RSynaptic(alpha=0.55, beta=0.9, linear_features=38, **keys)
    hidden.recurrent = _weighted(nodes["lif1.w_rec"])
    output = snntorch.Synaptic(alpha=0.5, beta=0.55, **keys)
    first, second, inputs = _weighted(nodes["fc1"]), _weighted(nodes["fc2"]), torch.tensor(samples)

    def counts(part: slice) -> torch.Tensor:
        total, inner, outer = 0, hidden.reset_mem(), output.reset_mem()
        for step in inputs[part].float().unbind(1):
            fired, current, potential = hidden(first(step), *inner)
            inner = fired, current, potential * (1 - fired)
            spikes, current, potential = output(second(fired), *outer)
            outer = current, potential * (1 - spikes)
            total = total + spikes
        return total

    return model, samples, counts, (64, 256)


def _cnn(subject: Subject) -> Race:
    done = imported.cnn_network(subject)
    model, samples = done.model, done.dataset.test.images[:16]
    nodes = nir.read(imported.paper(subject, "cnn/cnn_sinabs.nir")).nodes
    modules = {
        nir.IF: lambda _: snntorch.Leaky(beta=1.0, init_hidden=True),
        nir.SumPool2d: lambda _: nn.AvgPool2d(2, divisor_override=1),
        nir.Flatten: lambda _: nn.Flatten(),
    }
    chain = (nodes[str(number)] for number in range(13))
    network = nn.Sequential(*(modules.get(type(node), _weighted)(node) for node in chain))
    golden, train = GoldenBackend(model.graph), model.graph.encoder.output
    counted = (step_inputs(train, golden.encode(samples[n : n + 1])) for n in range(len(samples)))
    frames = [torch.tensor(steps[:, from_planes(train.layout)]).float() for steps in counted]
    inputs = nn.utils.rnn.pad_sequence(frames).unflatten(2, (2, 34, 34))

    def counts(part: slice) -> torch.Tensor:
        utils.reset(network)
        return sum(network(step) for step in inputs[:, part])

    return model, samples, counts, (16,)


def _weighted(node: nir.Affine | nir.Conv2d) -> nn.Module:
    outputs, inputs, *kernel = node.weight.shape
    module = nn.Linear(inputs, outputs)
    if kernel:
        module = nn.Conv2d(inputs, outputs, kernel, node.stride.tolist(), node.padding.tolist())
    module.load_state_dict({"weight": torch.tensor(node.weight), "bias": torch.tensor(node.bias)})
    return module
