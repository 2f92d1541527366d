"""A matrix, asked as a coverage of the destinations alone."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gridsolve._answers.matrix import Distances, as_array, as_sparse
from gridsolve._arguments import keywords
from gridsolve._arguments.coverage import Matrix, TravelOptions

if TYPE_CHECKING:
    from gridsolve._answers.coverage import CoverageTotals
    from gridsolve._arguments.places import PlacesLike


def matrix_options(
    stations: PlacesLike | None,
    destinations: PlacesLike,
    nearest: int | None,
    options: TravelOptions,
) -> dict[str, Any]:
    """Returns the options of `coverage_totals` that give a matrix."""
    return keywords.given(options, TravelOptions) | {
        "stations": stations,
        "destinations": destinations,
        "destinations_only": True,
        "matrix": Matrix(nearest),
    }


def read_matrix(totals: CoverageTotals, asked: dict[str, Any]) -> Distances:
    """Returns the answer as an array, which is sparse if the request had a limit."""
    assert totals.trips is not None
    shape = (totals.summary.stations, len(totals.trips))
    limited = asked["matrix"].nearest is not None or "distance_limit" in asked
    return (as_sparse if limited else as_array)(totals.matrix, shape)
