"""Descriptions as TOML text: presets, users' files, and the commented form of either."""

import dataclasses
import textwrap
import tomllib
from collections.abc import Iterator
from pathlib import Path

from snnhw.spec.errors import InputError
from snnhw.spec.network import Network
from snnhw.spec.schema import DescriptionError, Section, choices, from_table, rule_words, spell

PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.toml"))}
MAX_BYTES = 2**20


def is_graph(source: object) -> bool:
    """Whether this names a NIR file, which is imported and not loaded."""
    return isinstance(source, str | Path) and Path(source).suffix.lower() == ".nir"


def load_network(source: str | Path) -> Network:
    """Read a preset by its name, or a TOML file by its path."""
    path = PRESETS.get(str(source).lower()) if isinstance(source, str) else None
    path = path or Path(source)
    if not path.is_file():
        raise InputError(f"{source} is neither a file nor a preset ({', '.join(PRESETS)})")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is not a description: it is larger than 1 MiB")
    try:
        text = path.read_text(encoding="utf-8-sig")
        if not (content := tomllib.loads(text)):
            raise InputError(f"{path} is empty; `snnhw init` writes a description to start from")
        return from_table([Network], content)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not a description: it is not UTF-8 text") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except DescriptionError as error:
        raise InputError(f"{path}: {error}") from None


def describe(network: Network) -> str:
    """The description as TOML, each key under a comment with its meaning and allowed values."""
    no_layers = [] if network.layers else ["layers = []  # The output is the retina's spikes."]
    foreign = {f"input.{name}" for name in network.input.unused_keys(network.kind)}
    return "\n".join([*no_layers, *_section_lines(network, "", foreign)]).strip() + "\n"


def _section_lines(section: Section, path: str, hidden: set[str]) -> Iterator[str]:
    for field in dataclasses.fields(section):
        value, name = getattr(section, field.name), path + field.name
        kinds = choices(field.type)
        if name in hidden:
            continue
        if not kinds:
            yield from _comment(f"{field.metadata['doc']} Takes {field.metadata['allowed'].words}.")
            yield _assignment(field.name, value)
            continue
        for item in value if isinstance(value, tuple) else [value or kinds[0]()]:
            yield ""
            yield from _comment(field.metadata["doc"])
            lines = [f"[[{name}]]" if isinstance(value, tuple) else f"[{name}]"]
            if item.rule:
                lines.append(f"rule = {spell(item.rule)}  # Takes {rule_words(kinds)}.")
            lines += _section_lines(item, f"{name}.", hidden)
            # A table that is left out is shown as a comment.
            yield from (line if value or line.startswith("#") else f"# {line}" for line in lines)


def _assignment(name: str, value: object) -> str:
    if value is None:
        return f"# {name} ="
    if isinstance(value, tuple) and value:
        return "\n".join([f"{name} = [", *(f"    {spell(row)}," for row in value), "]"])
    return f"{name} = {spell(value)}"


def _comment(text: str) -> list[str]:
    return textwrap.wrap(text, 100, initial_indent="# ", subsequent_indent="# ")
