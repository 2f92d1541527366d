"""Tiles, joined into whole arrays."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from gridsolve._answers.coverage import Coverage
from gridsolve._answers.tiles import Tile, layers

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

    from gridsolve._streams.resume import Resumption


class Mosaic:
    """Joins tiles into arrays.

    It takes no memory until a tile has come, so that the server can refuse a window first.
    """

    def __init__(self, resumption: Resumption, dtype: DTypeLike) -> None:
        self._resumption, self._dtype = resumption, dtype
        self._waiting: list[Tile] = []
        self._arrays: dict[str, NDArray[Any]] = {}

    def add(self, tile: Tile) -> None:
        """Copies a tile into place, or keeps it until the window's shape is known."""
        self._waiting.append(tile)
        if self._resumption.knows_shape:
            self._place_waiting()

    def coverage(self) -> Coverage:
        """Returns the whole answer, once the stream has ended."""
        self._place_waiting()
        fields: dict[str, Any] = {"nearest": None, **vars(self._resumption.totals), **self._arrays}
        return Coverage(**fields)

    def _place_waiting(self) -> None:
        origin, shape = self._resumption.origin, self._resumption.shape
        while self._waiting:
            tile = self._waiting.pop()
            top, left = tile.row - origin[0], tile.col - origin[1]
            for name, cells in layers(tile).items():
                if name not in self._arrays:
                    dtype = self._dtype if name.endswith("distances") else cells.dtype
                    self._arrays[name] = np.empty(shape, dtype)
                # A narrow tile is widened as it is copied.
                self._arrays[name][top : top + len(cells), left : left + cells.shape[1]] = cells
