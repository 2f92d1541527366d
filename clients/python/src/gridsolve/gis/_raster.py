"""Rasters that know their place: reading them, and moving them to another grid."""

from __future__ import annotations

import math
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

import numpy as np
import rasterio
from rasterio.transform import Affine
from rasterio.warp import Resampling, reproject
from rasterio.windows import Window

from gridsolve._errors import InvalidArgumentError
from gridsolve.gis._files import PathLike, is_path, replacing
from gridsolve.gis._grid import Grid, coincide

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    import xarray
    from numpy.typing import NDArray

    Floats = NDArray[np.float64]

RasterLike: TypeAlias = "PathLike | rasterio.DatasetReader | xarray.DataArray | Raster"
Kind: TypeAlias = Literal["classes", "amounts", "costs", "heights"]

_RESAMPLING = {
    "classes": Resampling.nearest,
    "amounts": Resampling.sum,
    "costs": Resampling.average,
    "heights": Resampling.bilinear,
}


@dataclass(frozen=True, eq=False)
class Raster:
    """Numbers on a grid. NumPy and Matplotlib take it as an array.

    Attributes:
        values: In the grid's shape.
        grid: Where they lie.
        nodata: What a cell with no value holds.
    """

    values: NDArray[Any]
    grid: Grid
    nodata: float = math.nan

    def __post_init__(self) -> None:
        if self.values.shape != tuple(self.grid.shape):
            raise InvalidArgumentError(
                f"the values have the shape {self.values.shape}, and the grid {self.grid.shape}"
            )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype) if copy else np.asarray(self.values, dtype)

    def to_file(self, path: PathLike) -> None:
        """Writes a GeoTIFF."""
        values = self.values.view(np.uint8) if self.values.dtype == bool else self.values
        profile = {
            "driver": "GTiff",
            "height": self.grid.shape[0],
            "width": self.grid.shape[1],
            "count": 1,
            "dtype": values.dtype,
            "crs": self.grid.crs,
            "transform": self.grid.transform,
            "nodata": self._stored_nodata(),
            "tiled": True,
            "compress": "deflate",
            "bigtiff": "if_safer",
        }
        with replacing(path) as partial, rasterio.open(partial, "w", **profile) as file:
            file.write(values, 1)

    def to_xarray(self) -> xarray.DataArray:
        """Returns a rioxarray array on the same memory. It needs rioxarray."""
        import xarray
        from rioxarray.rioxarray import affine_to_coords

        grid = self.grid
        upright = grid.transform.b == grid.transform.d == 0
        coords = affine_to_coords(grid.transform, *grid.shape[::-1]) if upright else None
        array = xarray.DataArray(self.values, coords, ("y", "x"))
        array.rio.write_crs(grid.crs, inplace=True)
        array.rio.write_transform(grid.transform, inplace=True)
        array.rio.write_nodata(self._stored_nodata(), inplace=True)
        return array

    def _stored_nodata(self) -> float | None:
        return None if math.isnan(self.nodata) and self.values.dtype.kind != "f" else self.nodata


@dataclass(frozen=True)
class _Band:
    """An open raster, of which only the part that is needed is read."""

    crs: Any
    transform: Affine
    shape: tuple[int, int]
    read_stored: Callable[[Window], Any]
    nodata: float | None = None
    scale: float = 1
    offset: float = 0

    def read(self, window: Window, scaled: bool) -> Floats:
        stored = np.ma.asarray(self.read_stored(window))
        values: Floats = np.ma.filled(stored.astype(np.float64), np.nan)
        if self.nodata is not None:
            # A float32 cell holds its nodata value rounded.
            nodata = stored.dtype.type(self.nodata) if stored.dtype.kind == "f" else self.nodata
            values[stored.data == nodata] = np.nan
        if scaled and (self.scale, self.offset) != (1, 0):
            return values * self.scale + self.offset
        return values


@contextmanager
def _opened(source: Any, name: str, band: int = 1) -> Iterator[_Band]:
    if isinstance(source, Raster):
        values, grid = source.values, source.grid
        yield _Band(
            grid.crs,
            grid.transform,
            grid.shape,
            lambda part: values[part.toslices()],
            source.nodata,
        )
    elif is_path(source):
        with rasterio.open(source) as dataset, _opened(dataset, name, band) as opened:
            yield opened
    elif hasattr(source, "read_masks"):
        _check_band(name, band, source.count)
        yield _Band(
            source.crs,
            source.transform,
            source.shape,
            lambda part: source.read(band, window=part, masked=True),
            scale=source.scales[band - 1],
            offset=source.offsets[band - 1],
        )
    elif hasattr(source, "rio") and hasattr(source, "dtype"):
        yield _labelled_band(source, name, band)
    else:
        raise InvalidArgumentError(
            f"{name} is a {type(source).__name__}, which has no place on a map; give a path, a "
            "rasterio dataset, a rioxarray array or a gis.Raster",
            name,
        )


def _labelled_band(array: Any, name: str, band: int) -> _Band:
    rio = array.rio
    layers = array.transpose(..., rio.y_dim, rio.x_dim)
    _check_band(name, band, math.prod(layers.shape[:-2]))
    cells = layers[np.unravel_index(band - 1, layers.shape[:-2]) if layers.ndim > 2 else ()]
    return _Band(
        rio.crs,
        # The stored transform is stale once an array has been thinned or flipped.
        rio.transform(recalc=rio.transform().is_rectilinear and min(rio.shape) > 1),
        rio.shape,
        lambda part: cells[part.toslices()].to_numpy(),
        rio.nodata,
        array.attrs.get("scale_factor", 1),
        array.attrs.get("add_offset", 0),
    )


