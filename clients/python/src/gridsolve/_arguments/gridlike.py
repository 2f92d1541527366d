"""The forms in which callers give grids, and their checks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridsolve._arguments import numeric, places
from gridsolve._errors import InvalidArgumentError

if TYPE_CHECKING:
    from collections.abc import Mapping


@dataclass(frozen=True, eq=False)
class Sparse:
    """A grid given by the cells that differ from the rest. `Sparse(shape)` is an empty city.

    Attributes:
        shape: The rows and columns, up to 2^30 each. With `LatLon` cells it may be None, if
            another grid gives it.
        cells: The (row, column) of each listed cell. On a map it may be a `LatLon`, and values
            that fall in one cell are then added up.
        values: The value of each listed cell, or one value for them all.
        fill: The value of every other cell.
    """

    shape: tuple[int, int] | None
    cells: places.PlacesLike = ()
    values: ArrayLike = 1
    fill: float = 0


@dataclass(frozen=True)
class Named:
    """A grid that the server was started with, by `serve --grid NAME=FILE`.

    Attributes:
        name: Its name there.
        shape: Its rows and columns, which the server checks. Few calls need them.
    """

    name: str
    shape: tuple[int, int] | None = None


class _ScipySparse(Protocol):
    def tocoo(self, copy: bool) -> Any: ...


GridLike: TypeAlias = ArrayLike | Sparse | Named | _ScipySparse
"""What NumPy reads as a two-dimensional array, a `Sparse`, a `Named`, or a SciPy sparse array."""

Grid: TypeAlias = NDArray[Any] | Sparse | Named


def normalize(field: str, grid: GridLike) -> Grid:
    """Checks a grid's shape, and returns it as one of the kinds that can be encoded."""
    if isinstance(grid, Named):
        if not (isinstance(grid.name, str) and grid.name):
            raise InvalidArgumentError(f"{field} has {grid.name!r} for a name", field)
        return grid if grid.shape is None else Named(grid.name, shape_of(field, grid))
    if hasattr(grid, "tocoo"):
        listed = grid.tocoo(copy=True)
        listed.sum_duplicates()
        grid = Sparse(listed.shape, np.column_stack([listed.row, listed.col]), listed.data)
    checked = grid if isinstance(grid, Sparse) else numeric.real_array(field, grid)
    if not by_degrees(checked) or checked.shape is not None:
        numeric.grid_shape(field, checked.shape or ())
    return checked


def by_degrees(grid: object) -> bool:
    """Tells whether a grid lists places, whose cells only the server knows."""
    return isinstance(grid, Sparse) and places.in_degrees(grid.cells)


def normalize_all(grids: Mapping[str, GridLike | None]) -> dict[str, Grid]:
    """Normalizes those of a request's grids that are given."""
    return {field: normalize(field, grid) for field, grid in grids.items() if grid is not None}


def with_cells(field: str, grid: GridLike) -> NDArray[Any] | Sparse:
    """As `normalize`, for a grid whose cells are needed here."""
    checked = normalize(field, grid)
    if isinstance(checked, Named) or by_degrees(checked):
        kind = "Named" if isinstance(checked, Named) else "by LatLon"
        raise InvalidArgumentError(f"{field} is {kind}, but its cells are needed here", field)
    return checked


def shape_of(field: str, *grids: Grid) -> tuple[int, int] | None:
    """Returns the first shape that is known among grids that must all have one."""
    shapes = (numeric.grid_shape(field, grid.shape) for grid in grids if grid.shape is not None)
    return next(shapes, None)


def known_shape(field: str, grid: NDArray[Any] | Sparse) -> tuple[int, int]:
    """Returns the shape of a grid that `with_cells` gave."""
    return numeric.grid_shape(field, grid.shape or ())


def listed_cells(field: str, grid: Sparse) -> tuple[NDArray[Any], NDArray[np.float64]]:
    """Returns a sparse grid's places, as `places.pairs` does, and a value for each."""
    cells, values = places.pairs(field, grid.cells), numeric.doubles(field, grid.values)
    if values.shape not in ((), (len(cells),)):
        raise InvalidArgumentError(
            f"{field} lists {len(cells)} cells, but its values have shape {values.shape}", field
        )
    return cells, np.broadcast_to(values, len(cells))


def dense(field: str, grid: NDArray[Any] | Sparse) -> NDArray[Any]:
    """Returns a grid as an array."""
    if not isinstance(grid, Sparse):
        return grid
    cells, values = cells_inside(field, grid)
    array = np.full(known_shape(field, grid), grid.fill, np.float64)
    array[tuple(cells.T)] = values
    return array


def as_array(field: str, grid: GridLike) -> NDArray[Any]:
    """Checks a caller's grid, and returns it as an array."""
    return dense(field, with_cells(field, grid))


def cells_inside(field: str, grid: Sparse) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """As `listed_cells`, with the server's checks, for a grid that the server will not see."""
    cells, values = listed_cells(field, grid)
    if (cells >= known_shape(field, grid)).any() or len(np.unique(cells, axis=0)) < len(cells):
        raise InvalidArgumentError(f"{field} lists a cell twice, or one outside its shape", field)
    return cells, values
