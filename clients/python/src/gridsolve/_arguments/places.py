"""Places, as cells or by latitude and longitude."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridsolve._arguments import numeric
from gridsolve._errors import InvalidArgumentError


@dataclass(frozen=True)
class LatLon:
    """One place or many, in degrees on WGS 84. It stands wherever (row, column) pairs do.

    Attributes:
        lat: One latitude, or a list of them.
        lon: As many longitudes.
    """

    lat: ArrayLike
    lon: ArrayLike


PlacesLike: TypeAlias = ArrayLike | LatLon | list[LatLon]
"""(row, column) pairs, a tuple of rows and columns, a `LatLon`, or a list of those."""


def in_degrees(given: object) -> bool:
    """Tells places by latitude and longitude from cells."""
    first = given[0] if isinstance(given, (list, tuple)) and given else given
    return isinstance(first, LatLon)


def pairs(field: str, given: Any) -> NDArray[Any]:
    """Returns int32 (row, column) pairs, or float64 (latitude, longitude) pairs."""
    if not in_degrees(given):
        return numeric.positions(field, given)
    parts = []
    for part in [given] if isinstance(given, LatLon) else given:
        if not isinstance(part, LatLon):
            raise InvalidArgumentError(f"{field} mixes LatLon with cells", field)
        lat, lon = numeric.reals(field, part.lat), numeric.reals(field, part.lon)
        if lat.shape != lon.shape or lat.ndim > 1:
            raise InvalidArgumentError(
                f"{field} has latitudes of shape {lat.shape} and longitudes of shape {lon.shape}; "
                "give one of each, or two lists of one length",
                field,
            )
        parts.append(np.column_stack([lat, lon]))
    return np.concatenate(parts)


def as_given(checked: NDArray[Any]) -> NDArray[Any] | LatLon:
    """Turns the result of `pairs`, or a part of it, back into an argument."""
    return LatLon(*checked.T) if checked.dtype.kind == "f" else checked
