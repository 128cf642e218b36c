"""Progress bars. They go to standard error, and only if that is a terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm


def bar(title: str | None, total: int, unit: str = " samples") -> Any:
    return tqdm(desc=title, total=total, unit=unit, leave=False, disable=None if title else True)


@contextmanager
def status(title: str) -> Iterator[Callable[[str], None]]:
    """A line for work of unknown length, and a function that says what it is doing now."""
    line = tqdm(desc=title, bar_format="{desc}{postfix} [{elapsed}]", leave=False, disable=None)
    with line:
        yield line.set_postfix_str
