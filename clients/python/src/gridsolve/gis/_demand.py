"""Who is to be served: each cell's weight, its district, and whether it is studied at all."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely

import gridsolve
from gridsolve._errors import InvalidArgumentError
from gridsolve.gis import _burn, _tables
from gridsolve.gis._features import as_points, cells_of, in_cells
from gridsolve.gis._notes import listed

if TYPE_CHECKING:
    import geopandas as gpd
    from numpy.typing import NDArray

    from gridsolve.gis._reader import Reader

_PEOPLE = r"(?i)pop|people|persons|inhab|residents|households|demand|weight|poblaci|einwohner"
# Outlines are never exact: this share of a polygon may pass the grid's edge, or lie in another.
_SLIVER = 0.01


@dataclass(frozen=True, eq=False)
class Demand:
    """A call's demand, on its grid. What is not given is None.

    Attributes:
        weights: An array, or a `Named`.
        zones: Likewise.
        districts: The polygons that the zones number.
        studied: The cells in the study area.
        study_area: That area, in the grid's coordinates.
    """

    weights: Any
    zones: Any
    districts: gpd.GeoDataFrame | None
    studied: NDArray[np.bool_] | None
    study_area: Any

    @classmethod
    def read(cls, reader: Reader, blocked: NDArray[np.bool_]) -> Demand:
        """Reads `weights`, `zones` and `study_area`."""
        given, studied, area = reader.given, None, None
        if "study_area" in given:
            shapes, cells = _polygons(reader, reader.features("study_area"), "study_area")
            studied, area = cells >= 0, reader.grid.place(shapely.union_all(shapes))

        weights = zones = districts = None
        if reader.is_raster("weights"):
            if "weight_column" in given:
                raise InvalidArgumentError(
                    "weight_column needs points or polygons", "weight_column"
                )
            weights = _raster(reader, "weights", "amounts", 0)
        elif "weights" in given:
            weights = _weights_of_features(reader)
        if reader.is_raster("zones"):
            zones = _raster(reader, "zones", "classes", -1)
        elif "zones" in given:
            districts = reader.features("zones")
            shapes, zones = _polygons(reader, districts, "zones")
            _refuse_overlaps(shapes, zones)
        if studied is not None:
            weights = np.where(studied, ~blocked if weights is None else weights, 0.0)
            zones = None if zones is None else np.where(studied, zones, -1)
        return cls(weights, zones, districts, studied, area)


def _raster(reader: Reader, name: str, kind: Any, no_data: int) -> Any:
    if "study_area" not in reader.given and (held := reader.held(name)):
        return gridsolve.Named(held.name, held.shape)
    return np.nan_to_num(reader.cells(name, kind), nan=no_data)


def _weights_of_features(reader: Reader) -> NDArray[np.float64]:
    """Sums the weights of places into cells. That of a polygon is spread evenly over it."""
    features, grid = reader.features("weights"), reader.grid
    column = reader.given.get("weight_column")
    if column is None and (people := [x for x in features.columns if re.search(_PEOPLE, str(x))]):
        raise InvalidArgumentError(
            f"weights has the column {people[0]!r}; set weight_column={people[0]!r}, or "
            "weight_column=1 to count each row once",
            "weight_column",
        )
    if "weights" in reader.units or re.search(r"(?i)dens(it|\b)|km[2²]|sq.?km|per.ha", str(column)):
        raise InvalidArgumentError("the weights of points and polygons are counts", "weights")
    amounts = _tables.amounts(features, 1 if column is None else column, "weights")
    features = features[[features.geometry.name]].assign(amount=amounts)
    is_area = shapely.area(np.array(features.geometry)) > 0
    weights = np.zeros(grid.shape)

    points, parts = as_points(features[~is_area], grid)
    each = points["amount"].to_numpy() * (1 if column is None else parts)
    cells = cells_of(points, grid)
    inside = cells[:, 0] >= 0
    np.add.at(weights, tuple(cells[inside].T), each[inside])

    shapes, shares = in_cells(features[is_area], grid)
    for shape, amount, share in zip(shapes, amounts[is_area], shares, strict=True):
        if amount * share > 0:
            rows, cols = _cells_in(shape)
            weights[rows, cols] += amount * (1 if share > 1 - _SLIVER else share) / len(rows)

    lost = [*points.index[~inside], *features.index[is_area][shares <= 1 - _SLIVER]]
    if lost:
        reader.misplaced("weights", f"rows {listed(lost)} are blank or reach outside the grid")
    return weights


def _cells_in(shape: Any) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Returns the cells whose centres a polygon holds, or else one cell that it touches."""
    left, top, right, bottom = np.floor(shape.bounds).astype(int)
    moved = shapely.transform(np.array([shape]), lambda points: points - [left, top])
    rows, cols = np.nonzero(_burn.fill(moved, (bottom - top + 1, right - left + 1)) >= 0)
    if len(rows):
        return rows + top, cols + left
    point = shape.representative_point()
    return np.array([int(point.y)]), np.array([int(point.x)])


def _polygons(
    reader: Reader, features: gpd.GeoDataFrame, name: str
) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """Returns polygons in columns and rows, and the one that holds each cell's centre, or -1."""
    shapes, shares = in_cells(features, reader.grid)
    cells = _burn.fill(shapes, reader.grid.shape)
    if (cells < 0).all():
        raise InvalidArgumentError(
            f"{name} has no polygon that holds a cell of the grid; check its coordinate system",
            name,
        )
    # A study area cuts the districts anyway.
    partial = (shares < 1 - _SLIVER) & ((shares > 0) | (name == "study_area"))
    if partial.any() and (name == "study_area" or "study_area" not in reader.given):
        reader.misplaced(name, f"parts of rows {listed(features.index[partial])} are off the grid")
    return shapes, cells


def _refuse_overlaps(shapes: NDArray[Any], zones: NDArray[np.int32]) -> None:
    # A cell goes to the last polygon that holds it, so the other order shows who lost it.
    first = len(shapes) - 1 - _burn.fill(shapely.buffer(shapes[::-1], -1e-3), zones.shape)
    inside = first < len(shapes)
    lost = np.bincount(first[inside & (first != zones)], minlength=len(shapes))
    if (lost > _SLIVER * np.bincount(first[inside], minlength=len(shapes))).any():
        raise InvalidArgumentError(
            f"zones overlap in {lost.sum()} cells; give one level of districts at a time", "zones"
        )
