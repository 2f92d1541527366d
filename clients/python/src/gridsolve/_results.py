"""The answers, and how each is read from its message."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gridsolve import _grids, _wire
from gridsolve.v1 import solver_pb2

if TYPE_CHECKING:
    from collections.abc import Iterable

    from numpy.typing import NDArray

_TRANSFER = np.dtype(
    [("source", "i4", 2), ("destination", "i4", 2), ("stones", "i8"), ("steps", "i4")]
)
_STATION_LOAD = np.dtype([("position", "i4", 2), ("cells", "i8"), ("buildings", "i8")])


@dataclass(frozen=True, eq=False)
class Spread:
    """The cheapest way to rearrange stones.

    Attributes:
        total_moves: The fewest moves.
        transfers: With `include_transfers`, a plan that takes them: a structured array with the
            fields `source` and `destination`, each a (row, column), `stones` and `steps`.
        potentials: With `include_potentials`, the proof that no plan is shorter.
    """

    total_moves: int
    transfers: NDArray[np.void] | None
    potentials: NDArray[np.int32] | None


@dataclass(frozen=True, eq=False)
class GridGame:
    """The grid game, played perfectly.

    Attributes:
        second_robot_points: What the second robot collects.
        first_robot: For each row but the last, the column in which the first robot steps down.
        second_robot: The same for the second robot's best reply.
    """

    second_robot_points: int
    first_robot: NDArray[np.int32]
    second_robot: NDArray[np.int32]


@dataclass(frozen=True)
class Reach:
    """How well a set of cells is served. The last three are None when no cell is reached.

    Attributes:
        count: The cells in the set.
        reached: Those that a station reaches.
        mean_distance: The mean over the reached cells.
        max_distance: The largest among them.
        farthest: The (row, column) of the first cell at `max_distance`.
    """

    count: int
    reached: int
    mean_distance: float | None
    max_distance: float | None
    farthest: tuple[int, int] | None


@dataclass(frozen=True)
class CoverageSummary:
    """How well a window is served.

    Attributes:
        stations: All stations, inside the window or not.
        cells: Over the window's cells, obstacles aside.
        buildings: Over the buildings among them.
    """

    stations: int
    cells: Reach
    buildings: Reach


@dataclass(frozen=True, eq=False)
class CoverageTotals:
    """What a coverage comes to over its whole window.

    Attributes:
        summary: How well the cells and the buildings are served.
        station_loads: With `include_station_loads`, a structured array indexed by station number,
            with the fields `position`, `cells` and `buildings`.
    """

    summary: CoverageSummary
    station_loads: NDArray[np.void] | None


@dataclass(frozen=True, eq=False)
class Coverage(CoverageTotals):
    """Every cell's distance to the nearest station, beside the totals.

    Attributes:
        distances: In the window's shape. An obstacle or a cell that is not reached holds
            infinity, or the largest value of an integer type.
        nearest: With `include_nearest`, each cell's station by number, or -1.
    """

    distances: NDArray[Any]
    nearest: NDArray[np.int32] | None


@dataclass(frozen=True, eq=False)
class Tile:
    """A rectangle of a coverage. Its arrays are read-only views of the message that brought it.

    Attributes:
        row: The top row, counted from the city's corner and not the window's.
        col: The left column, likewise.
        distances: As in `Coverage`.
        nearest: As in `Coverage`.
    """

    row: int
    col: int
    distances: NDArray[Any]
    nearest: NDArray[np.int32] | None


def read_spread(message: bytes, include_transfers: bool) -> Spread:
    """Reads a `SpreadStonesResponse`."""
    response = solver_pb2.SpreadStonesResponse.FromString(message)
    transfers = potentials = None
    if include_transfers:
        records = [
            (
                (t.source.row, t.source.col),
                (t.destination.row, t.destination.col),
                t.stones,
                t.steps,
            )
            for t in response.transfers
        ]
        transfers = np.array(records, _TRANSFER)
    if response.HasField("potentials"):
        grid = memoryview(response.potentials.SerializeToString())
        potentials = _grids.decode(grid).astype(np.int32)
    return Spread(response.total_moves, transfers, potentials)


def read_game(message: bytes) -> GridGame:
    """Reads a `PlayGridGameResponse`."""
    response = solver_pb2.PlayGridGameResponse.FromString(message)
    return GridGame(
        response.second_robot_points,
        np.array(response.first_robot.down_at, np.int32),
        np.array(response.second_robot.down_at, np.int32),
    )


def read_event(message: bytes) -> Tile | solver_pb2.ComputeCoverageResponse:
    """Reads a `ComputeCoverageResponse`, leaving a tile's cells where they lie."""
    try:
        return _read_event(message)
    except ValueError:
        # Protobuf allows encodings that `_wire.split` does not. Have the library tidy this one.
        response = solver_pb2.ComputeCoverageResponse.FromString(message)
        response.DiscardUnknownFields()
        return _read_event(response.SerializeToString())


def _read_event(message: bytes) -> Tile | solver_pb2.ComputeCoverageResponse:
    response, tile = solver_pb2.ComputeCoverageResponse, solver_pb2.Tile
    rest, (body,) = _wire.split(memoryview(message), response.TILE_FIELD_NUMBER)
    if body is None:
        return response.FromString(rest)
    rest, (distances, nearest) = _wire.split(
        body, tile.DISTANCES_FIELD_NUMBER, tile.NEAREST_FIELD_NUMBER
    )
    if distances is None:
        raise ValueError("the server sent a tile with no distances")
    origin = tile.FromString(rest).origin
    labels = None if nearest is None else _grids.decode(nearest)
    return Tile(origin.row, origin.col, _grids.decode(distances), labels)


def read_station_loads(loads: Iterable[solver_pb2.StationLoad]) -> NDArray[np.void]:
    """Reads stations' loads, in the order given."""
    records = [((s.position.row, s.position.col), s.cells, s.buildings) for s in loads]
    return np.array(records, _STATION_LOAD)


def read_summary(summary: solver_pb2.CoverageSummary) -> CoverageSummary:
    """Reads a stream's last message."""
    return CoverageSummary(summary.stations, _reach(summary.cells), _reach(summary.buildings))


def _reach(reach: solver_pb2.Reach) -> Reach:
    if reach.reached == 0:
        return Reach(reach.count, 0, None, None, None)
    farthest = (reach.farthest.row, reach.farthest.col)
    return Reach(reach.count, reach.reached, reach.mean_distance, reach.max_distance, farthest)
