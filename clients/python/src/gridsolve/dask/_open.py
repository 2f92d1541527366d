"""Open ground: sort stations into windows, sweep them across the city, solve each window."""

from __future__ import annotations

from functools import partial
from itertools import pairwise
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING, Any

import dask.array as da
import numpy as np

from gridsolve._arguments import gridlike, numeric
from gridsolve._errors import InvalidArgumentError
from gridsolve.dask import _stations, _windows
from gridsolve.dask._windows import Toward

if TYPE_CHECKING:
    from collections.abc import Mapping

    from numpy.typing import ArrayLike, NDArray

    from gridsolve.dask._graph import Graph, Index, Key


class OpenGround:
    """Adds the tasks for a city that takes no search."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        # For each window, the keys or nested tasks that give the stations inside it.
        self._own: dict[Index, list[object]] = {index: [] for index in graph.windows}

    def solve(
        self,
        grids: Mapping[str, NDArray[Any] | gridlike.Sparse | da.Array],
        stations: ArrayLike | da.Array | None,
        can_thin: bool,
    ) -> dict[Index, Key]:
        """Returns the key of each window's answer.

        With delays, or along geodesics, a station may win although another in its column is
        nearer. They cannot be thinned then, and every window takes them all.
        """
        graph = self._graph
        city = grids.get("city", gridlike.Sparse(graph.shape))
        lists = [] if stations is None else [self._read_list(stations)]
        if isinstance(city, gridlike.Sparse):
            lists.append(self._read_list(_stations.sparse_stations(city)))
        chunks = [chunk for chunks in lists for chunk in chunks]
        if can_thin:
            first_number = self._add_listed(chunks) if chunks else 0
        else:
            listed = graph.add(
                "numbered", (), partial(_stations.number_listed, graph.shape), chunks
            )
            first_number = graph.add("listed", (), len, listed)
        if not isinstance(city, gridlike.Sparse):
            self._add_marked(graph.read("city", city), first_number)

        if can_thin:
            needed = self._needed()
        else:
            marked = [task for own in self._own.values() for task in own]
            every = graph.add("every", (), np.concatenate, [listed, *marked])
            needed = {index: [every] for index in graph.windows}
        demand = {name: graph.read(name, grids[name]) for name in grids if name != "city"}
        return {
            index: graph.add(
                "window",
                index,
                partial(_windows.solve, window, [*demand]),
                graph.question,
                needed[index],
                [(grid.name, *index) for grid in demand.values()],
            )
            for index, window in graph.windows.items()
        }

    def _read_list(self, stations: ArrayLike | da.Array) -> list[Key]:
        """Returns the keys of a list's chunks."""
        if not isinstance(stations, da.Array):
            listed = da.from_array(numeric.positions("stations", stations), -1, name=False)
        elif stations.shape[1:] == (2,):
            listed = stations.rechunk({1: 2})
        else:
            raise InvalidArgumentError(
                f"stations has shape {stations.shape}, but (row, column) pairs need (n, 2); "
                "pass a raster of stations as the city",
                "stations",
            )
        self._graph.inputs.append(listed)
        return [(listed.name, k, 0) for k in range(listed.numblocks[0])]

    def _add_listed(self, chunks: list[Key]) -> Key:
        """Deals listed stations out to their windows, and returns the key of their count."""
        sort = partial(_stations.bin_listed, self._graph.tops, self._graph.lefts)
        binned = [self._graph.add("bin", (k,), sort, chunk) for k, chunk in enumerate(chunks)]
        each = [
            self._graph.add("count", (k,), attrgetter("listed"), b) for k, b in enumerate(binned)
        ]
        counts = self._graph.add("counts", (), list, each)
        for window, (index, own) in enumerate(self._own.items()):
            take = partial(_stations.take, window)
            pieces = [self._graph.add("take", (*index, k), take, b) for k, b in enumerate(binned)]
            own.append(self._graph.add("gather", index, _stations.gather, pieces, counts))
        return self._graph.add("listed", (), sum, counts)

    def _add_marked(self, raster: da.Array, first_number: object) -> None:
        """Finds the stations in a city's cells, and numbers them row by row."""
        for i, top in enumerate(self._graph.tops[:-1]):
            band = [(i, j) for j in range(len(self._graph.chunks[1]))]
            marked = [
                self._graph.add("mark", at, _stations.mark, (raster.name, *at)) for at in band
            ]
            per_row = [
                self._graph.add("rows", at, attrgetter("per_row"), key)
                for at, key in zip(band, marked, strict=True)
            ]
            numbering = self._graph.add(
                "number", (i,), _stations.number_band, per_row, first_number
            )
            first_number = (attrgetter("end"), numbering)
            for j, key in enumerate(marked):
                # Nested, so that only the compressed form stays in memory between its two uses.
                unmark = partial(_stations.unmark, top, self._graph.lefts[j], j)
                self._own[i, j].append((unmark, key, numbering))

    def _needed(self) -> dict[Index, list[object]]:
        """Returns the tasks that give the stations that may serve each window."""
        rims = {
            index: self._graph.add(
                "rims",
                index,
                partial(_windows.rims, window),
                self._graph.question,
                self._own[index],
            )
            for index, window in self._graph.windows.items()
        }
        needed = {index: list(own) for index, own in self._own.items()}
        rows, cols = (range(len(side)) for side in self._graph.chunks)
        bands = [[(i, j) for j in cols] for i in rows]
        self._sweep(Toward.DOWN, bands, rims, needed)
        self._sweep(Toward.UP, bands[::-1], rims, needed)
        for band in bands:
            self._sweep(Toward.RIGHT, [[index] for index in band], rims, needed)
            self._sweep(Toward.LEFT, [[index] for index in band[::-1]], rims, needed)
        return needed

    def _sweep(
        self,
        toward: Toward,
        steps: list[list[Index]],
        rims: dict[Index, Key],
        needed: dict[Index, list[object]],
    ) -> None:
        """Carries the stations behind each step of windows on to the next step."""
        behind: list[object] = []
        for step, following in pairwise(steps):
            thin = partial(_windows.thin, toward, self._graph.windows[step[0]])
            sets = [*behind, *((itemgetter(toward), rims[index]) for index in step)]
            behind = [
                self._graph.add(
                    f"sweep-{toward.name.lower()}", step[0], thin, self._graph.question, sets
                )
            ]
            for index in following:
                needed[index] += behind
