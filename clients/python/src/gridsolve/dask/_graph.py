"""A task graph over a city that is cut into chunks."""

from __future__ import annotations

import uuid
from functools import partial
from itertools import accumulate, product
from typing import TYPE_CHECKING, Any

import dask.array as da
import numpy as np
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph

from gridsolve._arguments import gridlike

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from numpy.typing import DTypeLike, NDArray

    from gridsolve.dask._question import Question, Rectangle

Key = tuple[str | int, ...]
# A chunk's band, and its place in the band.
Index = tuple[int, int]


class Graph:
    """Tasks in the making. Constants are bound with `partial`, where Dask takes none for a key.

    Attributes:
        question: The key of what is asked of every chunk.
        shape: The whole city's.
        chunks: The chunks' heights, and their widths.
        tops: Each band's first row, and then the city's height.
        lefts: Likewise for columns.
        windows: Each chunk's cells.
        inputs: The collections that the tasks read.
        tasks: By key.
    """

    def __init__(self, question: Question, chunks: object) -> None:
        self._token = uuid.uuid4().hex
        self.tasks: dict[Any, Any] = {}
        self.inputs: list[Any] = []
        # As a task's result, the client is unpickled once a worker and not once a window.
        self.question = self.add("question", (), partial(_constant, question))

        self.shape = question.shape
        sizes = da.core.normalize_chunks(chunks, question.shape, dtype=question.dtype)
        self.chunks = heights, widths = tuple(tuple(filter(None, side)) for side in sizes)
        self.tops, self.lefts = [0, *accumulate(heights)], [0, *accumulate(widths)]
        self.windows: dict[Index, Rectangle] = {
            (i, j): (self.tops[i], self.lefts[j], heights[i], widths[j])
            for i, j in product(range(len(heights)), range(len(widths)))
        }

    def add(self, name: str, index: tuple[int, ...], *task: object) -> Key:
        """Adds a task, and returns its key."""
        key: Key = (self._name(name), *(index or (0,)))
        self.tasks[key] = task
        return key

    def read(self, field: str, grid: NDArray[Any] | gridlike.Sparse | da.Array) -> da.Array:
        """Makes a grid an input, in this graph's chunks."""
        array: da.Array
        if isinstance(grid, da.Array):
            array = grid.rechunk(self.chunks)
        else:
            sliced = _Slices(field, grid) if isinstance(grid, gridlike.Sparse) else grid
            array = da.from_array(sliced, self.chunks, name=False, meta=np.empty((0, 0)))
        self.inputs.append(array)
        return array

    def array(
        self, name: str, answers: Mapping[Index, Key], pick: Callable[[Any], Any], dtype: DTypeLike
    ) -> da.Array:
        """Returns one part of every window's answer as an array."""
        name = self._name(name)
        graph = self._with_layer(name, {(name, *at): (pick, key) for at, key in answers.items()})
        return da.Array(graph, name, self.chunks, meta=np.empty((0, 0), dtype))

    def delayed(self, name: str, *task: object) -> Delayed:
        """Returns the result of one more task."""
        name = self._name(name)
        return Delayed(name, self._with_layer(name, {name: task}))

    def _with_layer(self, name: str, tasks: dict[Any, Any]) -> HighLevelGraph:
        shared = self._name("coverage")
        graph = HighLevelGraph.from_collections(shared, self.tasks, self.inputs)
        return HighLevelGraph({**graph.layers, name: tasks}, {**graph.dependencies, name: {shared}})

    def _name(self, name: str) -> str:
        return f"gridsolve-{name}-{self._token}"


class _Slices:
    """A sparse grid, which Dask can read a chunk at a time."""

    ndim, dtype = 2, np.dtype(np.float64)

    def __init__(self, field: str, grid: gridlike.Sparse) -> None:
        self.shape, self._fill = gridlike.known_shape(field, grid), grid.fill
        self._cells, self._values = gridlike.cells_inside(field, grid)

    def __getitem__(self, part: tuple[slice, slice]) -> NDArray[np.float64]:
        start, stop, _ = np.array([*map(slice.indices, part, self.shape)]).T
        inside = ((start <= self._cells) & (self._cells < stop)).all(axis=1)
        array = np.full(stop - start, self._fill, np.float64)
        array[tuple((self._cells[inside] - start).T)] = self._values[inside]
        return array


def _constant(value: object) -> object:
    return value
