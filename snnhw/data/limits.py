"""How much data is taken. Readers check before they read."""

from snnhw.spec.errors import InputError
from snnhw.spec.input import MAX_CLASSES

MAX_IMAGES = 2_000_000
MAX_BYTES = 2**31  # Of one split, as the chip takes it.
MAX_SOURCE_BYTES = 2**32  # Of a CSV file, or of an unpacked array.


def check_amount(samples: int, bytes_each: int = 0) -> None:
    if samples > MAX_IMAGES:
        raise InputError(f"there are {samples:,} samples or more; the limit is {MAX_IMAGES:,}")
    if samples * bytes_each > MAX_BYTES:
        raise InputError(f"{samples:,} samples of {bytes_each:,} bytes are past the limit of 2 GiB")


def check_source(name: str, size: int) -> None:
    if size > MAX_SOURCE_BYTES:
        raise InputError(f"{name} has {size:,} bytes; the limit is 4 GiB")


def check_classes(count: int) -> None:
    if count > MAX_CLASSES:
        raise InputError(f"there are {count:,} classes or more; the limit is {MAX_CLASSES}")
