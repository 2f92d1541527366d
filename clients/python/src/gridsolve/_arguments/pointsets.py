"""Points with masses, laid on a sparse grid."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gridsolve._arguments import gridlike, keywords, numeric
from gridsolve._arguments.gridlike import Sparse
from gridsolve._errors import InvalidArgumentError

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
        each = numeric.each(field, values, len(self.cell_of), "points")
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

    def read(self, grid: Sparse) -> NDArray[np.float64]:
        """Returns what a grid with a fill of 0 holds at each point."""
        cells, values = gridlike.listed_cells("potentials", grid)
        # The last entry takes the cells that have no point.
        by_cell = np.zeros(len(self.cells) + 1)
        by_cell[self.index(numeric.flat(cells, self.shape))] = values
        return by_cell[self.cell_of]

    def split(self, weights: NDArray[np.float64]) -> Any:
        """Returns the entries of a matrix that shares each cell among its points, by weight."""
        weights = np.where(np.bincount(self.cell_of, weights)[self.cell_of] == 0, 1, weights)
        shares = weights / np.bincount(self.cell_of, weights)[self.cell_of]
        return shares, (np.arange(len(shares)), self.cell_of)

    def _grid(self, values: NDArray[Any], fill: float) -> Sparse:
        cells = np.column_stack(np.divmod(self.cells, self.shape[1]))
        return Sparse(self.shape, cells, values, fill)


@dataclass(frozen=True, eq=False)
class Ends:
    """The points that a plan joins.

    Attributes:
        sources: Those of the stones.
        destinations: Those of the target, or the same again.
        stones: What each source holds.
        room: What each destination may hold.
    """

    sources: Placed
    destinations: Placed
    stones: NDArray[np.float64]
    room: NDArray[np.float64]

    def by_point(self, transfers: NDArray[np.void]) -> NDArray[np.void]:
        """Names each end by its point: among the destinations if stones are added or kept there."""
        others = transfers.dtype.descr[2:]
        named = np.empty(len(transfers), [("source", "i8"), ("destination", "i8"), *others])
        for name, *_ in others:
            named[name] = transfers[name]
        for end, wanted in (("source", named["added"]), ("destination", ~named["removed"])):
            cells = numeric.flat(transfers[end], self.sources.shape)
            named[end] = np.where(wanted, self.destinations.point(cells), self.sources.point(cells))
        return named


def lay(
    inputs: Mapping[str, Any], cell_size: keywords.CellSize | None
) -> tuple[dict[str, Sparse], tuple[float, float], Ends | None]:
    """Returns a request's inputs as grids, their cell size, and but for a batch the plan's ends."""
    sets = {field: value for field, value in inputs.items() if isinstance(value, Points)}
    values = {field: value for field, value in inputs.items() if field not in sets}
    for field in inputs:
        needs_points = field == "stones" or field.startswith("batch.")
        if needs_points != (field in sets) and field != "target":
            raise InvalidArgumentError(
                f"{field} {'must' if needs_points else 'cannot'} be Points here: "
                "they stand for the stones, and may for the target",
                field,
            )
        if field in ("obstacles", "costs"):
            raise InvalidArgumentError(f"{field} needs stones on a grid, not Points", field)

    placed, size = _place(sets, cell_size)
    grids = {field: placed[field].amounts(field, points.masses) for field, points in sets.items()}
    if "stones" not in placed:
        shape = next(iter(placed.values())).shape
        for field, value in values.items():
            if np.ndim(value):
                raise InvalidArgumentError(f"in a batch of Points, {field} is one number", field)
            grids[field] = Sparse(shape, fill=value)
        return grids, size, None

    sources = placed["stones"]
    destinations = placed.get("target", sources)
    if not inputs.keys() & keywords.WANTED:
        values["target"] = 1
    for field, value in values.items():
        if field in keywords.PRICES:
            grids[field] = (destinations if field == "add_prices" else sources).prices(field, value)
        else:
            grids[field] = sources.amounts(field, value)
    room = (
        sets["target"].masses
        if "target" in sets
        else values.get("target", values.get("at_most", 1))
    )
    stones = sources.each("stones", sets["stones"].masses)
    ends = Ends(sources, destinations, stones.copy(), destinations.each("target", room).copy())
    return grids, size, ends


def _place(
    sets: Mapping[str, Points], cell_size: keywords.CellSize | None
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

    if (asked := keywords.cell_size(cell_size)) is not None:
        size = (asked.height, asked.width)
    elif extent.max() < numeric.LONGEST_SIDE and not (every % 1).any():
        size = (1.0, 1.0)
    else:
        # A power of two scales coordinates and costs without rounding them.
        side = math.ldexp(1, math.frexp(extent.max() / (numeric.LONGEST_SIDE - 1))[1])
        size = (side, side)
    if not (min(size) > 0 and (extent <= np.multiply(size, numeric.LONGEST_SIDE - 1)).all()):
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
    array = numeric.reals(field, points.coordinates)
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
