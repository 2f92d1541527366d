"""The grids that a server holds."""

from __future__ import annotations

from dataclasses import dataclass

from gridsolve._arguments.maps import Placement
from gridsolve.v1 import solver_pb2


@dataclass(frozen=True)
class NamedGrid:
    """A grid that the server was started with.

    Attributes:
        name: What `Named` calls it.
        shape: Its rows and columns.
        placement: None if its file gives none.
        bbox: On a map, its west, south, east and north in degrees.
        unit: Of its numbers, if its file says.
    """

    name: str
    shape: tuple[int, int]
    placement: Placement | None
    bbox: tuple[float, ...] | None
    unit: str | None


def read_catalog(messages: list[bytes]) -> dict[str, NamedGrid]:
    """Reads the whole answer to `list_grids`."""
    events = map(solver_pb2.ComputeCoverageResponse.FromString, messages)
    return {grid.name: _named_grid(grid) for event in events for grid in event.catalog.grids}


def _named_grid(grid: solver_pb2.NamedGrid) -> NamedGrid:
    sent, placement = grid.placement, None
    if grid.HasField("placement"):
        placement = Placement(sent.crs, sent.left, sent.top, sent.cell_width, sent.cell_height)
    shape = (grid.rows, grid.cols)
    return NamedGrid(grid.name, shape, placement, tuple(grid.bbox) or None, grid.unit or None)
