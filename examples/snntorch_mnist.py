"""Train a 784-100-10 network in snnTorch, export it as NIR, and build a bitstream from it.

pip install torch snntorch nirtorch
python examples/snntorch_mnist.py [DATA]
"""

import sys
from pathlib import Path

import nir
import numpy as np
import snntorch
import torch
from snntorch import utils
from snntorch.export_nir import export_to_nir
from torch import nn

import snnhw

STEPS, BATCH = 25, 128
# snnTorch's exporter always writes for this time step, and its neurons reset this way by default.
SETTINGS = {"dt": 1e-4, "reset": "subtract-delayed", "steps": STEPS}


def leaky(neurons: int) -> snntorch.Leaky:
    """The exporter takes the number of neurons from the shapes of beta and the threshold."""
    ones = torch.ones(neurons)
    return snntorch.Leaky(beta=0.9 * ones, threshold=ones, init_hidden=True)


def count_spikes(network: nn.Sequential, images: np.ndarray) -> torch.Tensor:
    """The pixels are a constant current, so the first layer weighs them only once."""
    utils.reset(network)
    current, rest = network[0](torch.tensor(images).flatten(1) / 255), network[1:]
    return torch.stack([rest(current) for _ in range(STEPS)]).sum(dim=0)


def train(split: snnhw.Split, epochs: int = 4) -> nn.Sequential:
    torch.manual_seed(1)
    network = nn.Sequential(nn.Linear(784, 100), leaky(100), nn.Linear(100, 10), leaky(10))
    optimiser = torch.optim.Adam(network.parameters())
    batches = [batch for _ in range(epochs) for batch in torch.randperm(len(split)).split(BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=len(batches))
    for batch in batches:
        counts = count_spikes(network, split.images[batch.numpy()])
        labels = torch.tensor(split.labels[batch.numpy()])
        optimiser.zero_grad()
        nn.functional.cross_entropy(counts / 2, labels).backward()
        optimiser.step()
        schedule.step()
    return network


def export(network: nn.Sequential, path: Path) -> Path:
    utils.reset(network)
    path.parent.mkdir(parents=True, exist_ok=True)
    nir.write(path, export_to_nir(network, torch.zeros(784)))
    return path


def main(source: str = "mnist") -> None:
    data = snnhw.load_data(source)
    graph = export(train(data.train), Path("out", "mnist.nir"))
    done = snnhw.run_nir(graph, data, board="icebreaker", out="out", **SETTINGS)
    cost = done.imported.cost
    print(f"Float {cost.float_accuracy:.2%}, fixed point {cost.fixed_accuracy:.2%}")
    print(done.outputs.built.bitstream if done.outputs else done.inference.mismatch)


if __name__ == "__main__":
    main(*sys.argv[1:])
