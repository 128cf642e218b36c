"""Turning pictures into rank-order codes, on any back end."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from snnhw.data.images.pictures import Grey, read_grey
from snnhw.data.images.scenes import cropped
from snnhw.flows import progress
from snnhw.flows.backends import SOFTWARE, check_backend, open_retina
from snnhw.flows.board import PortLike, board_info
from snnhw.flows.inputs import Net, open_net
from snnhw.ir.graph import lower
from snnhw.model.file import Model
from snnhw.model.recovery.code import RankCode, encode_image
from snnhw.spec.errors import InputError
from snnhw.spec.input import Input
from snnhw.spec.network import Network
from snnhw.spec.retina import MAX_PICTURE_SQUARE, MAX_RETINA_SIDE, Retina


@dataclass(frozen=True)
class Eye:
    """A retina on a back end. Without a `network` it takes each picture's own size."""

    backend: str
    port: PortLike
    network: Network | None
    corrected: bool

    @property
    def retina(self) -> Retina:
        encoder = self.network.encoder if self.network else None
        return encoder if isinstance(encoder, Retina) else Retina()

    def look_at(self, path: Path, size: int | None) -> Grey:
        if size is not None and not 1 <= size <= MAX_PICTURE_SQUARE:
            raise InputError(f"size must be from 1 to {MAX_PICTURE_SQUARE}, not {size}")
        if self.network:
            if size is not None:
                raise InputError("--size has no use here: the retina has a size of its own")
            return cropped(read_grey(path, MAX_PICTURE_SQUARE), *self.network.shape[:2])
        grey = read_grey(path, size)
        if self.backend not in SOFTWARE and max(grey.shape) > MAX_RETINA_SIDE:
            raise InputError(
                f"the gateware takes up to {MAX_RETINA_SIDE} pixels on a side, and {path} has "
                f"{max(grey.shape)}; --size scales it down"
            )
        return grey

    def encode(self, images: Sequence[Grey]) -> list[RankCode]:
        scales, fixed = self.retina.scales, self.backend == "golden"
        if self.backend in SOFTWARE:
            codes = (
                encode_image(image, scales=scales, fixed=fixed, corrected=self.corrected)
                for image in images
            )
            return [code.first(self.retina.spikes) for code in codes]

        by_size: dict[tuple[int, int], list[int]] = defaultdict(list)
        for number, image in enumerate(images):
            by_size[image.shape].append(number)
        found = {}
        for (height, width), numbers in by_size.items():
            graph = lower(self.network or _retina_for(height, width))
            with open_retina(self.backend, graph, self.port) as chip, progress.status("encode"):
                ranked = chip.rank(np.stack([images[number] for number in numbers]))
            for number, cells in zip(numbers, ranked, strict=True):
                found[number] = RankCode(height, width, scales, cells)
        return [found[number] for number in range(len(images))]


def choose_eye(backend: str, port: PortLike, net: Net | None, corrected: bool) -> Eye:
    """A board is asked for its size, unless `net` says what it was built for."""
    eye = Eye(check_backend(backend, port), port, None, corrected)
    if corrected and eye.backend not in SOFTWARE:
        raise InputError(f"focal runs in software only: use golden or float, not {eye.backend}")
    if net is not None:
        opened = open_net(net)
        network = opened.network if isinstance(opened, Model) else opened
        if network.layers:
            raise InputError(
                "only a retina without layers, such as retina-64, gives out its spikes"
            )
        return replace(eye, network=network)
    if eye.backend == "board":
        built = board_info(port).identity
        if built.classes:
            raise InputError("the board holds a classifier; build a retina such as retina-64")
        return replace(eye, network=_retina_for(built.height, built.width))
    return eye


def _retina_for(height: int, width: int) -> Network:
    return Network(input=Input(height=height, width=width), encoder=Retina(), layers=())
