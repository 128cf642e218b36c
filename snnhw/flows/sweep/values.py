"""Reading the values of one key from `--vary` or from Python, and writing them as text."""

import itertools
import math
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from snnhw.spec.errors import InputError
from snnhw.spec.schema import Section, spell, to_table

MAX_POINTS = 2000
SPACED_VALUES = 5  # What a grid takes from a range with no step,
FEW_VALUES = 10  # unless it holds no more whole numbers than this.
DIGITS = 4
MAX_TEXT = 2**16
MAX_NESTING = 8
UNSET = ("unset", "none", "auto")

_NUMBER = r"[-+]?(?:\d{1,20}(?:\.\d+)?|\.\d+)(?:e[-+]?\d{1,2})?"
_RANGE = re.compile(rf"({_NUMBER})\.\.({_NUMBER})(?::(?:({_NUMBER})|(log)))?")


@dataclass(frozen=True)
class Span:
    """A range that includes both ends."""

    low: float
    high: float
    step: float | None
    log: bool
    whole: bool

    def rounded(self, value: float) -> float:
        if self.whole:
            return round(value)
        digits = 12 if self.step else DIGITS
        return min(max(float(f"{value:.{digits}g}"), self.low), self.high)

    @property
    def steps(self) -> int:
        low, high, step = (Decimal(str(number)) for number in (self.low, self.high, self.step or 1))
        return int((high - low) / step)

    def stepped(self, count: int) -> float:
        """The value after `count` steps, in decimal so that three steps of 0.1 make 0.3."""
        return self.rounded(float(Decimal(str(self.low)) + count * Decimal(str(self.step or 1))))

    def for_grid(self) -> list[float]:
        if self.step or (self.whole and not self.log and self.steps < FEW_VALUES):
            if self.steps >= MAX_POINTS:
                raise InputError(f"{self} has more values than a sweep's {MAX_POINTS:,} points")
            return [self.stepped(count) for count in range(self.steps + 1)]
        spaced = (np.geomspace if self.log else np.linspace)(self.low, self.high, SPACED_VALUES)
        return list(dict.fromkeys(map(self.rounded, spaced.tolist())))

    def __str__(self) -> str:
        manner = ":log" if self.log else f":{self.step}" if self.step else ""
        return f"{self.low}..{self.high}{manner}"


def read_values(given: Any, whole: bool) -> Span | list[Any]:
    """Read text or Python values. With `whole`, a range holds only whole numbers."""
    if isinstance(given, str):
        return _read_text(given.strip().lower(), whole)
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        given = [given]
    values = list(itertools.islice(given, MAX_POINTS + 1))
    if len(values) > MAX_POINTS:
        raise InputError(f"there are more values than a sweep's {MAX_POINTS:,} points")
    return [_plain(value) for value in values]


def spell_value(value: Any) -> str:
    """A value as the text that `read_values` takes."""
    if value is None:
        return UNSET[0]
    return value if isinstance(value, str) else _as_toml(value)


def _as_toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{name}={_as_toml(item)}" for name, item in value.items()) + "}"
    return f"[{','.join(map(_as_toml, value))}]" if isinstance(value, list) else spell(value)


def _read_text(text: str, whole: bool) -> Span | list[Any]:
    if len(text) > MAX_TEXT:
        raise InputError(f"the values are longer than {MAX_TEXT:,} characters")
    if ".." not in text:
        return [_read_word(word) for word in map(str.strip, _split(text)) if word]
    if not (match := _RANGE.fullmatch("".join(text.split()))):
        raise InputError(f"a range is LOW..HIGH, LOW..HIGH:STEP or LOW..HIGH:log, not {text}")
    numbers = [_read_word(word) for word in match.groups()[:3] if word]
    low, high, step = (*numbers, None)[:3]
    if whole and not all(isinstance(number, int) for number in numbers):
        raise InputError(f"the range {text} must be of whole numbers")
    if low is None or high is None or low > high:
        raise InputError(f"the range {text} must go from low to high")
    if step is not None and step <= 0:
        raise InputError(f"the step of {text} must be above 0")
    if match[4] and low <= 0:
        raise InputError(f"the logarithmic range {text} must start above 0")
    return Span(low, high, step, bool(match[4]), whole)


def _split(text: str) -> Iterator[str]:
    """Split at the commas that are outside all brackets."""
    depth = start = 0
    for place, letter in enumerate(text):
        depth += (letter in "[{") - (letter in "]}")
        if depth > MAX_NESTING:
            raise InputError("the brackets are nested deeper than any description's")
        if letter == "," and not depth:
            yield text[start:place]
            start = place + 1
    yield text[start:]


def _read_word(word: str) -> Any:
    for number in (int, float):
        with suppress(ValueError):
            if math.isfinite(float(word)):
                return number(word)
    if word[0] not in "[{\"'" and word not in ("true", "false"):
        return None if word in UNSET else word
    try:
        return tomllib.loads(f"value = {word}")["value"]
    except ValueError:
        raise InputError(
            f'{word} is not a TOML value, such as [[1,2],[3,4]] or {{rule="fixed",gain=9}}'
        ) from None


def _plain(value: Any) -> Any:
    """Convert a Python value to the plain types that TOML would give."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Section | Mapping):
        table = to_table(value) if isinstance(value, Section) else value
        return {str(name).lower(): _plain(item) for name, item in table.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.lower() if isinstance(value, str) else value
