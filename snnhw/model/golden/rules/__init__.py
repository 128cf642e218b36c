"""The learning rules in integers, one module for each."""

from snnhw.model.golden.rules import count_reward, reward, stdp
from snnhw.model.plasticity import RuleBuilder

RULES: dict[str, RuleBuilder] = {
    "reward": reward.build,
    "count-reward": count_reward.build,
    "stdp": stdp.build,
}
