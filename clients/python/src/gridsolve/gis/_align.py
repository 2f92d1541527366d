"""A raster's numbers as they are meant, on another grid."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

import numpy as np
import pyproj
from rasterio.warp import Resampling, reproject
from rasterio.windows import Window

from gridsolve._errors import InvalidArgumentError
from gridsolve.gis import _units
from gridsolve.gis._grid import Grid, coincide, shifted, upright
from gridsolve.gis._raster import Raster, RasterLike, grid_of, opened

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Floats = NDArray[np.float64]

Kind: TypeAlias = Literal["classes", "amounts", "costs", "heights"]

_RESAMPLING = {
    "classes": Resampling.nearest,
    "amounts": Resampling.sum,
    "costs": Resampling.average,
    "heights": Resampling.bilinear,
}
# What programs write for no data, and no class, cost, height or count can be.
_FILLS = (-999, -9999, -99999, -32767, -32768, -(2**31))
_VAST_FILL = 9e36
# What they write for no data, but may also be data.
_DOUBTFUL_FILLS = (255, 999, 9999, 32767, 65535, 99999, 2**31 - 1, 2**32 - 1)


def align(
    source: RasterLike,
    grid: Grid | RasterLike,
    kind: Kind,
    *,
    unit: str | None = None,
    nodata: float | None = None,
) -> Raster:
    """Moves a raster to another grid, with NaN where it has no data.

    Args:
        source: Only the part that lies under `grid` is read.
        grid: A `Grid`, or a raster whose grid to take.
        kind: "classes" take the nearest cell. "amounts", such as people, are shared out by area,
            which keeps their total. "heights" are interpolated. "costs" are averaged, and a cell
            that touches an obstacle is one.
        unit: In place of the one that the raster states. Heights become metres, densities become
            amounts, and costs are for a metre.
        nodata: One more value that means no data, or NaN if a doubtful one is data.
    """
    if kind not in get_args(Kind):
        raise InvalidArgumentError(f"kind is {kind!r}; choose one of {get_args(Kind)}", "kind")
    target = grid_of(grid, "grid")
    part = read_under(source, target, kind, "source", unit, nodata)
    return replace(part, values=resample(part, target, kind, "source"), grid=target)


def read_under(
    source: RasterLike, grid: Grid, kind: Kind, name: str, unit: str | None, nodata: float | None
) -> Raster:
    """Reads the part of a raster that lies under a grid, in its own cells and in plain units."""
    with opened(source, name) as band:
        whole = band.grid(name)
        window = _window_under(grid, whole)
        if min(window.height, window.width) <= 0:
            raise _misses_the_grid(name, grid)
        if band.greys and kind != "classes":
            raise InvalidArgumentError(
                f"{name} has a palette of greys that differ from its stored values; for those "
                "pass gis.read_raster(...), and for the greys run gdal_translate -expand gray",
                name,
            )
        fills = _FILLS if nodata is None else (*_FILLS, nodata)
        values = band.read(window, kind != "classes", *fills)
    values[abs(values) >= _VAST_FILL] = np.nan
    own = Grid(whole.crs, shifted(whole.transform, window.row_off, window.col_off), values.shape)
    part = Raster(values, own, unit=band.unit if unit is None else unit, inputs=band.inputs)
    if kind == "classes":
        return replace(part, unit=None)
    if kind != "heights" and (negative := values[values < 0]).size:
        # Once it is mixed with its neighbours, an undeclared nodata value would pass for data.
        raise _doubt(name, negative[0], f"is negative in {negative.size} cells")
    if nodata is None:
        _refuse_doubtful_fills(values, kind, name)
    convert = {"costs": _for_a_metre, "heights": _in_metres, "amounts": _counted}[kind]
    return convert(part if _units.is_stated(part.unit) else replace(part, unit=None), name)


def resample(part: Raster, grid: Grid, kind: Kind, name: str) -> Floats:
    """Returns the result of `read_under` in a grid's cells."""
    if part.unit and part.unit.endswith("/cell") and not coincide(upright(part.grid), grid):
        raise InvalidArgumentError(f"{name} is for each of its own cells, so it needs those", name)
    if coincide(part.grid, grid):
        return part.values
    if coincide(upright(part.grid), grid):
        across, down = part.grid.transform.a, part.grid.transform.e
        return part.values[:: -1 if down > 0 else 1, :: -1 if across < 0 else 1]
    moved = _warp(part.values, part.grid, grid, _RESAMPLING[kind])
    if np.isnan(moved).all() and not np.isnan(part.values).all():
        raise _misses_the_grid(name, grid)
    if kind == "costs":
        # A mean skips the cells with no data, and reaches a little past the raster's edge.
        moved[touching(np.isnan(part.values), part.grid, grid) | beyond(part.grid, grid)] = np.nan
    return moved


