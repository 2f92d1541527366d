"""What is asked of every chunk, and what each answers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from gridsolve._client import Client
    from gridsolve._options import CoverageOptions, Slope
    from gridsolve._results import Coverage, Demand

# Top row, left column, height and width.
Rectangle = tuple[int, int, int, int]


@dataclass(frozen=True)
class Question:
    """A request without its grids and stations.

    Attributes:
        client: Whom to ask.
        shape: The whole city's.
        options: Those that are the same for every chunk.
        dtype: The distances'.
        include_nearest: Whether labels are wanted.
        slope: With no grids in it.
        row_sizes: For the whole city.
    """

    client: Client
    shape: tuple[int, int]
    options: CoverageOptions
    dtype: np.dtype[Any]
    include_nearest: bool
    slope: Slope | None = None
    row_sizes: NDArray[np.float64] | None = None


class Answer(NamedTuple):
    """One chunk's part of the result, with labels as numbered over the whole city."""

    distances: NDArray[Any]
    nearest: NDArray[np.int64] | None
    demand: Demand | None
    zones: NDArray[np.void] | None


def renumbered(answer: Coverage, numbers: NDArray[np.int64]) -> Answer:
    """Gives each label the number of the station that it stands for."""
    # The label -1 picks the last entry.
    nearest = None if answer.nearest is None else np.append(numbers, -1)[answer.nearest]
    return Answer(answer.distances, nearest, answer.summary.demand, answer.zones)
