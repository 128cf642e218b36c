"""Adding a learning rule from outside the package."""

from collections.abc import Callable
from typing import Any

from snnhw.hdl import learn as hdl_rules
from snnhw.ir import rules as ir_rules
from snnhw.model.floating import rules as float_rules
from snnhw.model.golden import rules as golden_rules
from snnhw.model.plasticity import RuleBuilder
from snnhw.spec.errors import InputError
from snnhw.spec.plasticity import Frozen, Plasticity, RewardStdp
from snnhw.spec.schema import ADDED


def add_rule(
    keys: type[Plasticity],
    *,
    lower: Callable[..., Any],
    floating: RuleBuilder,
    golden: RuleBuilder,
    gateware: Callable[..., Any],
) -> None:
    """From now on, descriptions in this process may name `keys.rule`. It may be added again."""
    name, added = keys.rule, ADDED.setdefault(RewardStdp, {})
    if name in (*ir_rules.RULES, Frozen.rule, "") and name not in added:
        raise InputError(f'a rule of your own needs a name of its own, not "{name}"')
    added[name] = keys
    ir_rules.RULES[name], hdl_rules.RULES[name] = lower, gateware
    float_rules.RULES[name], golden_rules.RULES[name] = floating, golden
