"""The best distances so far on the chunks' rims, and which chunks to solve next.

A chunk's rim is the ring of cells just outside it. A chunk is due if some cell of its rim is known
to be nearer than its own last search found. Once none is due, every rim is final: follow a shortest
path, and each chunk that it enters from a final cell has passed on a final cell where it leaves.
Rounded addition is monotone, so the order changes no bit.
"""

from __future__ import annotations

from itertools import product
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from numpy.typing import NDArray

    from gridsolve.dask._graph import Index
    from gridsolve.dask._question import Rectangle

# A station, or a cell of a rim as a station with a delay, under the number of the one behind it.
SEED = np.dtype([("position", "i4", 2), ("delay", "f8"), ("number", "i8")])


def grown(window: Rectangle, margin: int, shape: tuple[int, int]) -> Rectangle:
    """Returns a rectangle with a margin on each side, as far as the city reaches."""
    top, left, rows, cols = window
    bottom, right = min(top + rows + margin, shape[0]), min(left + cols + margin, shape[1])
    top, left = max(top - margin, 0), max(left - margin, 0)
    return top, left, bottom - top, right - left


class Rims:
    """All that passes between rounds."""

    def __init__(
        self, windows: Mapping[Index, Rectangle], shape: tuple[int, int], starts: Iterable[Index]
    ) -> None:
        rims = {at: _outline(window, 1, shape) for at, window in windows.items()}
        cells = np.unique(np.concatenate([*rims.values()]))
        self._best = np.zeros(len(cells), SEED)
        self._best["position"] = np.column_stack(np.divmod(cells, shape[1]))
        self._best["delay"] = np.inf

        # As indices into `_best`: each chunk's rim, and then its own cells in others' rims.
        self._rim: dict[Index, NDArray[np.intp]] = {}
        self._reported: dict[Index, NDArray[np.intp]] = {}
        for at, window in windows.items() if len(cells) else ():
            edge = _outline(window, 0, shape)
            found = np.searchsorted(cells, edge).clip(max=len(cells) - 1)
            self._rim[at] = np.searchsorted(cells, rims[at])
            self._reported[at] = np.concatenate([self._rim[at], found[cells[found] == edge]])
        self._found = {at: np.full(len(rim), np.inf) for at, rim in self._rim.items()}
        # The least distance that each chunk has yet to take in.
        self._due = {at: 0.0 for at in starts if at in self._rim}

    def next_round(self) -> list[Index]:
        """Takes chunks that are due, nearest first, but no two side by side.

        The second of two neighbours waits for the first's rim, which spares it a search.
        """
        chosen: dict[Index, None] = {}
        for i, j in sorted(self._due, key=lambda at: (self._due[at], sum(at) % 2, at)):
            if not chosen.keys() & {(i - 1, j), (i + 1, j), (i, j - 1), (i, j + 1)}:
                chosen[i, j] = None
                del self._due[i, j]
        return [*chosen]

    def seeds(self, at: Index) -> NDArray[np.void]:
        """Returns the cells of a chunk's rim that have been reached."""
        rim = self._best[self._rim.get(at, slice(0))]
        return np.compress(np.isfinite(rim["delay"]), rim)

    def to_report(self, at: Index) -> NDArray[np.int32]:
        """Returns the cells whose distances `update` wants from a chunk."""
        return self._best["position"][self._reported[at]]

    def update(
        self, reports: Mapping[Index, tuple[NDArray[np.float64], NDArray[np.int64]]]
    ) -> None:
        """Takes in the distances and labels of a round."""
        for at, (distances, numbers) in reports.items():
            cells = self._reported[at]
            better = distances < self._best["delay"][cells]
            self._best["delay"][cells[better]] = distances[better]
            self._best["number"][cells[better]] = numbers[better]
            self._found[at] = distances[: len(self._rim[at])]

        steps = [*product((-1, 0, 1), repeat=2)]
        for at in self._rim.keys() & {(i + di, j + dj) for i, j in reports for di, dj in steps}:
            best = self._best["delay"][self._rim[at]]
            if len(improved := best[best < self._found[at]]):
                self._due[at] = min(self._due.get(at, np.inf), improved.min())


def _outline(window: Rectangle, margin: int, shape: tuple[int, int]) -> NDArray[np.int64]:
    """Numbers, row by row, the city's cells on the edge of a rectangle with a margin."""
    top, left, height, width = window
    rows = np.arange(top - margin, top + height + margin, dtype=np.int64)
    cols = np.arange(left - margin, left + width + margin, dtype=np.int64)
    row = np.concatenate([np.repeat(rows[[0, -1]], len(cols)), rows, rows])
    col = np.concatenate([cols, cols, np.repeat(cols[[0, -1]], len(rows))])
    inside = (row >= 0) & (row < shape[0]) & (col >= 0) & (col < shape[1])
    return np.unique(row[inside] * shape[1] + col[inside])
