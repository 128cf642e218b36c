"""Sections of a description: each key is declared once, with its meaning and allowed values.

Validation, error messages, `snnhw init` and the reference in the docs all come from there.
"""

import dataclasses
import difflib
import json
import types
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar, get_args, get_origin

from snnhw.spec.errors import InputError

S = TypeVar("S", bound="Section")


class DescriptionError(InputError):
    """A key of a description is wrong."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(key, problem)
        self.key, self.problem = key, problem

    def __str__(self) -> str:
        return f"{self.key} {self.problem}"


@dataclass(frozen=True)
class Allowed:
    """The values that a key takes: a test, and the same in words."""

    words: str
    accepts: Callable[[Any], bool]


def whole(low: int, high: int) -> Allowed:
    return Allowed(
        f"a whole number from {low} to {high}",
        lambda value: type(value) is int and low <= value <= high,
    )


def real(low: float, high: float) -> Allowed:
    return Allowed(
        f"a number from {low:g} to {high:g}",
        lambda value: type(value) in (int, float) and low <= value <= high,
    )


FLAG = Allowed("true or false", lambda value: type(value) is bool)


def one_of(*words: str) -> Allowed:
    return Allowed(" or ".join(map(spell, words)), lambda value: value in words)


def key(default: Any, allowed: Allowed, doc: str) -> Any:
    return dataclasses.field(default=default, metadata={"allowed": allowed, "doc": doc})


def table(default: Any, doc: str) -> Any:
    return dataclasses.field(default=default, metadata={"doc": doc})


@dataclass(frozen=True, kw_only=True)
class Section:
    """A TOML table. Where a field may hold one of several sections, `rule` tells them apart."""

    rule: ClassVar[str] = ""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value, allowed = getattr(self, field.name), field.metadata.get("allowed")
            if allowed is None or (value is None and field.default is None):
                continue
            if not allowed.accepts(value):
                raise DescriptionError(field.name, f"must be {allowed.words}, not {spell(value)}")


# Sections that a program has added, by their rule, under the default section of their field.
ADDED: dict[type[Section], dict[str, type[Section]]] = {}


def spell(value: Any) -> str:
    """A value as TOML writes it."""
    return json.dumps(value, default=str, ensure_ascii=False)


def choices(annotation: Any) -> list[type[Section]]:
    """The sections that a field of this type may hold, the default one first."""
    nested = get_origin(annotation) in (tuple, types.UnionType)
    options = get_args(annotation) if nested else (annotation,)
    kinds = [kind for kind in options if isinstance(kind, type) and issubclass(kind, Section)]
    return kinds and [*kinds, *ADDED.get(kinds[0], {}).values()]


def from_table(kinds: list[type[S]], source: Any, path: str = "") -> S:
    """Build one of `kinds` from parsed TOML. Errors name the key by its whole path."""
    if not isinstance(source, Mapping):
        raise DescriptionError(path.rstrip("."), f"must be a table, not {spell(source)}")
    values = {name.lower(): value for name, value in source.items()}
    if len(values) < len(source):
        raise DescriptionError(path + "*", "has one key twice, in different letter case")

    kind = _choose_rule(kinds, values, path)
    fields = {field.name: field for field in dataclasses.fields(kind)}
    for name in values.keys() - fields.keys():
        raise DescriptionError(path + name, _unknown_key(name, kind))
    arguments = {
        name: _read_value(fields[name].type, value, path + name) for name, value in values.items()
    }
    try:
        return kind(**arguments)
    except DescriptionError as error:
        raise DescriptionError(path + error.key, error.problem) from None


def to_table(section: Section) -> dict[str, Any]:
    """The inverse of `from_table`, with every default written out."""
    result: dict[str, Any] = {"rule": section.rule} if section.rule else {}
    for field in dataclasses.fields(section):
        value = getattr(section, field.name)
        if isinstance(value, Section):
            result[field.name] = to_table(value)
        elif choices(field.type) and value is not None:
            result[field.name] = [to_table(item) for item in value]
        elif value is not None:
            result[field.name] = value
    return result


def _choose_rule(kinds: list[type[S]], values: dict[str, Any], path: str) -> type[S]:
    if not kinds[0].rule or "rule" not in values:
        return kinds[0]
    rule = values.pop("rule")
    for kind in kinds:
        if kind.rule == str(rule).lower():
            return kind
    raise DescriptionError(path + "rule", f"must be {rule_words(kinds)}, not {spell(rule)}")


def rule_words(kinds: list[type[S]]) -> str:
    return " or ".join(spell(kind.rule) for kind in kinds)


def _unknown_key(name: str, kind: type[Section]) -> str:
    known = ["rule"] * bool(kind.rule) + [field.name for field in dataclasses.fields(kind)]
    under = f" of rule {spell(kind.rule)}" if kind.rule else ""
    guess = "".join(
        f" (did you mean {near}?)" for near in difflib.get_close_matches(name, known, 1)
    )
    return f"is not a key{under}{guess}; the keys here are {', '.join(known)}"


def _read_value(annotation: Any, value: Any, path: str) -> Any:
    kinds = choices(annotation)
    if not kinds:
        return _frozen(value)
    if get_origin(annotation) is not tuple:
        return from_table(kinds, value, f"{path}.")
    if not isinstance(value, list):
        raise DescriptionError(path, f"must be a list of tables, each headed [[{path}]]")
    return tuple(from_table(kinds, item, f"{path}[{i}].") for i, item in enumerate(value))


def _frozen(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_frozen, value))
    return value.lower() if isinstance(value, str) else value
