"""The lines of text that begin Prophesee's .raw and .dat files."""

import re
from dataclasses import dataclass
from pathlib import Path

from snnhw.spec.errors import InputError
from snnhw.spec.preparation import Size

LONGEST = 2**16
# Events may begin with the byte of a percent sign too, so newer files close with "% end".
LINES = re.compile(rb"(?:% (?!end\r?\n)[^\x00-\x08\n]*\n)*(?:% end\r?\n)?")


@dataclass(frozen=True)
class Header:
    text: str
    length: int  # In bytes.

    def value(self, pattern: str) -> str | None:
        """What the pattern's group matches."""
        match = re.search(pattern, self.text, re.IGNORECASE | re.MULTILINE)
        return match[1] if match else None

    @property
    def size(self) -> Size | None:
        """From "% geometry 640x480", "% format EVT3;height=720;width=1280" or "% Width 304"."""
        height = self.value(r"(?:^% geometry \d+x|;height=|^% height )(\d+)")
        width = self.value(r"(?:^% geometry |;width=|^% width )(\d+)")
        return (int(height), int(width)) if height and width else None


def read_header(path: Path) -> Header:
    with path.open("rb") as file:
        lines = LINES.match(file.read(LONGEST))
    if not lines or not lines[0]:
        raise InputError(
            f"it is damaged or no Prophesee {path.suffix} file: it has no header of lines with %"
        )
    return Header(lines[0].decode("latin-1"), lines.end())
