"""Where a raster's cells lie."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pyproj
import shapely
from rasterio.crs import CRS
from rasterio.transform import Affine

from gridsolve._errors import InvalidArgumentError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike, NDArray

    Floats = NDArray[np.float64]

# More than a world at 30 arc-seconds. A resolution in the wrong unit asks for far more.
MOST_CELLS = 2**30


@dataclass(frozen=True)
class Grid:
    """Rows and columns laid over the earth.

    Attributes:
        crs: The coordinate system. The constructor takes whatever rasterio does.
        transform: From (column, row), counted from the first cell's corner, to (x, y).
        shape: The rows and columns.
    """

    crs: CRS
    transform: Affine
    shape: tuple[int, int]

    def __post_init__(self) -> None:
        object.__setattr__(self, "crs", CRS.from_user_input(self.crs))
        if min(self.shape) < 1:
            raise InvalidArgumentError(f"a grid cannot have the shape {self.shape}", "grid")

    @classmethod
    def from_bounds(cls, bounds: Sequence[float], resolution: float, crs: Any) -> Grid:
        """Covers (west, south, east, north) with square cells, all in the unit of `crs`."""
        west, south, east, north = bounds
        if not (np.isfinite([*bounds, resolution]).all() and resolution > 0):
            raise InvalidArgumentError("bounds must be finite, and resolution above 0", "grid")
        rows, cols = (math.ceil(side / resolution - 1e-6) for side in (north - south, east - west))
        if rows * cols > MOST_CELLS:
            raise InvalidArgumentError(
                f"a grid has at most 2^30 cells, and this one would have {rows} x {cols}; "
                "its resolution is in the unit of its coordinate system",
                "grid",
            )
        return cls(crs, Affine(resolution, 0, west, 0, -resolution, north), (rows, cols))

    def reprojected(self, crs: Any = None, resolution: float | None = None) -> Grid:
        """Covers the same ground in another coordinate system, or with cells of another size.

        Args:
            crs: The default is this grid's.
            resolution: In the unit of `crs`. The default keeps about as many cells.
        """
        crs = self.crs if crs is None else crs
        west, south, east, north = bounds = self.bounds_in(crs)
        if resolution is None:
            resolution = math.sqrt(abs(east - west) * (north - south) / math.prod(self.shape))
        return Grid.from_bounds(bounds, resolution, crs)

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east and north."""
        rows, cols = self.shape
        xs, ys = self.to_map([0, 0, rows, rows], [0, cols, 0, cols])
        return float(xs.min()), float(ys.min()), float(xs.max()), float(ys.max())

    def bounds_in(self, crs: Any) -> tuple[float, float, float, float]:
        """Returns the bounds in another system. West is past east across the 180th meridian."""
        if self.crs == crs:
            return self.bounds
        transformer = pyproj.Transformer.from_crs(self.crs, crs, always_xy=True)
        return transformer.transform_bounds(*self.bounds, densify_pts=100)

    def to_map(self, rows: ArrayLike, cols: ArrayLike) -> tuple[Floats, Floats]:
        """Returns x and y. The first cell reaches from row and column 0 to 1."""
        return _apply(self.transform, cols, rows)

    def to_cells(self, xs: ArrayLike, ys: ArrayLike) -> tuple[Floats, Floats]:
        """Returns rows and columns with their fractions: the inverse of `to_map`."""
        cols, rows = _apply(~self.transform, xs, ys)
        return rows, cols

    def place(self, shapes: Any) -> Any:
        """Moves shapes from columns and rows to x and y."""
        return shapely.transform(
            shapes, lambda cells: np.column_stack(self.to_map(cells[:, 1], cells[:, 0]))
        )

    def unwrapped(self, xs: Floats) -> Floats:
        """Counts longitudes as this grid does, if it is in degrees. A placeholder stays off it."""
        if not self.crs.is_geographic:
            return xs
        west, _, east, _ = self.bounds
        with np.errstate(invalid="ignore"):
            turns = np.round(((west + east) / 2 - xs) / 360)
        return np.where(abs(xs) <= 360, xs + 360 * turns, xs)


def _apply(transform: Affine, first: ArrayLike, second: ArrayLike) -> tuple[Floats, Floats]:
    u, v = np.asarray(first, np.float64), np.asarray(second, np.float64)
    a, b, c, d, e, f = transform[:6]
    with np.errstate(invalid="ignore"):
        return a * u + b * v + c, d * u + e * v + f


def coincide(one: Grid, other: Grid) -> bool:
    """Tells whether two grids have the same cells, to a thousandth of one."""
    corners = np.array([[0, 0, 1], [0, 1, 0]]) * np.reshape(one.shape, (2, 1))
    return (
        one.shape == other.shape
        and one.crs == other.crs
        and np.allclose(other.to_cells(*one.to_map(*corners)), corners, rtol=0, atol=1e-3)
    )


def upright(grid: Grid) -> Grid:
    """Returns the same cells from the north-west corner on, or a rotated grid as it is."""
    across, b, _, d, down, _ = grid.transform[:6]
    if b or d or (across > 0 > down):
        return grid
    west, _, _, north = grid.bounds
    return Grid(grid.crs, Affine(abs(across), 0, west, 0, -abs(down), north), grid.shape)


def shifted(transform: Affine, rows: float, cols: float) -> Affine:
    """Moves a transform's origin by some cells."""
    a, b, c, d, e, f = transform[:6]
    return Affine(a, b, c + a * cols + b * rows, d, e, f + d * cols + e * rows)
