"""What is asked of every chunk, and what each answers."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gridsolve._arguments import keywords

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from gridsolve._answers.coverage import Coverage, Demand
    from gridsolve._arguments.coverage import CoverageOptions, Slope
    from gridsolve._clients.blocking import Client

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
        step: The length of a step, if `options` count steps in place of lengths.
    """

    client: Client
    shape: tuple[int, int]
    options: CoverageOptions
    dtype: np.dtype[Any]
    include_nearest: bool
    slope: Slope | None = None
    row_sizes: NDArray[np.float64] | None = None
    step: float | None = None

    def in_steps(self) -> Question:
        """Returns the question for a search with nothing but obstacles.

        Where its steps are all alike, one call counts them and multiplies once. Delays in lengths
        would add them up instead, and round differently.
        """
        size = keywords.cell_size(self.options.get("cell_size"))
        alike = size and 0 < size.width == size.height < np.inf
        if not (size and alike) or self.options.get("metric") == "octile":
            return self
        step, options = size.width, self.options.copy()
        options["cell_size"] = None
        if (thresholds := options.get("thresholds")) is not None:
            options["thresholds"] = np.divide(thresholds, step, dtype=np.float64)
        if (limit := options.get("distance_limit")) is not None:
            steps = np.rint(limit / step)
            options["distance_limit"] = steps - (steps * step > limit)
        return replace(self, options=options, step=step)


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
