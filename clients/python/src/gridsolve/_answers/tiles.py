"""A rectangle of a coverage, and how it is read from its message."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from gridsolve._encoding import packing, wire
from gridsolve.v1 import solver_pb2

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Tile:
    """A rectangle of a coverage. Its arrays are read-only views of the message that brought it.

    Attributes:
        row: The top row, counted from the city's corner and not the window's.
        col: The left column, likewise.
        distances: As in `Coverage`.
        nearest: Likewise.
        backup_distances: Likewise.
        backup: Likewise.
        served: Likewise.
        access: Likewise.
    """

    row: int
    col: int
    distances: NDArray[Any]
    nearest: NDArray[np.int32] | None
    backup_distances: NDArray[Any] | None = None
    backup: NDArray[np.int32] | None = None
    served: NDArray[np.float64] | None = None
    access: NDArray[np.float64] | None = None


def layers(tile: Tile) -> dict[str, NDArray[Any]]:
    """Returns the arrays that a tile has, by name."""
    return {name: value for name, value in vars(tile).items() if isinstance(value, np.ndarray)}


def crop(tile: Tile, top: int, bottom: int, left: int) -> Tile:
    """Returns some rows of a tile, from a column on. All are counted from its own corner."""
    arrays = {name: array[top:bottom, left:] for name, array in layers(tile).items()}
    return replace(tile, row=tile.row + top, col=tile.col + left, **arrays)


def read_event(message: bytes) -> Tile | solver_pb2.ComputeCoverageResponse:
    """Reads a `ComputeCoverageResponse`, leaving a tile's cells where they lie."""
    try:
        return _read_event(message)
    except ValueError:
        # Protobuf allows encodings that `wire.split` does not. Have the library tidy this one.
        response = solver_pb2.ComputeCoverageResponse.FromString(message)
        response.DiscardUnknownFields()
        return _read_event(response.SerializeToString())


def _read_event(message: bytes) -> Tile | solver_pb2.ComputeCoverageResponse:
    response, tile = solver_pb2.ComputeCoverageResponse, solver_pb2.Tile
    rest, (body,) = wire.split(memoryview(message), response.TILE_FIELD_NUMBER)
    if body is None:
        return response.FromString(rest)
    rest, (distances, *others) = wire.split(
        body,
        tile.DISTANCES_FIELD_NUMBER,
        tile.NEAREST_FIELD_NUMBER,
        tile.BACKUP_DISTANCES_FIELD_NUMBER,
        tile.BACKUP_FIELD_NUMBER,
        tile.SERVED_FIELD_NUMBER,
        tile.ACCESS_FIELD_NUMBER,
    )
    if distances is None:
        raise ValueError("the server sent a tile with no distances")
    origin = tile.FromString(rest).origin
    arrays = (None if grid is None else packing.decode(grid) for grid in others)
    return Tile(origin.row, origin.col, packing.decode(distances), *arrays)
