"""snnTorch, in batches, and the golden model each classify with the trained layer of `edge`."""

import math
import os
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import snntorch
import torch
from torch import Tensor
from torch.utils.mkldnn import to_mkldnn

from benchmarks.part import Figures
from benchmarks.peers.timing import best_rate, best_rates, run_layer, timed
from benchmarks.subject import Subject
from snnhw.ir.arrays import Integers
from snnhw.model.golden.backend import GoldenBackend
from snnhw.model.spikes import SpikeTrains

IMAGES = 10_000
BATCHES = (100, 500, 2000, 10_000)

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
# `Leaky` keeps its last state, so each change of the batch size compiles twice.
torch.compiler.config.recompile_limit = 64


class Synapses(NamedTuple):
    prepare: Callable[[Tensor], Tensor]  # Puts spikes into the form that it takes, untimed.
    currents: Callable[[Tensor], Tensor]


class Setup(NamedTuple):
    name: str
    synapses: Synapses
    decide: Callable[[Tensor, Tensor], Tensor]
    batch: int

    def job(self, spikes: Tensor, thresholds: Tensor) -> Callable[[], Integers]:
        """All the steps of a batch share one matrix product, which is faster than one for each."""
        parts = (
            self.synapses.prepare(batch.flatten(0, 1)) for batch in spikes.split(self.batch, 1)
        )
        batches = list(zip(parts, thresholds.split(self.batch), strict=True))

        @torch.inference_mode()
        def classify() -> Integers:
            winners = [
                self.decide(self.synapses.currents(batch), limits) for batch, limits in batches
            ]
            return torch.cat(winners).numpy()

        return classify


def synapse_forms(weights: Integers) -> dict[str, dict[str, Synapses]]:
    """snnTorch's manual gives spikes as dense tensors. Sparse ones are a shortcut of ours."""
    linear = torch.nn.Linear(*weights.shape[::-1], bias=False).eval().requires_grad_(False)
    linear.weight.copy_(torch.tensor(weights))
    onednn, columns = to_mkldnn(linear), linear.weight.T.contiguous()
    return {
        "dense": {
            "Linear": Synapses(Tensor.contiguous, linear),
            "oneDNN": Synapses(Tensor.to_mkldnn, lambda batch: onednn(batch).to_dense()),
        },
        "sparse": {"CSR": Synapses(Tensor.to_sparse_csr, lambda batch: batch @ columns)},
    }


def stepped(leak: float) -> Callable[[Tensor], Tensor]:
    """From currents to potentials, both by step, image and neuron."""
    neurons = snntorch.Leaky(1 - leak, reset_mechanism="none", surrogate_disable=True).eval()

    def potentials(currents: Tensor) -> Tensor:
        history = [torch.zeros_like(currents[0])]
        for current in currents:
            history.append(neurons(current, history[-1])[1])
        return torch.stack(history[1:])

    return potentials


def first_to_fire(
    neurons: Callable[[Tensor], Tensor], currents: Tensor, thresholds: Tensor
) -> Tensor:
    """The highest neuron of the first step with a spike, or else of the last step."""
    potentials = neurons(currents.unflatten(0, (-1, len(thresholds))))
    decides = potentials.amax(2) > thresholds
    decides[-1] = True
    step = decides.byte().argmax(0)
    return potentials[step, torch.arange(len(step))].argmax(1)


def setups(forms: dict[str, Synapses], leak: float, neurons: int) -> Iterator[Setup]:
    """LeakyParallel is not among them: it clips potentials at zero, which is another network."""
    beta = 1 + math.log(1 - leak)  # StateLeaky decays by exp(beta - 1) in a step.
    at_once = snntorch.StateLeaky(beta, neurons, output=False).eval()
    deciders = {
        "Leaky": partial(first_to_fire, stepped(leak)),
        "StateLeaky": partial(first_to_fire, at_once),
        "compiled Leaky": partial(
            torch.compile(first_to_fire, fullgraph=True, dynamic=False), stepped(leak)
        ),
    }
    for form, decider, batch in product(forms, deciders, BATCHES):
        yield Setup(f"{form}, {decider}, batch {batch}", forms[form], deciders[decider], batch)


def as_tensor(spikes: SpikeTrains, inputs: int) -> Tensor:
    (images, edges), (image, step, source) = spikes.starts.shape, spikes.rows().T
    dense = torch.zeros(edges - 1, images, inputs)
    dense[step, image, source] = 1
    return dense


def beyond_rounding(
    potentials: np.ndarray, thresholds: Integers, verdicts: Integers, theirs: Integers
) -> int:
    """Decisions that differ, where neither the threshold nor the runner-up was near.

    The golden model rounds its leak down, by less than 1 in each step but the first.
    """
    rounding, (ours, step, *_), image = len(potentials) - 1, verdicts.T, np.arange(len(theirs))
    near_threshold = (abs(potentials.max(2) - thresholds) <= rounding).any(0)
    near_tie = abs(potentials[step, image, ours] - potentials[step, image, theirs]) <= rounding
    return int(np.sum(~near_threshold & ~near_tie))


def race(subject: Subject) -> Figures:
    model = subject.trained("edge").model
    images = subject.data.test.images[: subject.images(IMAGES, len(subject.data.test))]
    golden, layer = GoldenBackend(model.graph), model.network.layers[0]
    golden.load(model.state)
    spikes, weights = golden.encode(images), model.state["layer0.weights"]
    _, (run,), decisions = golden.run(images, None)
    thresholds, verdicts = run.thresholds, np.column_stack([decisions.neuron, decisions.step])
    dense, limits = as_tensor(spikes, weights.shape[1]), torch.tensor(thresholds).float()
    torch.set_num_threads(1)
    potentials = stepped(layer.leak)(dense @ torch.tensor(weights).float().T).numpy()
    yield "images", len(images)

    for kind, forms in synapse_forms(weights).items():
        tried = {}
        for setup in setups(forms, layer.leak, layer.neurons):
            tried[setup] = best_rate(len(images), timed(setup.job(dense, limits)), rounds=2)
            yield f"trial of {setup.name}, images/s", tried[setup]
        job = max(tried, key=tried.__getitem__).job(dense, limits)
        theirs = job()
        yield "decisions equal to the golden model's, %", 100 * np.mean(theirs == verdicts[:, 0])
        yield "unequal beyond rounding", beyond_rounding(potentials, thresholds, verdicts, theirs)
        runners = {
            "snnTorch": timed(job),
            "golden": timed(lambda: run_layer(golden, spikes)),
            "golden from pixels": timed(lambda: golden.classify(images)),
        }
        rates = best_rates(len(images), runners)
        yield from ((f"{kind}: {name}, images/s", rate) for name, rate in rates.items())
        yield f"{kind}: golden over snnTorch", rates["golden"] / rates["snnTorch"]

        torch.set_num_threads(os.cpu_count())
        rate = best_rate(len(images), timed(job, time.perf_counter))
        torch.set_num_threads(1)
        yield f"{kind}: snnTorch on all cores, images/s", rate
