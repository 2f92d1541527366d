"""Transfers as a sparse matrix."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gridsolve._answers.tables import flatten
from gridsolve._arguments import gridlike
from gridsolve._arguments.numeric import flat

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from scipy.sparse import coo_array

    from gridsolve._arguments.pointsets import Ends

# What is left of a cell's stones, as a share of them, is rounding if it is below this.
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Plan:
    """What it takes to give transfers as a matrix, in which the stones that stay appear too.

    Attributes:
        transfers: By cell, as the server sent them.
        stones: The request's.
        target: Likewise.
        shares: Whether each is to be divided by its total.
        points: What the rows and columns stand for, if not cells.
    """

    transfers: NDArray[np.void]
    stones: gridlike.Grid
    target: gridlike.Grid | None
    shares: bool
    points: Ends | None

    def matrix(self) -> coo_array[Any, tuple[int, int]]:
        """See `Spread.plan`."""
        try:
            from scipy.sparse import coo_array
        except ImportError as missing:
            raise ImportError("plan() needs SciPy; install it, or use transfers") from missing

        shape, cells, stones = self._listed("stones", self.stones)
        columns = flatten(self.transfers)
        sources = flat(self.transfers["source"], shape)
        destinations = flat(self.transfers["destination"], shape)
        amounts = columns["stones" if "stones" in columns else "amount"]
        own = ~columns.get("added", np.zeros(len(amounts), np.bool_))
        kept = ~columns.get("removed", np.zeros(len(amounts), np.bool_))

        # The server may scale the stones to mend rounding, but never the target.
        if self.target is None:
            staying = _less(cells, stones, sources[own], amounts[own])
        else:
            _, wanting, target = self._listed("target", self.target)
            cells, _, at = np.intersect1d(cells, wanting, return_indices=True)
            staying = _less(wanting, target, destinations[kept], amounts[kept])[at]
        cells, staying, moved = cells[staying > 0], staying[staying > 0], own & kept
        values = np.concatenate([amounts[moved], staying])
        ends = [np.concatenate([end[moved], cells]) for end in (sources, destinations)]
        if self.points is None:
            size = shape[0] * shape[1]
            return coo_array((values, (ends[0], ends[1])), shape=(size, size))

        rows, cols = self.points.sources, self.points.destinations
        at_ends = (rows.index(ends[0]), cols.index(ends[1]))
        by_cell = coo_array((values, at_ends), shape=(len(rows.cells), len(cols.cells)))
        left, right = (
            coo_array(rows.split(self.points.stones)),
            coo_array(cols.split(self.points.room)),
        )
        return coo_array(left @ by_cell @ right.T)

    def _listed(
        self, name: str, grid: gridlike.Grid
    ) -> tuple[tuple[int, int], NDArray[np.int64], NDArray[Any]]:
        """Returns a grid's shape, its cells that are not 0, rising, and what they hold."""
        if isinstance(grid, gridlike.Named) or gridlike.by_degrees(grid):
            raise ValueError(f"only the server knows the cells of {name}; use transfers")
        shape = gridlike.known_shape(name, grid)
        if isinstance(grid, gridlike.Sparse) and grid.fill == 0:
            listed, values = gridlike.listed_cells(name, grid)
            cells, order = np.unique(flat(listed, shape), return_index=True)
            values = values[order]
        else:
            array = gridlike.dense(name, grid)
            cells = np.flatnonzero(array)
            values = array.ravel()[cells]
        whole = "stones" in (self.transfers.dtype.names or ())
        values = values.astype(np.int64 if whole else np.float64)
        if self.shares:
            # In two steps, since the total itself may overflow.
            values /= values.max()
            values /= values.sum()
        return shape, cells, values


def _less(
    cells: NDArray[np.int64], held: NDArray[Any], at: NDArray[np.int64], amounts: NDArray[Any]
) -> NDArray[Any]:
    """Takes amounts from what the cells hold."""
    left = held.copy()
    np.subtract.at(left, np.searchsorted(cells, at), amounts)
    return left if left.dtype.kind == "i" else np.where(left > _ROUNDING * held, left, 0)
