"""Files that are generated and committed. `make generate` writes them, and a test compares them."""

import dataclasses
import re
import tempfile
from pathlib import Path

import snnhw
from snnhw.flows.inputs import model_for_hardware
from snnhw.fpga import synthesis
from snnhw.fpga.boards import BOARDS
from snnhw.fpga.datasheet import table
from snnhw.fpga.fit import fitting_mapping
from snnhw.fpga.top import Top
from snnhw.hdl.core import Core
from snnhw.ir.graph import lower
from snnhw.spec.description import PRESETS
from snnhw.spec.network import Network
from snnhw.spec.schema import choices, spell
from tests.protocol_tables import protocol_reference
from tests.support import ROOT


def exported_presets():
    for preset in PRESETS:
        with tempfile.TemporaryDirectory() as folder:
            snnhw.export(preset, folder)
            for path in Path(folder).iterdir():
                yield ROOT / "rtl_out" / preset / path.name, path.read_text()


def pin_constraints():
    network = model_for_hardware("edge", "sample").network
    for board in BOARDS.values():
        plan = synthesis.prepare(Top(Core(lower(network), fitting_mapping(network, board)), board))
        name = synthesis.FAMILIES[board.chip.family].constraints
        text = re.sub(r"Amaranth \S+\.", "Amaranth.", plan.files[name])
        yield ROOT / "boards" / board.name / name, text.rstrip() + "\n"


def description_reference():
    path = ROOT / "docs/description.md"
    head, marker, _ = path.read_text().partition("## Keys\n")
    yield path, head + marker + "".join(_key_tables(Network, ""))


def _key_tables(section, path):
    for field in dataclasses.fields(section):
        kinds, name = choices(field.type), path + field.name
        header = f"[[{name}]]" if isinstance(field.default, tuple) else f"[{name}]"
        if kinds:
            yield f"\n### `{header}`\n\n{field.metadata['doc']}\n"
        for kind in kinds:
            if kind.rule:
                default = " (the default)" * (kind.rule == field.default.rule)
                yield f'\nWith `rule = "{kind.rule}"`{default}: {kind.__doc__}\n'
            keys = [field for field in dataclasses.fields(kind) if not choices(field.type)]
            rows = [
                (f"`{key.name}`", _default(key), key.metadata["allowed"].words, key.metadata["doc"])
                for key in keys
            ]
            if rows:
                yield f"\n{table(('Key', 'Default', 'Takes', 'Meaning'), rows)}\n"
            yield from _key_tables(kind, f"{name}.")


def _default(field):
    if field.name == "kernel" and isinstance(field.default, tuple):
        return "that of `edge`"
    return "unset" if field.default is None else f"`{spell(field.default)}`"


GENERATORS = [exported_presets, pin_constraints, description_reference, protocol_reference]

if __name__ == "__main__":
    for generator in GENERATORS:
        for path, text in generator():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
