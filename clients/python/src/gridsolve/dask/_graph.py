"""The task graph: sort stations into windows, sweep them across the city, solve each window."""

from __future__ import annotations

import uuid
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise, product
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING, Any

import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph

from gridsolve import _grids, _numbers
from gridsolve._coverage import CoverageOptions, Metric, distance_dtype, metric_fields
from gridsolve._errors import InvalidArgumentError
from gridsolve.dask import _stations, _windows
from gridsolve.dask._windows import Toward

if TYPE_CHECKING:
    from collections.abc import Callable

    from numpy.typing import ArrayLike, DTypeLike

    from gridsolve._client import Client

_DEFAULT_CHUNKS = 2048

_Key = tuple[str | int, ...]
# A window's band, and its place in the band.
_Index = tuple[int, int]


@dataclass(frozen=True, eq=False)
class LazyCoverage:
    """Arrays in the city's shape. Compute or store them together, or each makes its own calls.

    Attributes:
        distances: As in `gridsolve.Coverage`.
        nearest: Likewise, but as int64: there may be more stations than one call can number.
    """

    distances: da.Array
    nearest: da.Array | None


def coverage(
    client: Client,
    city: _grids.GridLike | da.Array,
    *,
    stations: ArrayLike | da.Array | None = None,
    chunks: int | tuple[int, int] | tuple[tuple[int, ...], tuple[int, ...]] | None = None,
    metric: Metric = "manhattan",
    cell_size: float | tuple[float, float] | None = None,
    distance_limit: float | None = None,
    dtype: DTypeLike = np.float64,
    include_nearest: bool = False,
) -> LazyCoverage:
    """Describes the coverage of a city with no obstacles, as one call for each chunk.

    Nothing is read or sent until the result is computed.

    Args:
        client: Each worker opens its own connection with these settings, token included. Give it
            all the replicas' addresses, or a balancer's.
        city: As for a single call, or a Dask array of any size.
        stations: As for a single call, or a Dask array of shape (n, 2) of any length.
        chunks: The windows' size, as for any Dask array. The default is the city's own chunks,
            or 2048 x 2048.
        metric: As for a single call.
        cell_size: Likewise.
        distance_limit: Likewise.
        dtype: Likewise.
        include_nearest: Likewise.
    """
    options: CoverageOptions = {
        "metric": metric,
        "cell_size": cell_size,
        "distance_limit": distance_limit,
    }
    metric_fields(options)  # Refuses a bad option now, and not in a worker.
    if not isinstance(city, da.Array):
        city = _grids.normalize("city", city)
    shape = _numbers.grid_shape("city", city.shape)
    question = _windows.Question(client, shape, options, distance_dtype(dtype), include_nearest)
    default = city.chunks if isinstance(city, da.Array) else _DEFAULT_CHUNKS
    graph = _Graph(question, default if chunks is None else chunks)

    lists = [] if stations is None else [graph.read_list(stations)]
    if isinstance(city, _grids.Sparse):
        graph.add_listed([*lists, graph.read_list(_stations.sparse_stations(city))])
    else:
        graph.add_marked(city, first_number=graph.add_listed(lists) if lists else 0)
    answers = graph.solve()

    distances = graph.array("distances", answers, itemgetter(0), question.dtype)
    if not include_nearest:
        return LazyCoverage(distances, None)
    return LazyCoverage(distances, graph.array("nearest", answers, itemgetter(1), np.int64))


