"""The hash by which a host tells whether a chip was built for its model."""

import hashlib
import json
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any

from snnhw.ir.graph import Graph
from snnhw.ir.protocol import IDENTITY


def fingerprint(graph: Graph) -> int:
    """Covers the constants that the gateware is built from, and so no value of a register.

    Lanes, memories and the board don't count, because they don't change results.
    """
    digest = hashlib.sha256(json.dumps(constants(graph), sort_keys=True).encode()).digest()
    return int.from_bytes(digest) % 2 ** IDENTITY.bits["fingerprint"]


def constants(node: Any) -> Any:
    """A node's fields by name, without those at their defaults.

    So a new field with a default leaves the hash of every existing design as it is, and so does
    another order of the fields. Renaming a field changes it.
    """
    if is_dataclass(node):
        defaults = {field.name: field.default for field in fields(node) if field.compare}
    elif hasattr(node, "_fields"):
        defaults = {name: node._field_defaults.get(name, ...) for name in node._fields}
    elif isinstance(node, tuple):
        return [constants(item) for item in node]
    else:
        return node.name if isinstance(node, Enum) else node
    values = {name: getattr(node, name) for name in defaults}
    return {name: constants(value) for name, value in values.items() if value != defaults[name]}
