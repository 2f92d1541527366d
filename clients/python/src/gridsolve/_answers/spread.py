"""The answer of stones, and its transfers."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from gridsolve._answers.tables import Table, flatten
from gridsolve._arguments import gridlike

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from scipy.sparse import coo_array

    from gridsolve._answers.plan import Plan
    from gridsolve.v1 import solver_pb2


@dataclass(frozen=True, eq=False)
class Spread:
    """The cheapest way to rearrange stones. What was not asked for is None.

    A request is plain if it has whole stones and Manhattan moves, and no `cell_size`,
    `placement`, `costs`, `land_cover`, prices or `Points`.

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
    potentials: NDArray[Any] | gridlike.Sparse | None
    total_cost: float | None = None
    error_bound: float = 0.0
    target_potentials: NDArray[Any] | gridlike.Sparse | None = None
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
    """Reads the transfers from their columns."""
    plain, sent = response.HasField("total_moves"), response.transfer_columns
    fields: list[Any] = [("source", "i4", 2), ("destination", "i4", 2)]
    fields += [("stones", "i8")] if whole else []
    priced = [("amount", "f8"), ("unit_cost", "f8"), ("added", "?"), ("removed", "?")]
    fields += [("steps", "i4")] if plain else priced
    transfers = np.zeros(len(sent.source_rows), fields)
    for name, column in flatten(transfers).items():
        if values := getattr(sent, name if hasattr(sent, name) else f"{name}s"):
            column[:] = np.array(values, column.dtype)
    return transfers
