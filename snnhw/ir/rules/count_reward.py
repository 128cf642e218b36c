"""The reward rule on each input's number of spikes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal

from snnhw.ir.memory_map import Register
from snnhw.ir.numbers import GAIN_MAX, Quantised, share
from snnhw.ir.rules.supervised import Protection, SupervisedRule
from snnhw.ir.train import Train
from snnhw.ir.weights import Weights
from snnhw.spec.plasticity import CountReward

COUNT_MAX = 2**12 - 1
NEW_HIGH = 4  # In imprints.


@dataclass(frozen=True)
class CountRewardRule(SupervisedRule):
    name = "count-reward"
    imprint_replaces = False

    a_plus: float = field(compare=False)
    imprint: Quantised = field(compare=False)
    count_limit: int  # A counter saturates here.
    count_shift: int  # 2^count_shift spikes make one change of the table's size.

    def table(self, decay: Decimal) -> list[float]:
        return [float(Decimal(self.a_plus) * decay)]

    def registers(self) -> Iterator[Register]:
        spikes = f"{2**self.count_shift} spikes" if self.count_shift else "each spike"
        yield from self.table_and_generator(f"Weight change for {spikes} of an input.")
        yield from self.competition_registers()
        yield Register(
            "imprint", 8, "The same for a neuron's first sample.",
            0, GAIN_MAX, scale=self.imprint.scale, init=self.imprint.exact,
        )  # fmt: skip


def lower(
    keys: CountReward, weights: Weights, train: Train, neurons: int, classes: int
) -> CountRewardRule:
    return CountRewardRule(
        weights=weights,
        neurons=neurons,
        classes=classes,
        dropout=share(keys.dropout),
        margin=Quantised(keys.margin, weights.fine_scale),
        field_rate=keys.field_rate,
        protection=Protection.of(keys, weights, classes, keys.a_plus, 0, NEW_HIGH * keys.imprint),
        a_plus=keys.a_plus,
        imprint=Quantised(keys.imprint, weights.fine_scale),
        count_limit=min(train.counted, COUNT_MAX),
        count_shift=(keys.count_unit or 1).bit_length() - 1,
    )
