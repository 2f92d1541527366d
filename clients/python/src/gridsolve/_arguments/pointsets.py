"""Points with masses, laid on a sparse grid."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gridsolve._arguments import gridlike, keywords, numeric, places
from gridsolve._arguments.gridlike import Sparse
from gridsolve._arguments.maps import Placement
from gridsolve._errors import InvalidArgumentError

if TYPE_CHECKING:
    from collections.abc import Mapping

    from numpy.typing import ArrayLike, NDArray

# The whole Earth, in cells centred on the millionths of a degree.
_PER_DEGREE = 1_000_000
_EARTH = Placement("EPSG:4326", -180.0000005, 90.0000005, 1 / _PER_DEGREE, 1 / _PER_DEGREE)
_EARTH_SHAPE = (180 * _PER_DEGREE + 1, 360 * _PER_DEGREE)


@dataclass(frozen=True, eq=False)
class Points:
    """Stones at places on the Earth, a plane or a line, in place of a grid.

    Each point goes to the nearest cell of a grid that spans them all. Unless `cell_size` is given,
    that moves it by under a billionth of their extent along each axis. Whole numbers stay exact.
    Latitudes and longitudes go to the nearest millionth of a degree, and their lengths are metres
    along geodesics. The default metric is "euclidean".

    Attributes:
        coordinates: A `LatLon`, or real numbers of shape (n, 2), or (n,) on a line.
        masses: The stones at each point, or one number for them all.
    """

    coordinates: places.PlacesLike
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


@dataclass(frozen=True, eq=False)
class Laid:
    """A request's points on one grid.

    Attributes:
        grids: The request's inputs.
        geometry: The option that says how far apart the cells are.
        placed: Each set of points, by its field.
        ends: What a plan joins, but for a batch.
    """

    grids: dict[str, Sparse]
    geometry: dict[str, Any]
    placed: dict[str, Placed]
    ends: Ends | None = None

    def reworded(self, message: str, field: str | None) -> str:
        """Names points in place of the cells in a server's message about `field`."""

        def point(cell: re.Match[str]) -> str:
            for name in sorted(self.placed, key=lambda name: name != field):
                placed = self.placed[name]
                (index,) = placed.point(np.array([int(cell[1]) * placed.shape[1] + int(cell[2])]))
                if index >= 0:
                    return f"point {index}" if name == field else f"point {index} of {name}"
            return "a place with no point"

        return re.sub(r"\brow (\d+), column (\d+)(?: \(lat [^)]*\))?", point, message)


def lay(inputs: Mapping[str, Any], options: Mapping[str, Any]) -> Laid:
    """Lays a request's inputs on a grid."""
    for field in options.keys() & {"obstacles", "costs", "land_cover", "changes", "placement"}:
        raise InvalidArgumentError(
            f"{field} needs stones on a grid, not Points; on a map, give "
            "Sparse(shape, LatLon(lat, lon), stones)",
            field,
        )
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

    on_earth = any(places.in_degrees(points.coordinates) for points in sets.values())
    placed, geometry = (_on_earth if on_earth else _on_plane)(sets, options.get("cell_size"))
    grids = {field: placed[field].amounts(field, points.masses) for field, points in sets.items()}
    if "stones" not in placed:
        shape = next(iter(placed.values())).shape
        for field, value in values.items():
            if np.ndim(value):
                raise InvalidArgumentError(f"in a batch of Points, {field} is one number", field)
            grids[field] = Sparse(shape, fill=value)
        return Laid(grids, geometry, placed)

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
    return Laid(grids, geometry, placed, ends)


def _placed(shape: tuple[int, int], cells: NDArray[np.float64]) -> Placed:
    row, col = np.rint(cells).astype(np.int64).T
    flat = row * shape[1] + col % shape[1]
    return Placed(shape, *np.unique(flat, return_index=True, return_inverse=True))


def _on_earth(
    sets: Mapping[str, Points], cell_size: keywords.CellSize | None
) -> tuple[dict[str, Placed], dict[str, Any]]:
    if cell_size is not None:
        raise InvalidArgumentError("points by LatLon take no cell_size", "cell_size")
    placed = {}
    for field, points in sets.items():
        given = points.coordinates
        if not places.in_degrees(given) or len(pairs := places.pairs(field, given)) == 0:
            raise InvalidArgumentError(f"{field} needs a LatLon of one point or more", field)
        lat, lon = pairs.T
        if len(wrong := np.flatnonzero(~((abs(lat) <= 90) & (lon >= -180) & (lon <= 360)))):
            at = wrong[0]
            raise InvalidArgumentError(
                f"{field} has point {at} at latitude {lat[at]}, longitude {lon[at]}, which is not "
                "on the Earth",
                field,
            )
        placed[field] = _placed(_EARTH_SHAPE, np.column_stack([90 - lat, lon + 180]) * _PER_DEGREE)
    return placed, {"placement": _EARTH}


def _on_plane(
    sets: Mapping[str, Points], cell_size: keywords.CellSize | None
) -> tuple[dict[str, Placed], dict[str, Any]]:
    given = {field: _coordinates(field, points.coordinates) for field, points in sets.items()}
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
    placed = {field: _placed((rows, cols), (xy - corner) / size) for field, xy in planar.items()}
    return placed, {"cell_size": size}


def _coordinates(field: str, given: Any) -> NDArray[np.float64]:
    array = numeric.reals(field, given)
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
