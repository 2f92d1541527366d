"""The distances between stations and destinations, gathered over any number of attempts."""

from __future__ import annotations

from itertools import chain
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from gridsolve._errors import GridsolveError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import NDArray
    from scipy.sparse import csr_array

    from gridsolve.v1 import solver_pb2

Distances: TypeAlias = "NDArray[np.float64] | csr_array[np.float64, tuple[int, int]]"

_PAIR = np.dtype([("destination", "i4"), ("station", "i4"), ("distance", "f8")])


class MatrixReader:
    """Keeps the destinations whose rows are whole.

    Attributes:
        done: How many those are.
    """

    def __init__(self) -> None:
        self.done = 0
        self._whole = [np.empty(0, _PAIR)]
        self.begin_attempt(0)

    def begin_attempt(self, first: int) -> None:
        """Notes that the next attempt's destination 0 is `first`, and drops an unfinished row."""
        self._first = first
        self._unfinished = np.empty(0, _PAIR)

    def read(self, sent: Sequence[solver_pb2.MatrixRow]) -> None:
        """Takes in a message's rows."""
        rows = [row for row in sent if row.destination + self._first >= self.done]
        for row in rows:
            if row.destination + self._first != self.done:
                raise GridsolveError(f"the server sent no matrix row for destination {self.done}")
            self.done += not row.continues
        counts = [len(row.stations) for row in rows]
        pairs = np.empty(sum(counts), _PAIR)
        pairs["destination"] = np.repeat([row.destination + self._first for row in rows], counts)
        pairs["station"] = np.fromiter(chain.from_iterable(r.stations for r in rows), np.int32)
        pairs["distance"] = np.fromiter(chain.from_iterable(r.distances for r in rows), np.float64)
        pairs = np.concatenate([self._unfinished, pairs])
        end = np.count_nonzero(pairs["destination"] < self.done)
        self._whole.append(pairs[:end])
        self._unfinished = pairs[end:]

    def pairs(self) -> NDArray[np.void]:
        """Returns all that was read."""
        return np.concatenate(self._whole)


def as_array(pairs: Any, shape: tuple[int, int]) -> NDArray[np.float64]:
    """Returns a row for each station, with infinity where a pair is not listed."""
    distances = np.full(shape, np.inf)
    distances[pairs["station"], pairs["destination"]] = pairs["distance"]
    return distances


def as_sparse(pairs: Any, shape: tuple[int, int]) -> csr_array[np.float64, tuple[int, int]]:
    """Returns a row for each station, in which a distance of 0 is stored too."""
    try:
        from scipy.sparse import csr_array
    except ImportError as missing:
        raise ImportError("a matrix with a limit is sparse, and needs SciPy") from missing
    at = (pairs["station"], pairs["destination"])
    return csr_array((np.ascontiguousarray(pairs["distance"]), at), shape=shape)
