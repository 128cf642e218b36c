"""Turning settings into points, each with a description fitted to the data."""

from dataclasses import replace
from functools import cached_property

from snnhw.data.dataset import Dataset
from snnhw.data.sources import Data, load_pictures
from snnhw.data.splitting import held_places
from snnhw.data.stratify import Indices
from snnhw.flows.inputs import network_and_data
from snnhw.flows.provenance import checksum
from snnhw.flows.sweep.axes import Axis
from snnhw.flows.sweep.keys import with_values
from snnhw.flows.sweep.point import Point, Status
from snnhw.flows.sweep.pool import Holdout
from snnhw.flows.sweep.search import Settings
from snnhw.flows.sweep.store import digest
from snnhw.fpga.boards import Board, find_board
from snnhw.spec.errors import InputError
from snnhw.spec.kinds import InputKind
from snnhw.spec.network import Network

VALIDATION_SHARE = 0.2
MOST_VALIDATION_IMAGES = 10_000


class Space:
    def __init__(
        self, network: Network, dataset: Dataset, source: Data, board: Board, axes: list[Axis]
    ) -> None:
        self.network, self.source, self.board, self.axes = network, source, board, axes
        # Chosen once, so that points with different inputs are scored on the same pictures.
        self.places = self._places(dataset)
        self.holdout = self._held_out(dataset)
        # Pictures are prepared anew for each input.
        self.holdouts = {network.input: self.holdout} if network.has_shape else {}
        self.inputs = {
            given: given for given in self.holdouts
        }  # From each given input to the fitted one.
        self.known: dict[object, Point] = {}

    def point(self, settings: Settings) -> Point:
        """Settings that come to the same design give the same point."""
        board = find_board(settings["board"]) if "board" in settings else self.board
        point = Point(len(self.known) + 1, settings, None, board, settings.get("lanes"))
        described = (axis for axis in self.axes if axis.name not in ("board", "lanes"))
        values = {path: settings[axis.name] for axis in described for path in axis.paths}
        try:
            network, left_out = with_values(self.network, values)
            network = self._fitted(network)
        except InputError as error:
            point = replace(point, status=Status.INVALID, reason=str(error))
            return self.known.setdefault(digest(settings), point)
        kept = {axis.name: settings[axis.name] for axis in self.axes if not axis.paths <= left_out}
        point = replace(point, settings=kept, network=network)
        return self.known.setdefault((network, board, point.asked_lanes), point)

    def data(self, point: Point) -> Holdout:
        assert point.network
        return self.holdouts[point.network.input]

    @cached_property
    def _unprepared(self) -> Data:
        return load_pictures(self.source) if self.network.kind == InputKind.IMAGE else self.source

    def _fitted(self, network: Network) -> Network:
        if network.adapt or network.input not in self.inputs:
            fitted, dataset = network_and_data(network, self._unprepared)
            if fitted.input not in self.holdouts:
                self.holdouts[fitted.input] = self._held_out(dataset)
            if network.adapt:
                return _checked(fitted)
            self.inputs[network.input] = fitted.input
        return _checked(replace(network, input=self.inputs[network.input]))

    def _places(self, dataset: Dataset) -> tuple[Indices, Indices]:
        share = min(VALIDATION_SHARE, MOST_VALIDATION_IMAGES / len(dataset.train))
        return held_places(dataset.train, share, self.network.training.seed)

    def _held_out(self, dataset: Dataset) -> Holdout:
        """Split the training samples for training and validation, and drop the test split."""
        # Another window or hop cuts recordings into other samples.
        places = self.places if dataset.kind == InputKind.IMAGE else self._places(dataset)
        rest, held = (dataset.train[part] for part in places)
        holdout = replace(dataset, train=rest, test=held)
        contents = checksum(holdout), len(rest), len(held), dataset.shape
        return Holdout(digest(contents, dataset.classes, dataset.preparation), holdout)


def _checked(network: Network) -> Network:
    network.check_classifies()
    return network
