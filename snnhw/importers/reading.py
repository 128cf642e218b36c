"""A NIR file as one flat graph, and that graph as a chain of layers."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from snnhw.spec.errors import InputError, ToolError

if TYPE_CHECKING:  # `nir` is not installed where h5py has no wheels.
    import nir

CONNECTIONS = ("Linear", "Affine", "Scale", "Flatten", "Conv1d", "Conv2d", "SumPool2d", "AvgPool2d")
NEURONS = ("IF", "LIF", "CubaLIF", "LI", "CubaLI")
MAX_NUMBERS = 2**26  # In a file, which may be compressed.

Edges = list[tuple[str, str]]


class Node(NamedTuple):
    name: str  # With those of the graphs around it, joined by dots.
    value: Any  # The object of the package `nir`.

    @property
    def kind(self) -> str:
        return type(self.value).__name__

    def error(self, problem: str) -> InputError:
        return InputError(f'node "{self.name}" ({self.kind}) {problem}')

    def numbers(self, field: str) -> np.ndarray:
        try:
            values = np.asarray(getattr(self.value, field), np.float64)
        except (TypeError, ValueError):
            raise self.error(f"has a {field} that is not a number; export it again") from None
        if np.isnan(values).any():
            raise self.error(f"has a {field} that is NaN; its training may have diverged")
        return values


class Block(NamedTuple):
    """What becomes one layer."""

    connections: list[Node]  # In the order in which the input goes through them.
    neurons: Node
    feedback: list[Node]  # From the neurons back to them.


@dataclass(frozen=True)
class Chain:
    shape: tuple[int, ...]  # Of one step's input.
    blocks: list[Block]
    metadata: dict[str, Any]

    def stated(self, key: str) -> Any:
        """What the graph's metadata says, or else that of its neurons, or None."""
        own = [getattr(block.neurons.value, "metadata", None) or {} for block in self.blocks]
        tables = [self.metadata] if key in self.metadata else [one for one in own if key in one]
        values = {value for table in tables for value in np.ravel(table[key]).tolist()}
        if len(values) > 1:
            raise InputError(f"its metadata has more than one {key}; give --dt and --reset")
        return next(iter(values), None)


def read_chain(source: "str | Path | nir.NIRGraph") -> Chain:
    if find_spec("nir") is None:
        raise ToolError("reading a NIR graph needs the package nir: pip install nir")
    table = _read_table(Path(source)) if isinstance(source, str | Path) else source.to_dict()
    nodes, edges = {}, []
    _flatten(table, "", nodes, edges)
    ends = [
        [name for name, node in nodes.items() if node.kind == kind and name in table["nodes"]]
        for kind in ("Input", "Output")
    ]
    if list(map(len, ends)) != [1, 1]:
        found = f"{len(ends[0])} Input and {len(ends[1])} Output nodes"
        raise InputError(f"the graph has {found}; export a network with one of each")
    (first,), (last,) = ends
    shape = tuple(int(side) for side in np.ravel(nodes[first].value.input_type["input"]))
    if not shape or min(shape) < 1:
        raise nodes[first].error("has no shape; export the graph with a sample of its input")
    edges = _without_inner_ends(nodes, edges, keep=(first, last))
    blocks = list(_blocks(nodes, edges, first, last))
    while len(shape) > 3 and shape[0] == 1:  # An exporter may keep the batch that it was shown.
        shape = shape[1:]
    if not any(node.kind.startswith("Conv") for node in blocks[0].connections) and len(shape) == 2:
        shape = shape[1:] if shape[0] == 1 else shape
    metadata = table.get("metadata")
    return Chain(shape, blocks, metadata if isinstance(metadata, dict) else {})


def _read_table(path: Path) -> dict[str, Any]:
    import h5py
    from nir.serialization import hdf2dict

    if not path.is_file():
        raise InputError("there is no such file")
    # Through Python's own `open`, so that the guard of the outputs sees it.
    with path.open("rb") as stream:
        try:
            with h5py.File(stream) as file:
                sizes = []
                file.visititems(lambda _, item: sizes.append(getattr(item, "size", None) or 0))
                if sum(sizes) > MAX_NUMBERS:
                    raise InputError(f"it holds more than {MAX_NUMBERS:,} numbers, the limit")
                return hdf2dict(file["node"])
        except InputError:
            raise
        except (OSError, KeyError, ValueError, TypeError, RuntimeError, AttributeError):
            raise InputError("it is damaged or no NIR file; save it again with nir.write") from None


