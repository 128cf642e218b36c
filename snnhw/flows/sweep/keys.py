"""Naming the keys of a description, and giving them other values."""

import copy
import dataclasses
import difflib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, get_args, get_origin

from snnhw.spec.errors import InputError
from snnhw.spec.network import Network
from snnhw.spec.schema import (
    Allowed,
    DescriptionError,
    Section,
    choices,
    from_table,
    one_of,
    spell,
    to_table,
)

KeyPath = tuple[str | int, ...]  # Such as ("layers", 0, "neurons").
EVERY = "*"  # In place of a layer's number.


@dataclass(frozen=True)
class Key:
    """A key of the description. Rules that share a path each have their own `Key`."""

    path: KeyPath
    annotation: Any
    allowed: Allowed | None  # A table has none.
    optional: bool = False
    in_use: bool = True  # Whether the description has the key's table and rule.
    rule: str | None = None

    def takes(self, kind: type) -> bool:
        return kind in (self.annotation, *get_args(self.annotation))

    def check(self, value: Any) -> None:
        name, kinds = spell_path(self.path), choices(self.annotation)
        if value is None:
            if not self.optional:
                raise DescriptionError(name, "can't be unset")
        elif self.allowed:
            if not self.allowed.accepts(_as_tuples(value)):
                raise DescriptionError(name, f"must be {self.allowed.words}, not {spell(value)}")
        elif get_origin(self.annotation) is not tuple:
            from_table(kinds, value, f"{name}.")
        elif isinstance(value, list):
            for number, item in enumerate(value):
                from_table(kinds, item, f"{name}[{number}].")
        else:
            raise DescriptionError(name, f"must be a list of tables, not {spell(value)}")


def spell_path(path: KeyPath) -> str:
    parts = (f"[{part}]" if isinstance(part, int) or part == EVERY else f".{part}" for part in path)
    return "".join(parts).lstrip(".")


def short_names(names: list[str]) -> dict[str, str]:
    """Column headings: the last part of each name, unless another name ends the same."""
    ends = [".".join(name.split(".")[-2 if name.endswith(".rule") else -1 :]) for name in names]
    clear = {end for end in ends if ends.count(end) == 1}
    return {name: end if end in clear else name for name, end in zip(names, ends, strict=True)}


def find_keys(network: Network, name: str) -> tuple[str, list[Key]]:
    """Look up a key by its full name or by its end. Return the full name and the matches."""
    words = re.findall(r"[^.\[\]\s]+", name.lower().replace("-", "_"))
    wanted = tuple(int(word) if word.isdecimal() else word for word in words)
    foreign = {("input", unused) for unused in network.input.unused_keys(network.kind)}
    known = [key for key in _keys([Network], network, ()) if key.path not in foreign]
    found = [key for key in known if key.path == wanted]
    found = found or [key for key in known if wanted and _ends_with(key.path, wanted)]
    if not found:
        raise InputError(f"the description has no key {name}{_guess(wanted, known, network)}")

    def full_name(key: Key) -> str:
        every = [EVERY if isinstance(part, int) and EVERY in wanted else part for part in key.path]
        return spell_path(tuple(every))

    names = list(dict.fromkeys(map(full_name, [key for key in found if key.in_use] or found)))
    if len(names) > 1:
        every = {re.sub(r"\d+", EVERY, name) for name in names}
        together = f", or {every.pop()} for all at once" if len(every) == 1 else ""
        raise InputError(f"{name} could be several keys: say {' or '.join(names)}{together}")
    return names[0], [key for key in found if full_name(key) == names[0]]


def with_values(network: Network, values: Mapping[KeyPath, Any]) -> tuple[Network, set[KeyPath]]:
    """Return the changed description, and the paths left out because it has no such key."""
    table, left_out = to_table(network), set()
    # A table comes before its keys, and a rule before the keys that it brings.
    for path in sorted(values, key=lambda path: (len(path), path[-1] != "rule")):
        in_unset = any(values.get(path[:end], ...) is None for end in range(len(path)))
        if in_unset or not _set(table, [Network], path, copy.deepcopy(values[path])):
            left_out.add(path)
    return from_table([Network], table), left_out


def _keys(kinds: list[type[Section]], section: Section | None, path: KeyPath) -> Iterator[Key]:
    if rules := [kind.rule for kind in kinds if kind.rule]:
        yield Key((*path, "rule"), str, one_of(*rules))
    for kind in kinds:
        in_use = type(section) is kind
        for field in dataclasses.fields(kind):
            here, allowed = (*path, field.name), field.metadata.get("allowed")
            yield Key(here, field.type, allowed, field.default is None, in_use, kind.rule)
            value, inner = getattr(section, field.name) if in_use else None, choices(field.type)
            if inner and isinstance(value, tuple):
                for number, item in enumerate(value):
                    yield from _keys(inner, item, (*here, number))
            elif inner:
                yield from _keys(inner, value, here)


def _ends_with(path: KeyPath, end: KeyPath) -> bool:
    unnumbered = tuple(part for part in path if isinstance(part, str))
    starred = tuple(EVERY if isinstance(part, int) else part for part in path)
    return any(form[-len(end) :] == end for form in (path, unnumbered, starred))


def _guess(wanted: KeyPath, known: list[Key], network: Network) -> str:
    count = len(network.layers)
    if wanted[:1] == ("layers",) and any(
        isinstance(part, int) and part >= count for part in wanted
    ):
        return f": its last layer is layers[{count - 1}]"
    endings = {"lanes": "lanes", "board": "board"}
    endings |= {str(key.path[-1]): spell_path(key.path) for key in reversed(known)}
    if wanted and (close := difflib.get_close_matches(str(wanted[-1]), endings, 1)):
        return f" (did you mean {endings[close[0]]}?)"
    return "; `snnhw init` writes out all the keys"


def _set(table: dict[str, Any], kinds: list[type[Section]], path: KeyPath, value: Any) -> bool:
    name, rest = str(path[0]), path[1:]
    kind = next((kind for kind in kinds if kind.rule == table.get("rule")), kinds[0])
    if name == "rule":
        if value != kind.rule:  # A key of the same name has another scale under another rule.
            table.clear()
            table[name] = value
        return True
    field = next((field for field in dataclasses.fields(kind) if field.name == name), None)
    if field is None:
        return False
    if not rest:
        table[name] = value
        if value is None:
            del table[name]
        return True
    if isinstance(number := rest[0], int):
        items = table.get(name, [])
        return number < len(items) and _set(items[number], choices(field.type), rest[1:], value)
    return _set(table.setdefault(name, {}), choices(field.type), rest, value)


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value