def _check_band(name: str, band: int, count: int) -> None:
    if not 1 <= band <= count:
        raise InvalidArgumentError(f"{name} has no band {band}; it has {count}", name)


def _crs_of(band: _Band, name: str) -> Any:
    if not band.crs:
        raise InvalidArgumentError(
            f"{name} names no coordinate system; give it one with gis.read_raster(..., crs=...)",
            name,
        )
    return band.crs


def grid_of(source: Grid | RasterLike, name: str) -> Grid:
    """Returns a raster's grid, without reading its cells."""
    if isinstance(source, Grid):
        return source
    with _opened(source, name) as band:
        return Grid(_crs_of(band, name), band.transform, band.shape)


def read_raster(
    source: RasterLike, *, band: int = 1, crs: Any = None, scaled: bool = True
) -> Raster:
    """Reads one band whole, with NaN where it has no data.

    Args:
        source: Any raster that GDAL reads.
        band: Counted from 1.
        crs: The coordinate system that it is in, if it names none or a wrong one.
        scaled: Apply its scale and offset. Classes are wanted as stored.
    """
    with _opened(source, "the raster", band) as opened:
        grid = Grid(crs or _crs_of(opened, "the raster"), opened.transform, opened.shape)
        return Raster(opened.read(Window(0, 0, *grid.shape[::-1]), scaled), grid)


def align(source: RasterLike, grid: Grid | RasterLike, kind: Kind) -> Raster:
    """Moves a raster to another grid, with NaN where it has no data.

    Args:
        source: Only the part that lies under `grid` is read.
        grid: A `Grid`, or a raster whose grid to take.
        kind: "classes" take the nearest cell. "amounts", such as people, are shared out by area,
            which keeps their total. "costs" are averaged, and "heights" are interpolated.
    """
    if kind not in get_args(Kind):
        raise InvalidArgumentError(f"kind is {kind!r}; choose one of {get_args(Kind)}", "kind")
    target = grid_of(grid, "grid")
    return Raster(aligned(source, target, kind, "the raster"), target)


def aligned(source: RasterLike, grid: Grid, kind: Kind, name: str) -> Floats:
    """Does the work of `align`, for the argument `name`."""
    with _opened(source, name) as band:
        crs = _crs_of(band, name)
        window = _window_under(grid, band)
        if min(window.height, window.width) <= 0:
            raise _misses_the_grid(name, grid)
        transform = _shifted(band.transform, window.row_off, window.col_off)
        own = Grid(crs, transform, (window.height, window.width))
        values = band.read(window, scaled=kind != "classes")
    if kind == "costs":
        values[values == np.inf] = np.nan
    if kind in ("costs", "amounts") and (negative := values[values < 0]).size:
        # Once it is mixed with its neighbours, an undeclared nodata value would pass for data.
        raise InvalidArgumentError(
            f"{name} is negative in {negative.size} cells, such as {negative[0]:g}; if that means "
            "no data, set it as the raster's nodata value",
            name,
        )
    if coincide(own, grid):
        return values

    moved = _warp(values, own, grid, _RESAMPLING[kind])
    if kind == "costs":
        # A mean skips the cells with no data, which would let the land grow into the sea.
        moved[np.isnan(_warp(values, own, grid, Resampling.nearest))] = np.nan
    if np.isnan(moved).all() and not np.isnan(values).all():
        raise _misses_the_grid(name, grid)
    return moved


def _misses_the_grid(name: str, grid: Grid) -> InvalidArgumentError:
    return InvalidArgumentError(
        f"{name} has no data inside the grid's bounds, {grid.bounds}; check its coordinate system",
        name,
    )


def _window_under(grid: Grid, band: _Band) -> Window:
    """Returns the band's cells under a grid, with a margin for the resampling."""
    west, south, east, north = grid.bounds_in(band.crs)
    height, width = band.shape
    origin = Grid(band.crs, band.transform, (1, 1))
    rows, cols = origin.to_cells([west, west, east, east], [south, north, south, north])
    # Longitudes that wrap, or that run from 0 to 360, are for GDAL to sort out.
    past_180 = origin.crs.is_geographic and origin.to_map(height, width)[0] > 181
    if west > east or past_180 or not np.isfinite([rows, cols]).all():
        return Window(0, 0, width, height)
    margin = 2 + 2 * max(np.ptp(rows) / grid.shape[0], np.ptp(cols) / grid.shape[1])
    top, bottom = (
        np.clip([rows.min() - margin, rows.max() + margin], 0, height).astype(int).tolist()
    )
    left, right = np.clip([cols.min() - margin, cols.max() + margin], 0, width).astype(int).tolist()
    return Window(left, top, right - left, bottom - top)


def _shifted(transform: Affine, rows: float, cols: float) -> Affine:
    a, b, c, d, e, f = transform[:6]
    return Affine(a, b, c + a * cols + b * rows, d, e, f + d * cols + e * rows)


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
        dst_transform=_shifted(target.transform, -hair, -0.7 * hair),
        dst_nodata=np.nan,
        resampling=resampling,
        warp_mem_limit=2**20,
        SRC_FILL_RATIO_HEURISTICS="NO",
    )
    return moved
