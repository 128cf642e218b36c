"""The back ends, by name."""

from collections.abc import Iterator
from contextlib import contextmanager

from snnhw.flows import progress
from snnhw.flows.board import PortLike, as_port, connect, open_board
from snnhw.fpga.boards import find_board
from snnhw.fpga.fit import choose_mapping
from snnhw.fpga.netlist import Wired
from snnhw.hdl.build import AnyCore
from snnhw.hdl.core import Core
from snnhw.hdl.retina.core import RetinaCore
from snnhw.host.retina import BoardRetina
from snnhw.ir.backend import Backend, RetinaBackend
from snnhw.ir.graph import Graph
from snnhw.model.file import Model
from snnhw.model.floating.backend import FloatBackend
from snnhw.model.golden.backend import GoldenBackend
from snnhw.sim.backend import RtlBackend
from snnhw.sim.cxxrtl import CxxrtlBench
from snnhw.sim.retina import RtlRetina
from snnhw.spec.errors import InputError

SOFTWARE = {"golden": GoldenBackend, "float": FloatBackend}
SIMULATED_BOARD = "icebreaker"  # It chooses only the lanes and memories of the back end `rtl`.


def check_backend(name: str, port: PortLike) -> str:
    """The name as it is spelled here. Only `board` takes a port."""
    if (name := name.lower()) not in (known := [*SOFTWARE, "rtl", "board"]):
        raise InputError(f"there is no back end {name}; there are {', '.join(known)}")
    if port is not None and name != "board":
        raise InputError(f"--port is for --backend board, and the back end is {name}")
    return name


@contextmanager
def open_backend(name: str, model: Model, port: PortLike = None) -> Iterator[Backend]:
    """A back end with the model loaded."""
    name, graph = check_backend(name, port), model.graph
    model.network.check_classifies()
    if name == "board":
        port = as_port(port)
        with open_board(port, model, load=not port.keep_model) as backend:
            yield backend
    elif name in SOFTWARE:
        backend = SOFTWARE[name](graph)
        backend.load(model.state)
        yield backend
    else:
        core = Core(graph, choose_mapping(graph, find_board(SIMULATED_BOARD)))
        with _simulated(core) as bench:
            backend = RtlBackend(core, bench)
            backend.load(model.state)
            yield backend


@contextmanager
def open_retina(name: str, graph: Graph, port: PortLike = None) -> Iterator[RetinaBackend]:
    """The gateware of a retina without layers, on the back end `rtl` or `board`."""
    if name == "board":
        with connect(as_port(port)) as (connection, identity):
            yield BoardRetina(connection, identity, graph)
    else:
        core = RetinaCore(graph, choose_mapping(graph, find_board(SIMULATED_BOARD)))
        with _simulated(core) as bench:
            yield RtlRetina(core, bench)


def _simulated(core: AnyCore) -> CxxrtlBench:
    with progress.status("building the simulation"):
        return CxxrtlBench(Wired(core))
