"""A part is a generator of named figures, with the targets that some of them must meet."""

import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

Figures = Iterator[tuple[str, float]]


class BenchmarkError(Exception):
    """A part can't measure, for the reason in the message."""


class Target(NamedTuple):
    least: float = -inf
    most: float = inf

    def __str__(self) -> str:
        if self.most == inf:
            return f"at least {self.least:,g}"
        if self.least == -inf:
            return f"at most {self.most:,g}"
        return f"{self.least:,g} to {self.most:,g}"


class Figure(NamedTuple):
    name: str
    value: float
    target: Target | None

    @property
    def met(self) -> bool | None:
        return self.target and self.target.least <= self.value <= self.target.most


@dataclass(frozen=True)
class Part:
    name: str  # Words joined by dots.
    minutes: float  # Roughly, of one core, on full MNIST.
    function: str  # As module:name, so that a part imports only the packages that it needs.
    arguments: tuple[object, ...] = ()
    targets: Mapping[str, Target] = field(default_factory=dict)

    def answers_to(self, words: str) -> bool:
        return set(words.lower().split(".")) <= set(self.name.split("."))

    def measure(self, subject: object) -> Iterator[Figure]:
        unseen = set(self.targets)
        for name, value in pkgutil.resolve_name(self.function)(subject, *self.arguments):
            unseen.discard(name)
            yield Figure(name, float(value), self.targets.get(name))
        if unseen:
            raise BenchmarkError(f"it has a target for {min(unseen)!r}, and gave no such figure")
