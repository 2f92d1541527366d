"""Points with masses, laid on a sparse grid."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gridsolve import _fields, _numbers
from gridsolve._errors import InvalidArgumentError
from gridsolve._grids import Sparse

if TYPE_CHECKING:
    from collections.abc import Mapping

    from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, eq=False)
class Points:
    """Stones at places on a plane or a line, in place of a grid.

    Each point goes to the nearest cell of a grid that spans them all. Unless `cell_size` is given,
    that moves it by under a billionth of their extent along each axis. Whole numbers stay exact.

    Attributes:
        coordinates: Real numbers, of shape (n, 2), or (n,) on a line.
        masses: The stones at each point, or one number for them all.
    """

    coordinates: ArrayLike
    masses: ArrayLike = 1


@dataclass(frozen=True, eq=False)
class Placed:
    """A set of points on a grid.

    Attributes:
        shape: The grid's.
        cells: The cells that have points, rising, as row x columns + column.
        first: The first point in each of those.
        cell_of: Each point's index in `cells`.
    """

    shape: tuple[int, int]
    cells: NDArray[np.int64]
    first: NDArray[np.intp]
    cell_of: NDArray[np.intp]

    def each(self, field: str, values: ArrayLike) -> NDArray[np.float64]:
        """Returns a number for each point. A sum could hide a negative one from the server."""
        each = _numbers.each(field, values, len(self.cell_of), "points")
        if len(wrong := np.flatnonzero(~(each >= 0))):
            raise InvalidArgumentError(
                f"{field} is {each[wrong[0]]} at point {wrong[0]}; it starts at 0", field
            )
        return each

    def amounts(self, field: str, values: ArrayLike) -> Sparse:
        """Returns a grid of the sum over each cell's points."""
        return self._grid(np.bincount(self.cell_of, self.each(field, values)), 0)

    def prices(self, field: str, values: ArrayLike) -> Sparse:
        """Returns a grid of the least among each cell's points."""
        least = np.full(len(self.cells), np.inf)
        np.minimum.at(least, self.cell_of, self.each(field, values))
        return self._grid(least, np.inf)

    def index(self, cells: NDArray[np.int64]) -> NDArray[np.intp]:
        """Returns each cell's index in `cells`, or -1 if it has no point."""
        at = np.searchsorted(self.cells, cells).clip(max=len(self.cells) - 1)
        return np.where(self.cells[at] == cells, at, -1)

    def point(self, cells: NDArray[np.int64]) -> NDArray[np.intp]:
        """Returns the first point in each cell, or -1."""
        return np.append(self.first, -1)[self.index(cells)]

    def _grid(self, values: NDArray[Any], fill: float) -> Sparse:
        cells = np.column_stack(np.divmod(self.cells, self.shape[1]))
        return Sparse(self.shape, cells, values, fill)


def place(
    sets: Mapping[str, Points], cell_size: _fields.CellSize | None
) -> tuple[dict[str, Placed], tuple[float, float]]:
    """Lays sets of points on one grid, and returns them with its cells' height and width."""
    given = {field: _coordinates(field, points) for field, points in sets.items()}
    if len({array.shape[1] for array in given.values()}) > 1:
        field = [*given][-1]
        raise InvalidArgumentError("some points are on a line, and others on a plane", field)
    planar = {name: np.pad(xy, ((0, 0), (2 - xy.shape[1], 0))) for name, xy in given.items()}
    every = np.concatenate([*planar.values()])
    corner = every.min(axis=0)
    with np.errstate(over="ignore"):
        extent = every.max(axis=0) - corner
    if not np.isfinite(extent).all():
        raise InvalidArgumentError("the points are too far apart for a double", next(iter(sets)))

    if (asked := _fields.cell_size(cell_size)) is not None:
        size = (asked.height, asked.width)
    elif extent.max() < _numbers.LONGEST_SIDE and not (every % 1).any():
        size = (1.0, 1.0)
    else:
        # A power of two scales coordinates and costs without rounding them.
        side = math.ldexp(1, math.frexp(extent.max() / (_numbers.LONGEST_SIDE - 1))[1])
        size = (side, side)
    if not (min(size) > 0 and (extent <= np.multiply(size, _numbers.LONGEST_SIDE - 1)).all()):
        raise InvalidArgumentError(
            f"cell_size must be above 0, and span the points' {extent.max()} in 2^30 cells",
            "cell_size",
        )

    rows, cols = (np.rint(extent / size).astype(np.int64) + 1).tolist()
    placed = {}
    for field, xy in planar.items():
        row, col = np.rint((xy - corner) / size).astype(np.int64).T
        cells = np.unique(row * cols + col, return_index=True, return_inverse=True)
        placed[field] = Placed((rows, cols), *cells)
    return placed, size


def _coordinates(field: str, points: Points) -> NDArray[np.float64]:
    array = _numbers.reals(field, points.coordinates)
    if array.ndim == 0 or array.shape[1:] not in ((), (1,), (2,)) or len(array) == 0:
        raise InvalidArgumentError(
            f"{field} has coordinates of shape {array.shape}, but points need (n, 2), or (n,) on "
            "a line, with n from 1",
            field,
        )
    array = array.reshape(len(array), -1)
    if len(wrong := np.flatnonzero(~np.isfinite(array).all(axis=1))):
        raise InvalidArgumentError(f"{field} has point {wrong[0]} at {array[wrong[0]]}", field)
    return array