def beyond(own: Grid, grid: Grid) -> NDArray[np.bool_]:
    """Marks the cells of a grid whose centres lie outside another."""
    return np.isnan(_warp(np.ones(own.shape), own, grid, Resampling.nearest))


def touching(mask: NDArray[np.bool_], own: Grid, grid: Grid) -> NDArray[np.bool_]:
    """Marks the cells of a grid that any marked cell of another touches, however thin its line."""
    if coincide(own, grid):
        return mask
    touched: NDArray[np.bool_] = _warp(mask.astype(float), own, grid, Resampling.nearest) == 1
    around = np.pad(mask, 1, constant_values=True)
    inner = around[:-2, 1:-1] & around[2:, 1:-1] & around[1:-1, :-2] & around[1:-1, 2:]
    rows, cols = np.nonzero(mask & ~inner)
    transformer = pyproj.Transformer.from_crs(own.crs, grid.crs, always_xy=True)

    def moved(down: float, across: float) -> Floats:
        xs, ys = transformer.transform(*own.to_map(rows + down, cols + across))
        return np.array(grid.to_cells(grid.unwrapped(xs), ys))

    # Follow the sides of the marked edge in steps of under a cell. GDAL's own `max` looks at only
    # two of a cell's corners, and so leaves gaps where one grid is turned against the other.
    with np.errstate(invalid="ignore"):
        sides = abs(np.array([moved(0, 1), moved(1, 0)]) - moved(0, 0))
    longest = np.max(sides, initial=0, where=np.isfinite(sides))
    for along in np.linspace(1e-3, 1 - 1e-3, min(math.ceil(longest) + 2, 64)):
        for side in (1e-3, 1 - 1e-3):
            for cells in (moved(along, side), moved(side, along)):
                inside = ((cells >= 0) & (grid.shape > cells.T).T).all(axis=0)
                touched[tuple(cells[:, inside].astype(np.intp))] = True
    return touched


def _refuse_doubtful_fills(values: Floats, kind: Kind, name: str) -> None:
    top = np.fmax.reduce(values, axis=None)
    if top in _DOUBTFUL_FILLS and 0 < 10 * values.max(initial=0, where=values < top) < top:
        raise _doubt(name, top, f"holds {top:.0f}, far above its other values")
    border = np.concatenate([values[0], values[-1], values[1:-1, 0], values[1:-1, -1]])
    if kind == "costs" and top > 0 and (border == 0).sum() >= max(3, min(values.shape)):
        raise _doubt(name, 0, "has a border of zeros, which would be free to cross")


def _doubt(name: str, value: float, finding: str) -> InvalidArgumentError:
    remedy = f'if {value:.10g} means no data, set nodata={{"{name}": {value:.10g}}}'
    otherwise = "" if value < 0 else ", and if it is data, set that to math.nan"
    return InvalidArgumentError(f"{name} {finding}; {remedy}{otherwise}", name)


def _for_a_metre(costs: Raster, name: str) -> Raster:
    """Keeps the unit of time. Costs for a cell stay so, since its metres are the service's."""
    if costs.unit is None:
        return costs
    if speed := _units.km_per_hour(costs.unit):
        with np.errstate(divide="ignore"):
            minutes = 60 / (1000 * speed * costs.values)
        return replace(costs, values=np.where(np.isinf(minutes), np.nan, minutes), unit="min/m")
    if (friction := _units.friction(costs.unit)) is None:
        raise _units.unknown(name, costs.unit, "min/m")
    time, metres = friction
    if metres is None:
        return replace(costs, unit=f"{time}/cell")
    return replace(costs, values=costs.values / metres, unit=f"{time}/m")