class _Graph:
    """Tasks in the making. Constants are bound with `partial`, where Dask takes none for a key."""

    def __init__(self, question: _windows.Question, chunks: object) -> None:
        self._token = uuid.uuid4().hex
        self._tasks: dict[Any, Any] = {}
        self._inputs: list[Any] = []
        # As a task's result, the client is unpickled once a worker and not once a window.
        self._question = self._add("question", (), partial(_constant, question))

        sizes = da.core.normalize_chunks(chunks, question.shape, dtype=question.dtype)
        self._chunks = heights, widths = [tuple(filter(None, side)) for side in sizes]
        self._tops, self._lefts = [0, *accumulate(heights)], [0, *accumulate(widths)]
        self._windows = {
            (i, j): (self._tops[i], self._lefts[j], heights[i], widths[j])
            for i, j in product(range(len(heights)), range(len(widths)))
        }
        # For each window, the keys or nested tasks that give the stations inside it.
        self._own: dict[_Index, list[object]] = {index: [] for index in self._windows}

    def read_list(self, stations: ArrayLike | da.Array) -> list[_Key]:
        """Returns the keys of a list's chunks."""
        if not isinstance(stations, da.Array):
            listed = da.from_array(_numbers.positions("stations", stations), -1, name=False)
        elif stations.shape[1:] == (2,):
            listed = stations.rechunk({1: 2})
        else:
            raise InvalidArgumentError(
                f"stations has shape {stations.shape}, but (row, column) pairs need (n, 2); "
                "pass a raster of stations as the city",
                "stations",
            )
        self._inputs.append(listed)
        return [(listed.name, k, 0) for k in range(listed.numblocks[0])]

    def add_listed(self, lists: list[list[_Key]]) -> _Key:
        """Deals listed stations out to their windows, and returns the key of their count."""
        sort = partial(_stations.bin_listed, self._tops, self._lefts)
        chunks = [chunk for chunks in lists for chunk in chunks]
        binned = [self._add("bin", (k,), sort, chunk) for k, chunk in enumerate(chunks)]
        each = [self._add("count", (k,), attrgetter("listed"), b) for k, b in enumerate(binned)]
        counts = self._add("counts", (), list, each)
        for window, (index, own) in enumerate(self._own.items()):
            take = partial(_stations.take, window)
            pieces = [self._add("take", (*index, k), take, b) for k, b in enumerate(binned)]
            own.append(self._add("gather", index, _stations.gather, pieces, counts))
        return self._add("listed", (), sum, counts)

    def add_marked(self, city: ArrayLike | da.Array, first_number: object) -> None:
        """Finds the stations in a city's cells, and numbers them row by row."""
        chunks = tuple(self._chunks)
        if isinstance(city, da.Array):
            raster = city.rechunk(chunks)
        else:
            raster = da.from_array(city, chunks, name=False)
        self._inputs.append(raster)

        for i, top in enumerate(self._tops[:-1]):
            band = [(i, j) for j in range(len(chunks[1]))]
            marked = [self._add("mark", at, _stations.mark, (raster.name, *at)) for at in band]
            per_row = [
                self._add("rows", at, attrgetter("per_row"), key)
                for at, key in zip(band, marked, strict=True)
            ]
            numbering = self._add("number", (i,), _stations.number_band, per_row, first_number)
            first_number = (attrgetter("end"), numbering)
            for j, key in enumerate(marked):
                # Nested, so that only the compressed form stays in memory between its two uses.
                unmark = partial(_stations.unmark, top, self._lefts[j], j)
                self._own[i, j].append((unmark, key, numbering))

    def solve(self) -> dict[_Index, _Key]:
        """Returns the key of each window's answer."""
        rims = {
            index: self._add(
                "rims", index, partial(_windows.rims, window), self._question, self._own[index]
            )
            for index, window in self._windows.items()
        }
        needed = {index: list(own) for index, own in self._own.items()}
        rows, cols = (range(len(side)) for side in self._chunks)
        bands = [[(i, j) for j in cols] for i in rows]
        self._sweep(Toward.DOWN, bands, rims, needed)
        self._sweep(Toward.UP, bands[::-1], rims, needed)
        for band in bands:
            self._sweep(Toward.RIGHT, [[index] for index in band], rims, needed)
            self._sweep(Toward.LEFT, [[index] for index in band[::-1]], rims, needed)
        return {
            index: self._add(
                "window", index, partial(_windows.solve, window), self._question, needed[index]
            )
            for index, window in self._windows.items()
        }

    def array(
        self, name: str, answers: dict[_Index, _Key], pick: Callable[[Any], Any], dtype: DTypeLike
    ) -> da.Array:
        """Returns one part of every window's answer as an array."""
        shared, name = self._name("coverage"), self._name(name)
        graph = HighLevelGraph.from_collections(shared, self._tasks, self._inputs)
        chunks: dict[Any, Any] = {(name, *index): (pick, key) for index, key in answers.items()}
        graph = HighLevelGraph(
            {**graph.layers, name: chunks}, {**graph.dependencies, name: {shared}}
        )
        return da.Array(graph, name, tuple(self._chunks), meta=np.empty((0, 0), dtype))

    def _sweep(
        self,
        toward: Toward,
        steps: list[list[_Index]],
        rims: dict[_Index, _Key],
        needed: dict[_Index, list[object]],
    ) -> None:
        """Carries the stations behind each step of windows on to the next step."""
        behind: list[object] = []
        for step, following in pairwise(steps):
            thin = partial(_windows.thin, toward, self._windows[step[0]])
            sets = [*behind, *((itemgetter(toward), rims[index]) for index in step)]
            behind = [
                self._add(f"sweep-{toward.name.lower()}", step[0], thin, self._question, sets)
            ]
            for index in following:
                needed[index] += behind

    def _add(self, name: str, index: tuple[int, ...], *task: object) -> _Key:
        key: _Key = (self._name(name), *(index or (0,)))
        self._tasks[key] = task
        return key

    def _name(self, name: str) -> str:
        return f"gridsolve-{name}-{self._token}"


def _constant(value: object) -> object:
    return value
