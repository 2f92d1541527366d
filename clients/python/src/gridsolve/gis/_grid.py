"""Where a raster's cells lie, and how large they are on the ground."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyproj
from rasterio.crs import CRS
from rasterio.transform import Affine

from gridsolve._errors import InvalidArgumentError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike, NDArray

    Floats = NDArray[np.float64]

# A map that is true to this share everywhere keeps its own cell size.
TOLERANCE = 0.01
# More than a world at 30 arc-seconds. A resolution in the wrong unit asks for far more.
_MOST_CELLS = 2**30
# The stretch is measured on this many rows and as many columns.
_SAMPLES = 17


class Scale(NamedTuple):
    """A grid's cell sizes in metres.

    Attributes:
        sizes: (height, width): one pair for the whole grid, or one for each row.
        error: The largest share by which a step of that size differs from the ground's.
    """

    sizes: Floats
    error: float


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
        rows, cols = self.shape
        if min(rows, cols) < 1 or rows * cols > _MOST_CELLS:
            raise InvalidArgumentError(
                f"a grid has from 1 to 2^30 cells, and this one would have {rows} x {cols}; "
                "its resolution is in the unit of its coordinate system",
                "grid",
            )

    @classmethod
    def from_bounds(cls, bounds: Sequence[float], resolution: float, crs: Any) -> Grid:
        """Covers (west, south, east, north) with square cells, all in the unit of `crs`."""
        west, south, east, north = bounds
        if not (np.isfinite([*bounds, resolution]).all() and resolution > 0):
            raise InvalidArgumentError("bounds must be finite, and resolution above 0", "grid")
        rows, cols = (math.ceil(side / resolution - 1e-6) for side in (north - south, east - west))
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
        transformer = pyproj.Transformer.from_crs(self.crs, crs, always_xy=True)
        return transformer.transform_bounds(*self.bounds, densify_pts=100)

    def to_map(self, rows: ArrayLike, cols: ArrayLike) -> tuple[Floats, Floats]:
        """Returns x and y. The first cell reaches from row and column 0 to 1."""
        return _apply(self.transform, cols, rows)

    def to_cells(self, xs: ArrayLike, ys: ArrayLike) -> tuple[Floats, Floats]:
        """Returns rows and columns with their fractions: the inverse of `to_map`."""
        cols, rows = _apply(~self.transform, xs, ys)
        return rows, cols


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


def measure(grid: Grid, by_row: bool) -> Scale:
    """Finds the simplest cell sizes that are true to `TOLERANCE`, or else the nearest to true."""
    system = pyproj.CRS(grid.crs)
    a, b, _, d, e, _ = grid.transform[:6]
    own = np.hypot([b, a], [e, d]) * system.axis_info[0].unit_conversion_factor
    if system.geodetic_crs is None:
        # A site plan has no ellipsoid to be wrong about.
        return Scale(own, 0.0)

    height, width = grid.shape
    sampled = np.linspace(0, height - 1, _SAMPLES).astype(int)
    steps = _ground_steps(grid, sampled[:, None], np.linspace(0, width - 1, _SAMPLES))
    if np.isnan(steps).all():
        raise InvalidArgumentError(
            f"the grid's bounds, {grid.bounds}, are not on the earth in {system.name}", "grid"
        )

    def error(sizes: Floats) -> float:
        diagonal = np.hypot(sizes[..., :1], sizes[..., 1:])
        modelled = np.concatenate([sizes, diagonal, diagonal], axis=-1)
        return float(np.nanmax(abs(modelled / steps - 1)))

    middle = (np.nanmin(steps[..., :2], (0, 1)) + np.nanmax(steps[..., :2], (0, 1))) / 2
    scales = [Scale(own, error(own))] if system.is_projected else []
    uniform = Scale(middle, error(middle))
    if by_row:
        rows = _ground_steps(grid, np.arange(height), np.array(width // 2))[:, :2]
        if (rows > 0).all():
            scales.append(Scale(rows, error(rows[sampled, None])))
    scales.append(uniform)
    true = (scale for scale in scales if scale.error <= TOLERANCE)
    return next(true, min(scales, key=lambda scale: scale.error))


def _ground_steps(grid: Grid, rows: NDArray[Any], cols: NDArray[Any]) -> Floats:
    """Returns cells' heights, widths and two diagonals in metres, or NaN off the earth."""
    system = pyproj.CRS(grid.crs)
    ellipsoid = system.get_geod()
    assert ellipsoid is not None
    degrees = {"proj": "longlat", "a": ellipsoid.a, "b": ellipsoid.b}
    to_degrees = pyproj.Transformer.from_crs(system, degrees, always_xy=True)
    # A short step through the centre, scaled up: a whole cell may reach past a pole.
    reach = 0.005 * np.array([[1, 0, 1, 1], [0, 1, 1, -1]])
    ends = [
        to_degrees.transform(
            *grid.to_map(rows[..., None] + 0.5 + down, cols[..., None] + 0.5 + right)
        )
        for down, right in (reach, -reach)
    ]
    lengths: Floats = 100 * ellipsoid.inv(*ends[0], *ends[1])[2]
    return np.where(lengths > 0, lengths, np.nan)


def truest(grid: Grid, by_row: bool) -> Grid:
    """Returns `grid` if its distances can be true, or else a like grid whose distances can."""
    if measure(grid, by_row).error <= TOLERANCE:
        return grid
    to_degrees = pyproj.Transformer.from_crs(grid.crs, 4326, always_xy=True)
    lon, lat = to_degrees.transform(*grid.to_map(grid.shape[0] / 2, grid.shape[1] / 2))
    # The UTM zone of the middle serves a country, and degrees serve any extent.
    utm = (32601 if lat >= 0 else 32701) + int((lon + 180) % 360 // 6)
    west, south, east, north = grid.bounds_in(4326)
    if not np.isfinite([west, south, east, north]).all():
        return grid
    systems = [utm] * ((east - west) % 360 < 30 and north - south < 90) + [4326] * (west < east)
    others = (grid.reprojected(crs) for crs in systems)
    return next((other for other in others if measure(other, by_row).error <= TOLERANCE), grid)