def _in_metres(heights: Raster, name: str) -> Raster:
    system = pyproj.CRS(heights.grid.crs)
    axes = system.axis_info
    if heights.unit is not None:
        if (metres := _units.find(_units.LENGTHS, heights.unit)) is None:
            raise _units.unknown(name, heights.unit, "m")
    elif axes[-1].direction == "up":
        metres = axes[-1].unit_conversion_factor
    elif system.is_geographic or axes[0].unit_conversion_factor == 1:
        metres = 1
    else:
        raise InvalidArgumentError(
            f"{name} states no unit, on a map whose own is the {axes[0].unit_name}; set "
            f'units={{"{name}": "ft"}}, or "m"',
            name,
        )
    return replace(heights, values=heights.values * metres, unit="m")


def _counted(people: Raster, name: str) -> Raster:
    area = 0 if people.unit is None else _units.square_metres(people.unit)
    if area is None:
        raise _units.unknown(name, people.unit or "", "people/cell")
    if area == 0:
        return replace(people, unit=None)
    # A cell's area is half the cross product of its diagonals, in any projection.
    rows, cols = people.grid.shape
    in_space = pyproj.Transformer.from_crs(people.grid.crs, 4978, always_xy=True)
    xs, ys = people.grid.to_map(*np.indices((rows + 1, cols + 1)))
    corners = np.stack(in_space.transform(xs, ys, np.zeros(xs.shape)), axis=-1)
    with np.errstate(invalid="ignore"):
        normals = np.cross(corners[1:, 1:] - corners[:-1, :-1], corners[1:, :-1] - corners[:-1, 1:])
    areas = np.linalg.norm(normals, axis=-1) / 2
    return replace(people, values=people.values * areas / area, unit=None)


def _misses_the_grid(name: str, grid: Grid) -> InvalidArgumentError:
    return InvalidArgumentError(
        f"{name} has no data inside the grid's bounds, {grid.bounds}; check its coordinate system",
        name,
    )


def _window_under(grid: Grid, whole: Grid) -> Any:
    """Returns a raster's cells under a grid, with a margin for the resampling."""
    height, width = whole.shape
    if coincide(upright(whole), grid):
        return Window(0, 0, width, height)
    west, south, east, north = grid.bounds_in(whole.crs)
    rows, cols = whole.to_cells([west, west, east, east], [south, north, south, north])
    # Longitudes that wrap, or that run from 0 to 360, are for GDAL to sort out.
    past_180 = whole.crs.is_geographic and whole.bounds[2] > 181
    if west > east or past_180 or not np.isfinite([rows, cols]).all():
        return Window(0, 0, width, height)
    margin = 2 + 2 * max(np.ptp(rows) / grid.shape[0], np.ptp(cols) / grid.shape[1])
    top, bottom = (
        np.clip([rows.min() - margin, rows.max() + margin], 0, height).astype(int).tolist()
    )
    left, right = np.clip([cols.min() - margin, cols.max() + margin], 0, width).astype(int).tolist()
    return Window(left, top, right - left, bottom - top)


def _warp(values: Floats, source: Grid, target: Grid, resampling: Resampling) -> Floats:
    # GDAL's sum loses parts of cells where an edge of one grid lies on an edge of the other, and
    # along the seams of its chunks. So the target moves by a hair, and is warped in one piece.
    hair = 1e-7 if resampling == Resampling.sum else 0
    moved = np.full(target.shape, np.nan)
    reproject(
        values,
        moved,
        src_crs=source.crs,
        src_transform=source.transform,
        src_nodata=np.nan,
        dst_crs=target.crs,
        dst_transform=shifted(target.transform, -hair, -0.7 * hair),
        dst_nodata=np.nan,
        resampling=resampling,
        warp_mem_limit=2**20,
        SRC_FILL_RATIO_HEURISTICS="NO",
    )
    return moved
