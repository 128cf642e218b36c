"""The learning rules in integers, one module for each."""

from snnhw.model.golden.rules import reward, stdp
from snnhw.model.plasticity import RuleBuilder

RULES: dict[str, RuleBuilder] = {"reward": reward.build, "stdp": stdp.build}
