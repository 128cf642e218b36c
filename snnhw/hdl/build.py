"""The top level for a graph."""

from snnhw.hdl.core import Core
from snnhw.hdl.retina.core import RetinaCore
from snnhw.ir.arrays import State
from snnhw.ir.graph import Graph
from snnhw.ir.mapping import Mapping

AnyCore = Core | RetinaCore


def build_core(graph: Graph, mapping: Mapping, state: State | None = None) -> AnyCore:
    return Core(graph, mapping, state) if graph.layers else RetinaCore(graph, mapping)
