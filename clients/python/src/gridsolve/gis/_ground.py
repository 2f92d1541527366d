"""What travel meets in each cell: costs or classes, heights, roads and barriers, lined up."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

import gridsolve
from gridsolve._arguments import keywords, numeric
from gridsolve._errors import InvalidArgumentError
from gridsolve.gis import _align, _burn, _speeds, _tables, _units
from gridsolve.gis._features import in_cells
from gridsolve.gis._files import is_path
from gridsolve.gis._notes import listed

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from gridsolve.gis._reader import Reader

    Floats = NDArray[np.float64]

_AS_GIVEN = ("metric", "cut_corners", "distance_limit", "snap_distance", "skip_misplaced")
# Each speed of a road is a class, of which the service takes 4,096.
_MOST_ROAD_SPEEDS = 2048
_METRES_A_DEGREE = 111_320


class Ground:
    """The fields of a request that say how travel goes.

    Attributes:
        fields: As keyword arguments of the client, `city` among them.
        blocked: The obstacles that are known here.
        unit: Of distances: "m", a time such as "min", or None if `costs` states none.
    """

    def __init__(self, reader: Reader) -> None:
        self._reader, given = reader, reader.given
        self.fields: dict[str, Any] = {name: given[name] for name in _AS_GIVEN if name in given}
        self.blocked = np.zeros(reader.grid.shape, np.bool_)
        self.unit: str | None = "m"
        self._costs: Any = None
        self._classes: Any = None
        self._speeds: dict[int, float] = {}
        self._modes: dict[int, gridsolve.TravelMode] = {}
        self._exempt: NDArray[np.bool_] | None = None

        if "costs" in given:
            self._read_costs()
        elif "speeds" in given:
            self._read_land_cover()
        if "obstacles" in given:
            part = reader.part("obstacles", "classes")
            walls = np.nan_to_num(part.values) != 0
            self.blocked |= _align.touching(walls, part.grid, reader.grid)
        roads = self._lay_roads() if "roads" in given else None
        if "barriers" in given:
            self._lay_barriers(roads)
        if "elevations" in given:
            self.fields["slope"] = self._slope()

        if self._classes is not None:
            self.fields["land_cover"] = gridsolve.LandCover(
                self._classes, self._speeds, self._modes
            )
        self.fields["costs"] = self._costs
        self.fields["changes"] = [*map(self._change, given.get("changes", ()))]
        if not reader.is_held:
            self.fields["placement"] = reader.map.placement
        if not reader.is_held or self.blocked.any():
            self.fields["city"] = self.blocked * np.uint8(3)

    def costs(self) -> Floats:
        """Returns the cost of a metre on the flat, before `changes`, with NaN on obstacles."""
        if isinstance(self._costs, gridsolve.Named) or isinstance(self._classes, gridsolve.Named):
            raise AttributeError("the costs are on the server")
        costs = 1.0 if self._costs is None else self._costs
        if self._classes is not None:
            costs = _inverted(_looked_up(self._speeds, self._classes))
        return np.where(self.blocked, np.nan, costs)

    def _read_costs(self) -> None:
        grid = self._reader.grid
        if held := self._reader.held("costs"):
            self._costs, unit = gridsolve.Named(held.name, held.shape), held.unit
        else:
            part = self._reader.part("costs", "costs")
            costs, unit = _align.resample(part, grid, "costs", "costs"), part.unit
            self.blocked |= np.isnan(costs)
            self._costs = np.where(self.blocked, np.inf, costs)
            if unit and unit.endswith("/cell"):
                # The same side divides the costs and measures the steps, so a cell costs its own.
                scale = (
                    _METRES_A_DEGREE if grid.crs.is_geographic else grid.crs.linear_units_factor[1]
                )
                self.fields["cell_size"] = side = grid.transform.a * scale
                self._costs /= side
        friction = _units.friction(unit) if unit else None
        self.unit = friction[0] if friction else None

    def _read_land_cover(self) -> None:
        reader, given = self._reader, self._reader.given
        speeds, self.unit = given["speeds"], "min"
        if isinstance(speeds, Real) == ("land_cover" in given):
            raise InvalidArgumentError(
                "speeds has one for each class of land_cover, or without that is one number",
                "speeds",
            )
        if is_path(speeds):
            speeds = reader.table("speeds", speeds)
        elif not isinstance(speeds, pd.DataFrame):
            speeds = _speeds.as_table(speeds if isinstance(speeds, Mapping) else {0: speeds})
        if "slope_factors" in given and _tables.find_column(speeds, "mode") is None:
            speeds = speeds.assign(mode="walking")
        self._speeds, self._modes = _speeds.read_speeds(
            speeds, reader.units.get("speeds"), given.get("mode"), "elevations" in given
        )
        if "land_cover" not in given:
            self._classes = np.zeros(reader.grid.shape, np.int64)
            self.blocked[:] = self._speeds[0] == 0
        elif held := reader.held("land_cover"):
            self._classes = gridsolve.Named(held.name, held.shape)
        else:
            part = reader.part("land_cover", "classes")
            classes = _align.resample(part, reader.grid, "classes", "land_cover")
            known = np.isnan(classes) | np.isin(classes, list(self._speeds))
            if len(lacking := np.unique(classes[~known])):
                names = listed([f"{number:.15g}" for number in lacking], most=256)
                raise InvalidArgumentError(
                    f"speeds lacks these classes of land_cover: {names}", "speeds"
                )
            closed = [value for value, speed in self._speeds.items() if speed == 0]
            walls = np.isnan(part.values) | np.isin(part.values, closed)
            self.blocked |= np.isnan(classes) | _align.touching(walls, part.grid, reader.grid)
            self._classes = np.nan_to_num(classes, nan=min(self._speeds)).astype(np.int64)

    def _lay_roads(self) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        """Gives roads the cells that are no faster already. Returns their shapes and all cells."""
        reader = self._reader
        if reader.held("costs") or reader.held("land_cover"):
            raise InvalidArgumentError(
                "on ground that the server holds, give roads as changes", "roads"
            )
        roads, unit = reader.features("roads"), reader.units.get("road_speeds")
        speeds = _tables.km_per_hour(roads, reader.given["road_speeds"], "road_speeds", unit)
        if len(np.unique(speeds)) > _MOST_ROAD_SPEEDS:
            speeds = np.round(speeds, 1)
        shapes = self._shapes_inside(roads, "roads")
        cells, road = _burn.trace(shapes, reader.grid.shape)
        fastest = np.zeros(reader.grid.shape)
        np.maximum.at(fastest.reshape(-1), cells, speeds[road])

        if self._classes is None:
            costs = _inverted(fastest) / (_units.find(_units.TIMES, self.unit or "min") or 1)
            self._exempt = paved = (fastest > 0) & (self.blocked | (costs <= self._costs))
            self._costs[paved] = costs[paved]
        else:
            slower = _looked_up(self._speeds, self._classes) <= fastest
            paved = (fastest > 0) & (self.blocked | slower)
            distinct, which = np.unique(fastest[paved], return_inverse=True)
            first = max(self._speeds) + 1
            self._classes[paved] = first + which
            for value, speed in enumerate(distinct.tolist(), first):
                self._speeds[value], self._modes[value] = speed, "motorized"
        self.blocked &= ~paved
        return shapes[speeds > 0], fastest > 0

    def _lay_barriers(self, roads: tuple[NDArray[Any], NDArray[np.bool_]] | None) -> None:
        given = self._reader.given
        shapes = self._shapes_inside(self._reader.features("barriers"), "barriers")
        closed = _burn.touched(shapes, self.blocked.shape)
        if roads and numeric.flag("bridges", given.get("bridges", True)):
            lines, on_road = roads
            closed &= ~_burn.crossings(closed & on_road, lines, shapes)
            shared, choice = closed & on_road, given.get("shared_cells")
            if shared.any() and choice not in ("road", "barrier"):
                raise InvalidArgumentError(
                    f"roads and barriers share {shared.sum()} cells in which they do not cross; "
                    'use a finer grid, or set shared_cells="barrier", which cuts those roads, or '
                    '"road", which makes bridges of them',
                    "shared_cells",
                )
            closed &= ~(shared & (choice == "road"))
        self.blocked |= closed

    def _slope(self) -> gridsolve.Slope:
        reader, given = self._reader, self._reader.given
        if held := reader.held("elevations"):
            heights: Any = gridsolve.Named(held.name, held.shape)
        else:
            part = reader.part("elevations", "heights")
            heights = _align.resample(part, reader.grid, "heights", "elevations")
            unknown = np.isnan(heights) & ~self.blocked
            if unknown.any() and (count := (unknown & _align.beyond(part.grid, reader.grid)).sum()):
                reader.misplaced("elevations", f"{count} open cells lie beyond its edge")
            self.blocked |= unknown
            heights = np.nan_to_num(heights)
        toward = given.get("toward_stations", False)
        return gridsolve.Slope(heights, given.get("slope_factors"), self._exempt, toward)

    def _change(self, given: object) -> gridsolve.Change:
        """Puts a change's shapes where the service has the grid."""
        change = keywords.record(gridsolve.Change, "changes", given)
        assert change is not None
        source: Any = change.geojson
        if isinstance(source, Mapping) or (isinstance(source, str) and source.lstrip()[:1] == "{"):
            source = shapely.from_geojson(source if isinstance(source, str) else json.dumps(source))
        if isinstance(source, shapely.Geometry):
            source = gpd.GeoSeries([source], crs=4326)
        shapes = self._shapes_inside(self._reader.features("changes", source), "changes")
        return replace(
            change, geojson=self._reader.map.to_geojson(shapes[~shapely.is_empty(shapes)])
        )

    def _shapes_inside(self, features: gpd.GeoDataFrame, name: str) -> NDArray[Any]:
        shapes, _ = in_cells(features, self._reader.grid)
        if len(shapes) and shapely.is_empty(shapes).all():
            raise InvalidArgumentError(
                f"all {name} lie outside the grid; check their coordinate system", name
            )
        return shapes


def _looked_up(speeds: Mapping[int, float], classes: NDArray[np.int64]) -> Floats:
    values = sorted(speeds)
    return np.array([speeds[value] for value in values])[np.searchsorted(values, classes)]


def _inverted(km_per_hour: Floats) -> Floats:
    """Returns minutes a metre."""
    with np.errstate(divide="ignore"):
        return 60 / (1000 * km_per_hour)
