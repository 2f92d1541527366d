"""What the service is asked about a map, since only it knows places and lengths."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from gridsolve._arguments.gridlike import Sparse
from gridsolve._errors import InvalidArgumentError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from gridsolve._arguments.maps import Placement
    from gridsolve._arguments.places import PlacesLike
    from gridsolve.dask._question import Question, Rectangle


def cells_of(question: Question, stations: PlacesLike) -> NDArray[np.int32]:
    """Finds the cells of stations that are given by latitude and longitude."""
    loads = question.client.coverage_totals(
        Sparse(question.shape),
        placement=question.options.get("placement"),
        # With a size of its own the map is not measured.
        cell_size=1,
        metric="manhattan",
        stations=stations,
        window=(0, 0, 1, 1),
        include_station_loads=True,
    ).station_loads
    return np.asarray(loads)["position"].copy()


def placement_of(whole: Placement, region: Rectangle) -> Placement:
    """Places a part of a map as a map of its own."""
    top, left, *_ = region
    return replace(
        whole, left=whole.left + left * whole.cell_width, top=whole.top - top * whole.cell_height
    )


def wraps(question: Question) -> bool:
    """Tells whether the map goes round the Earth, so that its first column is beside its last."""
    row, last = question.shape[0] // 2, question.shape[1] - 1
    if last < 3:
        return False
    placement = question.options["placement"]
    beside, across = _lengths(
        question, placement, question.shape, [(row, 0)], [(row, 1), (row, last)]
    )
    return bool(across < 1.5 * beside)


def is_measured_alike(question: Question, region: Rectangle) -> bool:
    """Tells whether a part of a map has the same lengths on its own as it has in the whole.

    It need not: a projection that is true on one part keeps its own cell size there.
    """
    top, left, rows, cols = region
    whole = question.options["placement"]
    assert whole is not None
    corners = np.array([(0, 0), (rows - 1, cols - 1)])
    steps = np.array([[(0, 1), (1, 0), (1, 1)], [(0, -1), (-1, 0), (-1, -1)]])
    ends = (corners[:, np.newaxis] + steps).reshape(-1, 2).clip(0, corners[1])
    offset = np.array([top, left])
    within = _lengths(question, whole, question.shape, corners + offset, ends + offset)
    alone = _lengths(question, placement_of(whole, region), (rows, cols), corners, ends)
    return bool(np.allclose(alone, within, rtol=1e-7, atol=0))


def _lengths(
    question: Question, placement: Placement | None, shape: tuple[int, int], starts: Any, ends: Any
) -> NDArray[np.float64]:
    """Returns the straight line to each end from the nearest start, or NaN off the Earth."""
    try:
        totals = question.client.coverage_totals(
            Sparse(shape),
            placement=placement,
            stations=starts,
            destinations=ends,
            destinations_only=True,
        )
    except InvalidArgumentError:
        return np.full(len(ends), np.nan)
    return np.array(totals.table("trips")["distance"], np.float64)
