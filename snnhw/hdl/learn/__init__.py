"""The learning rules' gateware, one module for each."""

from collections.abc import Callable

from snnhw.hdl.learn.count_reward import CountReward
from snnhw.hdl.learn.reward import Reward
from snnhw.hdl.learn.rule import Rule
from snnhw.hdl.learn.stdp import Stdp
from snnhw.ir.arrays import State
from snnhw.ir.layer import LayerNode
from snnhw.ir.mapping import Datapath

RULES: dict[str, Callable[[LayerNode, Datapath, State], Rule]] = {
    "reward": Reward,
    "count-reward": CountReward,
    "stdp": Stdp,
}
