"""Class names: one spelling for each, their order, and their numbers on the chip."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from snnhw.spec.errors import InputError

WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]*")
DECIMAL = re.compile(r"-?[0-9]+(\.|,(?!000$))[0-9]+([eE][-+][0-9]+)?")  # 1,000 may be a thousand.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
LISTED = 12


def class_name(label: object) -> str:
    """The labels 3, 3.0 and "3" are one class."""
    text = label.decode(errors="replace") if isinstance(label, bytes) else str(label)
    if label is None or label != label or not text.strip():
        raise InputError("a sample has no label: it is empty or NaN")
    if DECIMAL.fullmatch(text.strip()) and (number := float(text.replace(",", "."))).is_integer():
        return str(int(number))
    text = UNPRINTABLE.sub("?", " ".join(text.split()))
    # Macs spell an accent in a folder's name as a character of its own.
    return unicodedata.normalize("NFC", text)


def natural_order(names: Iterable[str]) -> tuple[str, ...]:
    """2 comes before 10, and img2 before img10."""

    def key(name: str) -> tuple[list[str | int], str]:
        parts = re.split(r"(^-?[0-9]+|[0-9]+)", name.casefold())
        return [int(part) if n % 2 else part for n, part in enumerate(parts)], name

    return tuple(sorted(names, key=key))


def numbered(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))


def own_labels(classes: Sequence[str]) -> Sequence[int | str]:
    """Numbers if all of them are numbers, apart from those that no data has named."""
    named = [name for number, name in enumerate(classes) if name != unused_name(number)]
    if not all(map(WHOLE_NUMBER.fullmatch, named)):
        return classes
    return [int(name) if name in named else name for name in classes]


def unused_name(number: int) -> str:
    return f"unused {number}"


def find_class(name: str, classes: Sequence[str]) -> int | None:
    """Case and a full stop count only in names as short as those of letters."""
    if name in classes:
        return classes.index(name)
    alike = (
        n for n, known in enumerate(classes) if len(known) > 2 and _loose(known) == _loose(name)
    )
    return next(alike, None)


def _loose(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().removesuffix(".")


def listed(names: Sequence[str]) -> str:
    return ", ".join(names if len(names) <= LISTED else [*names[: LISTED - 2], "...", names[-1]])
