"""The learning rules in floating point, one module for each."""

from snnhw.model.floating.rules import reward, stdp
from snnhw.model.plasticity import RuleBuilder

RULES: dict[str, RuleBuilder] = {"reward": reward.build, "stdp": stdp.build}
