"""What puts a grid on the Earth, and what is said of the ground there."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Protocol, TypeAlias

from gridsolve._arguments.gridlike import GridLike

TravelMode: TypeAlias = Literal["walking", "bicycling", "motorized"]


class _Shape(Protocol):
    @property
    def __geo_interface__(self) -> Any: ...


@dataclass(frozen=True)
class Placement:
    """Where a grid lies on the Earth, which makes it a map. Lengths on it are metres.

    Attributes:
        crs: "EPSG:32736" or the like, WKT or a PROJ string.
        left: The x of the top left cell's outer corner. In degrees, its longitude.
        top: The y of that corner.
        cell_width: In the unit of `crs`.
        cell_height: Likewise, and above 0: rows run down from `top`.
    """

    crs: str
    left: float
    top: float
    cell_width: float
    cell_height: float


@dataclass(frozen=True, eq=False)
class LandCover:
    """The cost of each cell, from its class. Distances are then minutes.

    Attributes:
        classes: Whole numbers.
        speeds: Each class's speed on the flat, in km/h. 0 makes it an obstacle.
        modes: With `slope`: "walking", "bicycling" or "motorized", for each class or for all.
    """

    classes: GridLike
    speeds: Mapping[int, float]
    modes: Mapping[int, TravelMode] | TravelMode | None = None


@dataclass(frozen=True, eq=False)
class Change:
    """A flooded bridge, a new road or a slow district, for one call. Give it one effect.

    Attributes:
        geojson: Shapes in longitude and latitude: GeoJSON as text or as a mapping, or an object
            with a `__geo_interface__`, such as Shapely's.
        close: The cells become obstacles.
        cost_factor: Multiplies the open cells' costs.
        cost: Opens the cells, at this cost. Not with `land_cover`.
        land_class: Gives the cells this class of `land_cover`, even if they were obstacles.
    """

    geojson: str | Mapping[str, Any] | _Shape
    _: KW_ONLY
    close: bool = False
    cost_factor: float | None = None
    cost: float | None = None
    land_class: int | None = None


@dataclass(frozen=True)
class Features:
    """What the answer's `geojson` is to hold.

    Attributes:
        isochrones: For each threshold, the cells within it.
        service_areas: For each station, the cells that it is nearest to.
        routes: A line for each destination that is reached.
    """

    isochrones: bool = False
    service_areas: bool = False
    routes: bool = False
