"""A search over chunks: rounds that settle their rims, and then a task for each chunk's cells.

A chunk's call has its rim's distances as stations with delays. In the rounds it also takes in a
margin of its neighbours' cells. Paths that weave along a border are then found at once, and not
one crossing a round.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.optimization import cull

from gridsolve.dask import _chunks
from gridsolve.dask._rims import SEED, Rims, grown
from gridsolve.dask._stations import require_inside

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    import dask.array as da
    from numpy.typing import NDArray

    from gridsolve.dask._graph import Graph, Index, Key
    from gridsolve.dask._question import Rectangle

# The margin is a chunk's side over this. A wider one spares searches, but makes each larger.
_MARGIN_RATIO = 6
# The grids that only divide the report, which the rounds need not read.
_FOR_DEMAND = ("weights", "zones")


class Travel:
    """The rounds of one search, which run on Dask's current scheduler."""

    def __init__(self, graph: Graph, grids: Mapping[str, da.Array]) -> None:
        self._graph, self._grids = graph, grids
        self._shape = graph.shape
        self._margin = max(1, min(map(max, graph.chunks)) // _MARGIN_RATIO)
        inputs = HighLevelGraph.merge(*(grid.__dask_graph__() for grid in grids.values()))
        self._sources = {**inputs, **graph.tasks}

    def solve(
        self, stations: NDArray[np.int32], delays: NDArray[np.float64] | None
    ) -> dict[Index, Key]:
        """Settles the rims, and returns the key of each chunk's answer."""
        graph = self._graph
        self._set_stations(stations, delays)
        starts = [at for at, window in graph.windows.items() if len(self._stations_in(window))]
        rims = Rims(graph.windows, self._shape, starts)
        searched = [field for field in self._grids if field not in _FOR_DEMAND]
        for number in count():
            if not (due := rims.next_round()):
                break
            keys = []
            for at in due:
                search, pieces = self._search(f"round-{number}", at, self._margin, searched, rims)
                task = partial(search.at_cells, rims.to_report(at))
                keys.append(graph.add("search", (number, *at), task, graph.question, pieces))
            rims.update(dict(zip(due, self._run(f"reports-{number}", keys), strict=True)))

        answers = {}
        for at, window in graph.windows.items():
            search, pieces = self._search("last", at, 1, [*self._grids], rims)
            solve = partial(search.in_window, window)
            answers[at] = graph.add("window", at, solve, graph.question, pieces)
        return answers

    def _set_stations(self, listed: NDArray[np.int32], delays: NDArray[np.float64] | None) -> None:
        """Numbers the stations as one call would, and keeps them sorted by row."""
        require_inside(listed, self._shape)
        positions: NDArray[Any] = listed
        if (city := self._grids.get("city")) is not None:
            keys = [
                self._graph.add("find", at, partial(_chunks.stations_in, *w[:2]), (city.name, *at))
                for at, w in self._graph.windows.items()
            ]
            marked = np.concatenate(self._run("found", keys))
            positions = np.concatenate([listed, marked[np.lexsort(marked.T[::-1])]])
        stations = np.zeros(len(positions), SEED)
        stations["position"], stations["number"] = positions, np.arange(len(positions))
        stations["delay"][: len(listed)] = 0 if delays is None else delays
        self._stations = stations[np.argsort(positions[:, 0], kind="stable")]
        self._rows = np.ascontiguousarray(self._stations["position"][:, 0])

    def _stations_in(self, region: Rectangle) -> NDArray[np.void]:
        top, left, rows, cols = region
        start, stop = np.searchsorted(self._rows, np.array([top, top + rows], self._rows.dtype))
        band = self._stations[start:stop]
        col = band["position"][:, 1]
        return band[(left <= col) & (col < left + cols)]

    def _search(
        self, name: str, at: Index, margin: int, fields: list[str], rims: Rims
    ) -> tuple[_chunks.Search, list[list[list[Key]]]]:
        """Describes a chunk's call, and adds the tasks that cut out its grids' pieces."""
        graph = self._graph
        top, left, rows, cols = region = grown(graph.windows[at], margin, self._shape)
        seeds = np.concatenate([self._stations_in(region), rims.seeds(at)])
        seeds = seeds[np.argsort(seeds["number"], kind="stable")]

        def piece(field: str, row: tuple[int, slice], col: tuple[int, slice]) -> Key:
            cut, source = partial(_chunks.piece, field, (row[1], col[1])), (row[0], col[0])
            chunk = (self._grids[field].name, *source)
            return graph.add(f"{name}-{field}", (*at, *source), cut, chunk)

        down, across = [*_spans(graph.tops, top, rows)], [*_spans(graph.lefts, left, cols)]
        pieces = [[[piece(field, row, col) for col in across] for row in down] for field in fields]
        return _chunks.Search(region, fields, seeds), pieces

    def _run(self, name: str, keys: list[Key]) -> list[Any]:
        """Computes the tasks that were added last, and takes them out of the graph."""
        graph = self._graph
        gathered = graph.add(name, (), list, keys)
        added = {key: graph.tasks.pop(key) for key in [*graph.tasks] if key != graph.question}
        # Culled here, so that a round costs what it reads, and not what the city holds.
        self._sources.update(added)
        tasks, _ = cull(self._sources, [gathered])
        for key in added:
            del self._sources[key]
        return list(Delayed(gathered, tasks).compute(optimize_graph=False))


def _spans(edges: list[int], start: int, length: int) -> Iterator[tuple[int, slice]]:
    """Yields each chunk that a run of rows or columns meets, with its part of the run."""
    for chunk in range(bisect_right(edges, start) - 1, bisect_left(edges, start + length)):
        yield chunk, slice(max(start - edges[chunk], 0), start + length - edges[chunk])
