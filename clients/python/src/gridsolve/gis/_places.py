"""Stations, destinations and candidates, from places on a map to cells."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import gridsolve
from gridsolve._errors import InvalidArgumentError
from gridsolve.gis import _tables
from gridsolve.gis._features import as_points, cells_of, read_features
from gridsolve.gis._notes import listed, warn

if TYPE_CHECKING:
    import geopandas as gpd
    import numpy as np
    from numpy.typing import NDArray

    from gridsolve.gis._features import FeaturesLike
    from gridsolve.gis._grid import Grid


@dataclass(frozen=True)
class Siting:
    """Asks where new stations should go. It is `gridsolve.Siting`, with candidates on a map.

    Attributes:
        count: How many to choose.
        radius: In the unit of distances.
        goal: The most weight within `radius`, or the least distance, counted up to `radius`.
        candidates: Places to choose among. The default is every open cell.
        delays: The candidates' column of delays, or one number for all of them.
        spacing: Without `candidates`, try only every so many rows and columns.
        max_gap: Stop within this share of the best possible.
    """

    count: int
    radius: float
    goal: gridsolve.Goal = "most_covered"
    candidates: FeaturesLike | None = None
    delays: str | float | None = None
    spacing: int | None = None
    max_gap: float = 0


@dataclass(frozen=True, eq=False)
class Locator:
    """Puts places on a grid.

    Attributes:
        grid: The cells.
        home: The coordinate system of places that name none.
        refused: The cells on which no station may stand.
        skip: Whether places that cannot be used are left out, or are an error.
    """

    grid: Grid
    home: Any
    refused: NDArray[np.bool_]
    skip: bool

    def locate(
        self, source: FeaturesLike, name: str, on_open_ground: bool = True
    ) -> tuple[gpd.GeoDataFrame, NDArray[np.intp]]:
        """Returns the places that can be used, as points in the grid's system, and their cells."""
        features = read_features(source, name, self.home)
        if len(features) == 0:
            warn(f"{name} has no rows")
        points = as_points(features, self.grid)
        cells = cells_of(points, self.grid)
        outside = cells[:, 0] < 0
        blocked = self.refused[tuple(cells.T)] & ~outside & on_open_ground
        faults = "; ".join(
            f"rows {listed(points.index[wrong])} are {where}"
            for wrong, where in (
                (outside, "blank or outside the grid"),
                (blocked, "on obstacles, from which snap_distance would move them"),
            )
            if wrong.any()
        )
        kept = ~(outside | blocked)
        if faults and not kept.any():
            raise InvalidArgumentError(f"{name}: {faults}; check their coordinate system", name)
        if faults and not self.skip:
            raise InvalidArgumentError(
                f"{name}: {faults}; skip_misplaced=True leaves them out", name
            )
        if faults:
            warn(f"{name}: {faults}; they are left out")
        return points[kept], cells[kept]

    def siting(self, given: Siting) -> tuple[gpd.GeoDataFrame | None, gridsolve.Siting]:
        """Returns the candidates that can be used, and the same question in cells."""
        candidates = cells = delays = None
        if given.candidates is not None:
            candidates, cells = self.locate(given.candidates, "candidates")
            if given.delays is not None:
                delays = _tables.amounts(candidates, given.delays, "candidates")
        elif given.delays is not None:
            raise InvalidArgumentError("siting.delays needs candidates", "siting.delays")
        return candidates, gridsolve.Siting(
            given.count, given.radius, given.goal, cells, delays, given.spacing, given.max_gap
        )
