"""Stations, destinations and candidates, from places on a map to cells."""

from __future__ import annotations

import re
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

import gridsolve
from gridsolve._errors import InvalidArgumentError
from gridsolve.gis import _tables, _units
from gridsolve.gis._features import as_points, cells_of
from gridsolve.gis._notes import listed

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    import geopandas as gpd
    from numpy.typing import NDArray

    from gridsolve.gis._options import Siting
    from gridsolve.gis._reader import Reader

_NOT_ITS_OWN = r"admin|adm\d|district|region|province|county|state|country|ward|city|town|zone|file"


@dataclass(frozen=True, eq=False)
class Places:
    """The places of one argument that lie on the grid.

    Attributes:
        name: The argument's.
        points: In the grid's coordinate system. Each point of a MultiPoint has its feature's row.
        cells: The (row, column) of each.
        shares: Each one's part of its feature.
    """

    name: str
    points: gpd.GeoDataFrame
    cells: NDArray[np.intp]
    shares: NDArray[np.float64]

    @classmethod
    def read(cls, reader: Reader, name: str, source: Any = None) -> Places:
        """Reads an argument, and refuses or leaves out what is not on the grid."""
        points, shares = as_points(reader.features(name, source), reader.grid)
        cells = cells_of(points, reader.grid)
        outside = cells[:, 0] < 0
        fault = f"rows {listed(points.index[outside])} are blank or outside the grid"
        if outside.all():
            fault = f"{fault}; check their coordinate system" if len(outside) else "it has no rows"
            raise InvalidArgumentError(f"{name}: {fault}", name)
        if outside.any():
            reader.misplaced(name, fault)
        return cls(name, points, cells, shares).kept(~outside)

    def kept(self, which: NDArray[np.bool_]) -> Places:
        """Returns some of these places."""
        return Places(self.name, self.points[which], self.cells[which], self.shares[which])

    def delays(self, column: Any, stated: str | None, unit: str | None) -> Any:
        """Returns a column of delays, or one number for each, in the unit of distances."""
        if column is None:
            return None
        delays = _tables.amounts(self.points, column, self.name)
        if (stated := stated or _units.of_heading(str(column))) is None:
            return delays
        if (minutes := _units.find(_units.TIMES, stated)) is None:
            raise _units.unknown("delays", stated, "min")
        # Costs with no unit are taken for minutes, but only until that takes a conversion.
        own = _units.find(_units.TIMES, unit or ("min" if minutes == 1 else ""))
        if own is None:
            remedy = "give speeds" if unit else 'say theirs, as in units={"costs": "min/m"}'
            raise InvalidArgumentError(
                f"delays are in {stated}, but distances are not known to be times; {remedy}",
                "delays",
            )
        return delays * (minutes / own)

    def capacities(self, column: Any) -> Any:
        """Returns a column of capacities, which the points of a MultiPoint share."""
        if column is None:
            return None
        return _tables.amounts(self.points, column, self.name, blank=np.inf) * self.shares

    def names(self, column: str | None) -> Any:
        """Returns the places' own names, or None if they have none."""
        if column is None:
            labels = [str(label) for label in self.points.columns]
            own = [
                x
                for x in labels
                if re.search("(?i)name", x) and not re.search(_NOT_ITS_OWN, x.lower())
            ]
            label = _tables.find_column(self.points, "name", "nom", "nombre", "nome", *own)
        else:
            label = _tables.require_column(self.points, column, self.name)
        return None if label is None else self.points[label].to_numpy()


def siting_on_map(
    reader: Reader, unit: str | None, allowed: NDArray[np.bool_] | None, blocked: NDArray[np.bool_]
) -> tuple[Places | None, gridsolve.Siting]:
    """Returns the listed candidates in the allowed cells, and the same question in cells."""
    given: Siting = reader.given["siting"]
    asked = vars(given).copy()
    if given.candidates is None:
        for name in ("delays", "capacities"):
            if asked[name] is not None:
                raise InvalidArgumentError(f"siting.{name} needs candidates", f"siting.{name}")
        if allowed is not None:
            step = asked.pop("spacing") or 1
            asked["candidates"] = np.argwhere((allowed & ~blocked)[::step, ::step]) * step
        return None, gridsolve.Siting(**asked)
    places = Places.read(reader, "candidates", given.candidates)
    if allowed is not None:
        places = places.kept(allowed[tuple(places.cells.T)])
    asked["candidates"] = places.cells
    asked["delays"] = places.delays(given.delays, reader.units.get("delays"), unit)
    asked["capacities"] = places.capacities(given.capacities)
    return places, gridsolve.Siting(**asked)


@contextmanager
def in_own_words(places: Mapping[str, Places | None]) -> Iterator[None]:
    """Makes the service's refusals speak of the caller's rows and arguments. Keys are fields."""
    try:
        yield
    except InvalidArgumentError as refusal:
        entry = re.fullmatch(r"([\w.]+)\[(\d+)\].*", refusal.field or "")
        if entry and (named := places.get(entry[1])):
            fault = re.sub(r"^\w+ \d+( at row \d+, column \d+( \(.*?\))?)? ", "", str(refusal))
            fault = fault.replace("move it to an open cell", "set snap_distance or skip_misplaced")
            refusal.args = (f"{named.name}: row {named.points.index[int(entry[2])]} {fault}",)
        elif (refusal.field or "").startswith("placement"):
            remedy = "grid=gis.read_raster(...).grid.reprojected(4326)"
            refusal.args = (f"{refusal}; choose other cells, such as {remedy}",)
        raise