def _flatten(table: dict[str, Any], prefix: str, nodes: dict[str, Node], edges: Edges) -> None:
    """Nodes are built one by one, so that an error can name its own."""
    where = f'the graph in node "{prefix[:-1]}"' if prefix else "the graph"
    try:
        members = {name: dict(member) for name, member in table["nodes"].items()}
        pairs = [(_text(source), _text(target)) for source, target in table["edges"]]
    except (KeyError, TypeError, ValueError, AttributeError):
        raise InputError(f"{where} lacks its nodes or its edges; save a whole NIRGraph") from None
    for name, member in members.items():
        if (kind := str(member.get("type"))) == "NIRGraph":
            _flatten(member, f"{prefix}{name}.", nodes, edges)
        else:
            nodes[prefix + name] = _node(prefix + name, kind, member)

    def ports(name: str, kind: str) -> list[str]:
        """An edge of a nested graph is one of that graph's own Input or Output."""
        if members.get(name, {}).get("type") == "NIRGraph":
            inner = members[name]["nodes"].items()
            return [f"{prefix}{name}.{port}" for port, node in inner if node["type"] == kind]
        if prefix + name not in nodes:
            raise InputError(
                f'{where} has an edge to or from "{name}", and no such node; export it again'
            )
        return [prefix + name]

    for source, target in pairs:
        edges += [(a, b) for a in ports(source, "Output") for b in ports(target, "Input")]


def _node(name: str, kind: str, member: dict[str, Any]) -> Node:
    import nir

    if kind not in ("Input", "Output", *CONNECTIONS, *NEURONS):
        raise InputError(
            f'node "{name}" ({kind}) is not supported; build the network from '
            + ", ".join(CONNECTIONS + NEURONS)
        )
    try:
        return Node(name, nir.dict2NIRNode(member))
    except (AssertionError, KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
        raise InputError(
            f'node "{name}" ({kind}) is damaged or has parameters of different shapes ({error}); '
            "give each parameter a value for every neuron, and export it again"
        ) from None


def _text(name: bytes | str) -> str:
    return name.decode() if isinstance(name, bytes) else name


def _without_inner_ends(nodes: dict[str, Node], edges: Edges, keep: tuple[str, str]) -> Edges:
    """Join what comes before a nested graph's Input or Output to what comes after it."""
    for name in [name for name, node in nodes.items() if node.kind in ("Input", "Output")]:
        if name not in keep:
            joined = [(a, d) for a, b in edges if b == name for c, d in edges if c == name]
            edges = [edge for edge in edges if name not in edge] + joined
            del nodes[name]
    return list(dict.fromkeys(edges))


def _blocks(nodes: dict[str, Node], edges: Edges, first: str, last: str) -> Iterator[Block]:
    unused, at = set(nodes) - {first, last}, first
    only_chains = "only a chain of layers can be imported, each of which may feed back to itself"

    def paths(start: str) -> Iterator[tuple[list[Node], str]]:
        """Each run of connections that leaves a node, and the node at which it ends."""
        for name in (target for source, target in edges if source == start):
            path = []
            while nodes[name].kind in CONNECTIONS:
                onward = [target for source, target in edges if source == name]
                if len(onward) != 1 or len(path) > len(nodes):
                    raise nodes[name].error(f"leads to {len(onward)} nodes; {only_chains}")
                path, name = [*path, nodes[name]], onward[0]
            yield path, name

    while True:
        onward = [(path, end) for path, end in paths(at) if end != at]
        if len(onward) != 1:
            raise nodes[at].error(f"leads on to {len(onward)} nodes; {only_chains}")
        ((connections, end),) = onward
        unused -= {node.name for node in connections}
        if end == last:
            break
        loops = [path for path, back in paths(end) if back == end]
        if end not in unused or len(loops) > 1 or loops == [[]]:
            raise nodes[end].error(f"is reached in a way that is not supported; {only_chains}")
        feedback, at = loops[0] if loops else [], end
        unused -= {end, *(node.name for node in feedback)}
        yield Block(connections, nodes[end], feedback)
    if weighs := [node for node in connections if node.kind != "Flatten"]:
        raise weighs[-1].error("has no neurons after it; end the graph with neurons, such as LI")
    if at == first:
        raise InputError("the graph has no neurons")
    if unused:
        raise nodes[min(unused)].error(f"is not on the way from Input to Output; {only_chains}")
