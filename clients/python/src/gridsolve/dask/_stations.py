"""The tasks that number a city's stations and sort them into windows.

A set of stations is a structured array, so that Dask can weigh it and spill it to disk.
"""

from __future__ import annotations

import zlib
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gridsolve._arguments import gridlike, numeric
from gridsolve._errors import InvalidArgumentError

if TYPE_CHECKING:
    from collections.abc import Sequence

Stations: TypeAlias = NDArray[np.void]
_STATION = np.dtype([("row", "i4"), ("col", "i4"), ("number", "i8")])


class Binned(NamedTuple):
    """One chunk of a list of stations, sorted by window and numbered from 0."""

    stations: Stations
    windows: NDArray[np.int64]
    listed: int


class Marked(NamedTuple):
    """One chunk of a city: its stations as compressed bits, and their count in each row."""

    bits: bytes
    per_row: NDArray[np.int64]
    width: int


class Numbering(NamedTuple):
    """For a band of windows: the first number in each row of each window, and the next band's."""

    first: NDArray[np.int64]
    end: int


def first_of_each(stations: Stations, group: NDArray[Any], *ranks: NDArray[Any]) -> Stations:
    """Keeps the station of each group that ranks lowest, or on a tie has the lowest number."""
    order = np.lexsort((stations["number"], *ranks, group))
    leads = np.ones(len(order), np.bool_)
    leads[1:] = np.diff(group[order]) != 0
    return stations[order[leads]]


def require_inside(positions: NDArray[np.int32], shape: tuple[int, int]) -> None:
    """Refuses listed stations outside the city, which no chunk would send to the server."""
    if len(outside := positions[(positions >= shape).any(axis=1)]):
        raise InvalidArgumentError(
            f"stations has row {outside[0, 0]}, column {outside[0, 1]}, "
            f"outside the city of {shape[0]} x {shape[1]}",
            "stations",
        )


def bin_listed(tops: Sequence[int], lefts: Sequence[int], chunk: NDArray[Any]) -> Binned:
    """Sorts (row, column) pairs by window. `tops` and `lefts` end with the city's size."""
    positions = numeric.positions("stations", chunk)
    require_inside(positions, (tops[-1], lefts[-1]))
    rows, cols = positions.T
    stations = _one_per_cell(_stations(rows, cols, np.arange(len(rows))))
    band = np.searchsorted(tops, stations["row"], "right") - 1
    windows = band * (len(lefts) - 1) + np.searchsorted(lefts, stations["col"], "right") - 1
    order = np.argsort(windows)
    return Binned(stations[order], windows[order], len(rows))


def number_listed(shape: tuple[int, int], chunks: Sequence[NDArray[Any]]) -> Stations:
    """Joins a list's chunks, and keeps even the stations that share a cell."""
    positions = numeric.positions("stations", np.concatenate([np.empty((0, 2), int), *chunks]))
    require_inside(positions, shape)
    return _stations(positions[:, 0], positions[:, 1], np.arange(len(positions)))


def take(window: int, binned: Binned) -> Stations:
    """Copies out one window's stations, so that the chunk can be freed."""
    start, stop = np.searchsorted(binned.windows, [window, window + 1])
    return binned.stations[start:stop].copy()


def gather(pieces: Sequence[Stations], counts: Sequence[int]) -> Stations:
    """Joins one window's piece of each chunk, numbering on from the chunks before it."""
    stations = np.concatenate(pieces)
    stations["number"] += np.repeat(np.cumsum(counts) - counts, [len(piece) for piece in pieces])
    return _one_per_cell(stations)


def sparse_stations(city: gridlike.Sparse) -> NDArray[np.int32]:
    """Lists a sparse city's stations in the order of their numbers."""
    cells, values = gridlike.cells_inside("city", city)
    if city.fill not in (0, 2):
        raise InvalidArgumentError(
            f"city has fill {city.fill}, but an open one needs 0 or 2", "city"
        )
    _require_open(values)
    order = np.lexsort(cells.T[::-1])
    cells, values = cells[order], values[order]
    return cells.compress(values == 1, axis=0)


def mark(chunk: gridlike.GridLike) -> Marked:
    """Reduces a chunk of a city to what must be kept until every chunk has been read."""
    city = gridlike.with_cells("city", chunk)
    if isinstance(city, gridlike.Sparse):
        is_station = np.zeros(gridlike.known_shape("city", city), np.bool_)
        is_station[tuple(sparse_stations(city).T)] = True
    else:
        _require_open(city)
        is_station = city == 1
    bits = zlib.compress(np.packbits(is_station).data, 1)
    return Marked(bits, np.count_nonzero(is_station, axis=1), is_station.shape[1])


def number_band(per_row: Sequence[NDArray[np.int64]], start: int) -> Numbering:
    """Numbers a band's stations row by row, across all its windows."""
    counts = np.column_stack(per_row)
    first = start + np.cumsum(counts).reshape(counts.shape) - counts
    return Numbering(first, start + int(counts.sum()))


def unmark(top: int, left: int, place: int, marked: Marked, numbering: Numbering) -> Stations:
    """Lists the stations of the chunk that has this place in its band."""
    bits = np.unpackbits(np.frombuffer(zlib.decompress(marked.bits), np.uint8))
    rows, cols = np.divmod(np.flatnonzero(bits.view(np.bool_)), marked.width)
    in_rows_above = np.cumsum(marked.per_row) - marked.per_row
    numbers = (numbering.first[:, place] - in_rows_above)[rows] + np.arange(len(rows))
    return _stations(rows + top, cols + left, numbers)


def _require_open(cells: NDArray[Any]) -> None:
    wrong = (cells != 0) & (cells != 1) & (cells != 2)
    if wrong.any():
        raise InvalidArgumentError(
            f"city has {cells[wrong][0]}, but an open city holds only 0, 1 and 2; "
            "if it has obstacles, say so with obstacles=(city == 3)",
            "city",
        )


def _one_per_cell(stations: Stations) -> Stations:
    return first_of_each(stations, stations["row"].astype(np.int64) << 32 | stations["col"])


def _stations(rows: NDArray[Any], cols: NDArray[Any], numbers: NDArray[Any]) -> Stations:
    stations = np.empty(len(rows), _STATION)
    stations["row"], stations["col"], stations["number"] = rows, cols, numbers
    return stations
