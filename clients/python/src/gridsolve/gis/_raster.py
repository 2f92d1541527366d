"""Rasters that know their place: reading them as they are stored, and writing them."""

from __future__ import annotations

import math
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import rasterio
from rasterio.enums import ColorInterp
from rasterio.windows import Window

from gridsolve._errors import InvalidArgumentError
from gridsolve.gis._files import PathLike, Source, is_path, replacing_raster
from gridsolve.gis._grid import Grid

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    import xarray
    from numpy.typing import NDArray
    from rasterio.transform import Affine

RasterLike: TypeAlias = "PathLike | rasterio.DatasetReader | xarray.DataArray | Raster"


@dataclass(frozen=True, eq=False)
class Raster:
    """Numbers on a grid. NumPy and Matplotlib take it as an array.

    Attributes:
        values: In the grid's shape.
        grid: Where they lie.
        nodata: What a cell with no value holds.
        unit: Of the values, such as "min/m", "ft" or "people/km2".
        inputs: The files that it was made from, which `to_file` does not overwrite.
    """

    values: NDArray[Any]
    grid: Grid
    nodata: float = math.nan
    unit: str | None = None
    inputs: frozenset[Source] = field(default=frozenset(), repr=False)

    def __post_init__(self) -> None:
        if self.values.shape != tuple(self.grid.shape):
            raise InvalidArgumentError(
                f"the values have the shape {self.values.shape}, and the grid {self.grid.shape}"
            )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype) if copy else np.asarray(self.values, dtype)

    def to_file(self, path: PathLike) -> None:
        """Writes a GeoTIFF, and removes the overviews and other side files of one it replaces."""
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
        with (
            replacing_raster(path, self.inputs) as partial,
            rasterio.open(partial, "w", **profile) as file,
        ):
            file.write(values, 1)
            file.units = [self.unit or ""]

    def to_xarray(self) -> xarray.DataArray:
        """Returns a rioxarray array on the same memory. It needs rioxarray."""
        import xarray
        from rioxarray.rioxarray import affine_to_coords

        grid = self.grid
        upright = grid.transform.b == grid.transform.d == 0
        coords = affine_to_coords(grid.transform, *grid.shape[::-1]) if upright else None
        attributes = {"units": self.unit} if self.unit else {}
        array = xarray.DataArray(self.values, coords, ("y", "x"), attrs=attributes)
        array.rio.write_crs(grid.crs, inplace=True)
        array.rio.write_transform(grid.transform, inplace=True)
        array.rio.write_nodata(self._stored_nodata(), inplace=True)
        return array

    def _stored_nodata(self) -> float | None:
        return None if math.isnan(self.nodata) and self.values.dtype.kind != "f" else self.nodata


@dataclass(frozen=True)
class Band:
    """An open raster, of which only the part that is needed is read.

    Attributes:
        greys: Whether it has a palette of greys that differ from its stored values.
    """

    crs: Any
    transform: Affine
    shape: tuple[int, int]
    read_stored: Callable[[Window], Any]
    unit: str | None
    inputs: frozenset[Source]
    nodata: float | None = None
    scale: float = 1
    offset: float = 0
    greys: bool = False

    def read(self, window: Window, scaled: bool, *fills: float) -> NDArray[np.float64]:
        """Returns some cells, with NaN for no data and for any of `fills`."""
        stored = np.ma.asarray(self.read_stored(window))
        values: NDArray[np.float64] = np.ma.filled(stored.astype(np.float64), np.nan)
        for fill in fills if self.nodata is None else (self.nodata, *fills):
            # A float32 cell holds it rounded, and text may have rounded it further.
            slack = 1e-6 * abs(fill) if stored.dtype.kind == "f" and np.isfinite(fill) else 0
            values[(fill - slack <= values) & (values <= fill + slack)] = np.nan
        if scaled and (self.scale, self.offset) != (1, 0):
            return values * self.scale + self.offset
        return values

    def grid(self, name: str, crs: Any = None) -> Grid:
        """Returns its grid, or refuses a raster that does not say where it lies."""
        if not (crs or self.crs):
            raise InvalidArgumentError(
                f"{name} names no coordinate system, or has a .prj file that GDAL cannot read; "
                "give it one with gis.read_raster(..., crs=...)",
                name,
            )
        if self.transform.is_identity:
            raise InvalidArgumentError(
                f"{name} has no position and cell size, or a world file that GDAL cannot read; "
                "give them with gis.Raster(values, gis.Grid(...))",
                name,
            )
        return Grid(crs or self.crs, self.transform, self.shape)


