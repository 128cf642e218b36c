"""The encoders' gateware, one module or package for each."""

from collections.abc import Callable

from snnhw.hdl.encode.audio.encoder import ClipEncoder
from snnhw.hdl.encode.encoder import Encoder
from snnhw.hdl.encode.events.encoder import CameraEncoder
from snnhw.hdl.encode.image.encoder import ImageEncoder
from snnhw.hdl.encode.readings import ReadingEncoder
from snnhw.hdl.encode.retina import RankEncoder
from snnhw.hdl.encode.stepped import FrameEncoder, PixelEncoder, SpikeEncoder
from snnhw.ir.arrays import State
from snnhw.ir.graph import Graph
from snnhw.ir.mapping import Datapath

ENCODERS: dict[str, Callable[[Graph, Datapath, State], Encoder]] = {
    "events": CameraEncoder,
    "filter": ImageEncoder,
    "levels": ReadingEncoder,
    "retina": RankEncoder,
    "audio": ClipEncoder,
    "spikes": SpikeEncoder,
    "frames": FrameEncoder,
    "pixels": PixelEncoder,
}
