"""The answer of stones, and its plan in the forms that callers want."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from gridsolve import _grids
from gridsolve._numbers import flat
from gridsolve._tables import Table, flatten

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from scipy.sparse import coo_array

    from gridsolve._points import Ends
    from gridsolve.v1 import solver_pb2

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
    stones: _grids.Grid
    target: _grids.Grid | None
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
        self, name: str, grid: _grids.Grid
    ) -> tuple[tuple[int, int], NDArray[np.int64], NDArray[Any]]:
        """Returns a grid's shape, its cells that are not 0, rising, and what they hold."""
        if isinstance(grid, _grids.Named):
            raise ValueError(f"{name} is on the server, so the stones that stay are not known")
        if isinstance(grid, _grids.Sparse) and grid.fill == 0:
            listed, values = _grids.listed_cells(name, grid)
            cells, order = np.unique(flat(listed, grid.shape), return_index=True)
            values = values[order]
        else:
            array = _grids.dense(name, grid)
            cells = np.flatnonzero(array)
            values = array.ravel()[cells]
        whole = "stones" in (self.transfers.dtype.names or ())
        values = values.astype(np.int64 if whole else np.float64)
        if self.shares:
            # In two steps, since the total itself may overflow.
            values /= values.max()
            values /= values.sum()
        return (grid.shape[0], grid.shape[1]), cells, values


@dataclass(frozen=True, eq=False)
class Spread:
    """The cheapest way to rearrange stones. What was not asked for is None.

    A request is plain if it has whole stones and Manhattan moves, and no `cell_size`, `costs`,
    prices or `Points`.

    Attributes:
        total_moves: The fewest moves, for a plain request.
        transfers: A plan, as a structured array with the fields `source` and `destination`, each a
            (row, column) or the index of a point, and `stones` if they are whole. A plain request
            adds `steps`, and any other `amount`, `unit_cost`, `added` and `removed`.
        potentials: The proof that no plan is cheaper. It is in the form of `stones`, but always
            an array for a plain request.
        total_cost: The least cost of moves and prices together, for any request but a batch.
        error_bound: Each cost is within this of the true optimum.
        target_potentials: Unless the request is plain, the other half of the proof.
        total_costs: For a batch, a row for each of its stones and a column for each target.
    """

    total_moves: int | None
    transfers: NDArray[np.void] | None
    potentials: NDArray[Any] | _grids.Sparse | None
    total_cost: float | None = None
    error_bound: float = 0.0
    target_potentials: NDArray[Any] | _grids.Sparse | None = None
    total_costs: NDArray[np.float64] | None = None
    _plan: Plan | None = field(default=None, repr=False)

    def table(self) -> Table:
        """Returns the transfers as flat columns, such as `source_row`, for a `DataFrame`."""
        if self.transfers is None:
            raise ValueError("this answer has no transfers; ask with include_transfers=True")
        return flatten(self.transfers)

    def plan(self) -> coo_array[Any, tuple[int, int]]:
        """Returns how much goes from each cell to each, as `ot.emd` does, but as a sparse array.

        Rows and columns are cells, row by row, or points. Stones that stay are in it, and those
        that are added or removed are not. It needs SciPy.
        """
        if self._plan is None:
            raise ValueError("this answer has no plan; ask with include_transfers=True")
        return self._plan.matrix()


def read_transfers(response: solver_pb2.SpreadStonesResponse, whole: bool) -> NDArray[np.void]:
    """Reads the transfers, which release 0.1 sends one by one and not as columns."""
    plain, sent = response.HasField("total_moves"), response.transfer_columns
    fields: list[Any] = [("source", "i4", 2), ("destination", "i4", 2)]
    fields += [("stones", "i8")] if whole else []
    priced = [("amount", "f8"), ("unit_cost", "f8"), ("added", "?"), ("removed", "?")]
    fields += [("steps", "i4")] if plain else priced
    if response.transfers:
        records = [
            (
                (t.source.row, t.source.col),
                (t.destination.row, t.destination.col),
                t.stones,
                t.steps,
            )
            for t in response.transfers
        ]
        return np.array(records, fields)

    transfers = np.zeros(len(sent.source_rows), fields)
    for name, column in flatten(transfers).items():
        if values := getattr(sent, name if hasattr(sent, name) else f"{name}s"):
            column[:] = np.array(values, column.dtype)
    return transfers


def _less(
    cells: NDArray[np.int64], held: NDArray[Any], at: NDArray[np.int64], amounts: NDArray[Any]
) -> NDArray[Any]:
    """Takes amounts from what the cells hold."""
    left = held.copy()
    np.subtract.at(left, np.searchsorted(cells, at), amounts)
    return left if left.dtype.kind == "i" else np.where(left > _ROUNDING * held, left, 0)