@contextmanager
def opened(source: Any, name: str, band: int | None = None) -> Iterator[Band]:
    """Opens any `RasterLike`. One of several bands must be chosen."""
    if isinstance(source, Raster):
        values, grid = source.values, source.grid
        yield Band(
            grid.crs,
            grid.transform,
            grid.shape,
            lambda part: values[part.toslices()],
            source.unit,
            source.inputs,
            source.nodata,
        )
    elif is_path(source):
        with rasterio.open(source) as dataset:
            yield _dataset_band(dataset, name, band)
    elif hasattr(source, "read_masks"):
        yield _dataset_band(source, name, band)
    elif hasattr(source, "rio") and hasattr(source, "dtype"):
        yield _labelled_band(source, name, band)
    else:
        raise InvalidArgumentError(
            f"{name} is a {type(source).__name__}, which has no place on a map; give a path, a "
            "rasterio dataset, a rioxarray array or a gis.Raster",
            name,
        )


def _dataset_band(dataset: Any, name: str, chosen: int | None) -> Band:
    kinds = dataset.colorinterp
    band = _pick_band(name, chosen, dataset.count - (not chosen and kinds[-1] == ColorInterp.alpha))
    tags = {key.lower(): text for key, text in (dataset.tags() | dataset.tags(band)).items()}
    palette = dataset.colormap(band) if kinds[band - 1] == ColorInterp.palette else {}
    return Band(
        dataset.crs,
        dataset.transform,
        dataset.shape,
        lambda part: dataset.read(band, window=part, masked=True),
        dataset.units[band - 1] or tags.get("units") or tags.get("unit"),
        frozenset(Source(Path(file).absolute()) for file in dataset.files),
        scale=dataset.scales[band - 1],
        offset=dataset.offsets[band - 1],
        greys=all(r == g == b for r, g, b, _ in palette.values())
        and any(colour[0] not in (0, index) for index, colour in palette.items()),
    )


def _labelled_band(array: Any, name: str, chosen: int | None) -> Band:
    rio, file = array.rio, array.encoding.get("source")
    layers = array.transpose(..., rio.y_dim, rio.x_dim)
    band = _pick_band(name, chosen, math.prod(layers.shape[:-2]))
    cells = layers[np.unravel_index(band - 1, layers.shape[:-2]) if layers.ndim > 2 else ()]
    unit = array.attrs.get("units")
    return Band(
        rio.crs,
        # The stored transform is stale once an array has been thinned or flipped.
        rio.transform(recalc=rio.transform().is_rectilinear and min(rio.shape) > 1),
        rio.shape,
        lambda part: cells[part.toslices()].to_numpy(),
        unit[band - 1] if isinstance(unit, (tuple, list)) else unit,
        frozenset([Source(Path(file).absolute())] if file else []),
        rio.nodata,
        array.attrs.get("scale_factor", 1),
        array.attrs.get("add_offset", 0),
    )


def _pick_band(name: str, band: int | None, count: int) -> int:
    if band is None and count > 1:
        raise InvalidArgumentError(
            f"{name} has {count} bands; choose one with gis.read_raster(..., band=...)", name
        )
    if band is not None and not 1 <= band <= count:
        raise InvalidArgumentError(f"{name} has no band {band}; it has {count}", name)
    return band or 1


def grid_of(source: Grid | RasterLike, name: str) -> Grid:
    """Returns a raster's grid, without reading its cells."""
    if isinstance(source, Grid):
        return source
    with opened(source, name, band=1) as band:
        return band.grid(name)


def read_raster(
    source: RasterLike, *, band: int | None = None, crs: Any = None, scaled: bool = True
) -> Raster:
    """Reads one band whole, with NaN where it has no data.

    Args:
        source: Any raster that GDAL reads.
        band: Counted from 1. It is needed if there are several.
        crs: The coordinate system that it is in, if it names none or a wrong one.
        scaled: Apply its scale and offset. Classes are wanted as stored.
    """
    with opened(source, "the raster", band) as stored:
        grid = stored.grid("the raster", crs)
        values = stored.read(Window(0, 0, *grid.shape[::-1]), scaled)
        return Raster(values, grid, unit=stored.unit, inputs=stored.inputs)
