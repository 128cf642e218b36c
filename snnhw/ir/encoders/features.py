"""A row of a table, coded as a signal of one sample with a channel for each feature."""

from snnhw.ir.encoders.levels import Difference, LevelEncoder, Tap
from snnhw.ir.inputs import READING, FeatureInput
from snnhw.spec.encoders.features import Features


def lower(keys: Features, row: FeatureInput) -> LevelEncoder:
    tap = Tap((Difference(0, None, keys.levels),), keys.spread)
    return LevelEncoder(rows=1, channels=row.features, bits=READING.bits, taps=(tap,))
