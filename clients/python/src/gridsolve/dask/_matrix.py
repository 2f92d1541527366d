"""A matrix in blocks, each of which is one call."""

from __future__ import annotations

import uuid
from functools import partial
from typing import TYPE_CHECKING, Any

import dask.array as da
import numpy as np

from gridsolve._answers.matrix import as_array
from gridsolve._arguments import keywords, numeric, places
from gridsolve._arguments.coverage import TravelOptions
from gridsolve._errors import InvalidArgumentError
from gridsolve._requests.matrix import matrix_options
from gridsolve._requests.sites import Stations

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Unpack

    from gridsolve._arguments.gridlike import GridLike
    from gridsolve._arguments.places import PlacesLike
    from gridsolve._clients.blocking import Client

# A call makes a search for each place on its smaller side, and holds a distance for each pair.
_SEARCHES_A_CALL = 64
_PAIRS_A_CALL = 1 << 22


def matrix(
    client: Client,
    city: GridLike | None = None,
    *,
    stations: PlacesLike,
    destinations: PlacesLike,
    nearest: int | None = None,
    chunks: int | tuple[int, int] | None = None,
    **options: Unpack[TravelOptions],
) -> da.Array:
    """Describes `Client.matrix` as a lazy array, with infinity for every pair that is not kept.

    Args:
        client: Each worker opens its own connection with these settings, token included.
        city: As for a single call, but with no stations in it. Each call carries every grid that
            is not `Named`.
        stations: As for a single call.
        destinations: Likewise.
        nearest: Likewise. A block then has all the stations.
        chunks: The stations and the destinations of a block. By default only the smaller side is
            split, so that no search is made twice.
        **options: As for a single call.
    """
    given = keywords.given(options, TravelOptions)
    starts = Stations.of("stations", stations, given.pop("delays", None))
    ends = places.pairs("destinations", destinations).copy()
    shape = (len(starts.places), len(ends))
    if 0 in shape:
        return da.from_array(np.empty(shape), -1)  # type: ignore[no-any-return]
    every_station = numeric.count("nearest", nearest) > 0
    sizes = da.core.normalize_chunks(
        _default(shape, every_station) if chunks is None else chunks, shape
    )
    if every_station and len(sizes[0]) > 1:
        raise InvalidArgumentError("with nearest, a block needs all the stations", "chunks")

    name = f"gridsolve-matrix-{uuid.uuid4().hex}"
    # As a task's result, the grids and the client reach each worker once.
    tasks: dict[Any, Any] = {f"{name}-ground": (partial(tuple, [client, city, given]),)}
    tops, lefts = (np.cumsum([0, *side]).tolist() for side in sizes)
    for i, j in np.ndindex(len(sizes[0]), len(sizes[1])):
        rows, cols = slice(tops[i], tops[i + 1]), slice(lefts[j], lefts[j + 1])
        delays = None if starts.delays is None else starts.delays[rows]
        block = partial(
            _block, Stations(starts.places[rows], delays), ends[cols], nearest, tops[i], lefts[j]
        )
        tasks[name, i, j] = (block, f"{name}-ground")
    return da.Array(tasks, name, sizes, meta=np.empty((0, 0)))


def _default(shape: tuple[int, int], every_station: bool) -> tuple[int, int]:
    stations, destinations = shape
    if every_station and stations < destinations:
        return stations, max(1, _PAIRS_A_CALL // stations)
    few = max(1, min(_SEARCHES_A_CALL, _PAIRS_A_CALL // max(shape)))
    return (few, destinations) if stations < destinations else (stations, few)


def _block(
    starts: Stations,
    ends: NDArray[Any],
    nearest: int | None,
    top: int,
    left: int,
    ground: tuple[Client, GridLike | None, Any],
) -> NDArray[np.float64]:
    client, city, options = ground
    asked = matrix_options(places.as_given(starts.places), places.as_given(ends), nearest, options)
    try:
        totals = client.coverage_totals(city, delays=starts.delays, **asked)
    except InvalidArgumentError as refusal:
        refusal.args = (f"{refusal} (counting from station {top} and destination {left})",)
        raise
    if totals.summary.stations != len(starts.places):
        raise InvalidArgumentError("city has stations in it; list them in stations", "city")
    return as_array(totals.matrix, (len(starts.places), len(ends)))
