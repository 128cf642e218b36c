"""What the keys of every encoder have in common."""

from dataclasses import dataclass
from typing import ClassVar, Self

from snnhw.spec.kinds import InputKind
from snnhw.spec.schema import Allowed, Section, whole


def lag_list(shortest: int, longest: int) -> Allowed:
    lag = whole(shortest, longest)
    return Allowed(
        f"a list of up to 8 whole numbers from {shortest} to {longest}",
        lambda lags: isinstance(lags, tuple) and len(lags) <= 8 and all(map(lag.accepts, lags)),
    )


@dataclass(frozen=True, kw_only=True)
class EncoderKeys(Section):
    kind: ClassVar[InputKind] = InputKind.IMAGE

    def smaller(self) -> Self | None:
        """The same with fewer outputs, if there is such a thing. [adapt] uses it to make room."""
        return None
