"""Points as plain records, for JSON and for a spreadsheet."""

from typing import Any

from snnhw.flows.sweep.point import Point
from snnhw.flows.sweep.values import spell_value
from snnhw.report.spreadsheet import spreadsheet


def record(point: Point) -> dict[str, Any]:
    estimate, placed = point.estimate, point.placed
    return {
        "point": point.number,
        "settings": point.settings,
        "status": point.status,
        "on_front": point.on_front,
        "accuracy": point.accuracy,
        "area": point.area,
        "images_per_second": point.images_per_second,
        "board": point.board.name,
        "lanes": point.lanes,
        "placed": bool(placed),
        "tight": point.is_tight,
        **{name: point.used(name) for name in ("logic_cells", "block_rams", "sprams")},
        "memory_bits": point.memory_bits,
        "estimated_logic_cells": estimate.logic_cells if estimate else None,
        "cycles_per_image": point.cycles_per_image,
        "clock_mhz": point.clock_mhz,
        "fmax_mhz": placed.fmax_mhz if placed else None,
        "reason": point.reason,
        "description": point.description,
        "model": point.model,
        "bitstream": point.bitstream,
        "command": point.command,
    }


def as_csv(points: list[Point], varied: list[str]) -> bytes:
    """A row for each point, with a column for each varied key."""
    rows = []
    for values in map(record, points):
        settings = values.pop("settings")
        chosen = {name: _setting(settings[name]) if name in settings else None for name in varied}
        rows.append({"point": None} | chosen | values)
    return spreadsheet([rows[0].keys(), *(row.values() for row in rows)])


def _setting(value: Any) -> Any:
    return value if isinstance(value, int | float) else spell_value(value)
