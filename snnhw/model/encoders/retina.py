"""The rank-order retina as an encoder, and on its own."""

from collections.abc import Callable

import numpy as np

from snnhw.ir.arrays import Images, Integers, State
from snnhw.ir.backend import NO_DECISIONS
from snnhw.ir.encoders.retina import RetinaEncoder
from snnhw.ir.trace import Trace, numbered_rows
from snnhw.model.encoders.encoder import Encoder
from snnhw.model.spikes import SILENT, SpikeTrains


class RankCoder(Encoder):
    """The arithmetic is a model's own: its `respond` filters, and its `sort` ranks."""

    def __init__(
        self,
        retina: RetinaEncoder,
        respond: Callable[[Images, int], np.ndarray],
        sort: Callable[[np.ndarray, int], Integers],
    ) -> None:
        self.retina, self.respond, self.sort = retina, respond, sort

    def code(self, samples: Images, state: State) -> SpikeTrains:
        """Spread each image's ranked cells over time: step = rank // spikes_per_step."""
        retina, cells = self.retina, self._cells(samples)
        fired = cells != SILENT
        counts = fired.sum(axis=1, keepdims=True)
        within = np.minimum(np.arange(retina.steps + 1) * retina.spikes_per_step, counts)
        return SpikeTrains(cells[fired].astype(np.int16), counts.cumsum(axis=0) - counts + within)

    def responses(self, samples: Images, state: State) -> np.ndarray:
        return numbered_rows(self.respond(samples, self.retina.scales))

    def rank(self, images: Images) -> list[Integers]:
        """Each image's cells, in the order in which they fire."""
        rows = (self._cells(image[None])[0] for image in images)
        return [cells[cells != SILENT] for cells in rows]

    def trace(self, images: Images) -> Trace:
        """The trace of a retina without layers."""
        return Trace(numbered_rows(self.rank(images)), [], NO_DECISIONS, self.responses(images, {}))

    def _cells(self, images: Images) -> Integers:
        return self.sort(self.respond(images, self.retina.scales), self.retina.spikes)
