"""The learning rules' constants and registers, one module for each."""

from collections.abc import Callable
from typing import Any

from snnhw.ir.rules import count_reward, reward, stdp
from snnhw.ir.rules.rule import Rule
from snnhw.ir.train import Train
from snnhw.ir.weights import Weights

# By the `rule` of [layers.plasticity]: a function of that table, and of the layer's weights,
# input, neurons and classes.
RULES: dict[str, Callable[[Any, Weights, Train, int, int], Rule]] = {
    "reward": reward.lower,
    "count-reward": count_reward.lower,
    "stdp": stdp.lower,
}
