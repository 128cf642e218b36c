"""The keys of the encoder for rows of a table."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from snnhw.spec.encoders.encoder import EncoderKeys
from snnhw.spec.kinds import InputKind
from snnhw.spec.schema import key, whole


@dataclass(frozen=True, kw_only=True)
class Features(EncoderKeys):
    """Each feature fires a run of neighbouring cells, which begins at its level."""

    rule: ClassVar[str] = "features"
    kind = InputKind.FEATURES

    levels: int = key(16, whole(3, 32), "Levels of a feature, which are equally common.")
    spread: int = key(
        5, whole(1, 32), "The cells that a feature fires. Close levels share most of them."
    )

    def smaller(self) -> Self | None:
        if self.levels == 3 and self.spread == 1:
            return None
        levels = max(self.levels - 1, 3)
        return replace(self, levels=levels, spread=min(self.spread, levels // 3))
