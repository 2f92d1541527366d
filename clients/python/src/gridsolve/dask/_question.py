"""What is asked of every chunk, and what each answers."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gridsolve._arguments import keywords
from gridsolve._arguments.gridlike import Sparse
from gridsolve._requests.ground import CLASSES

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from gridsolve._answers.coverage import Coverage, Demand
    from gridsolve._arguments.coverage import CoverageOptions, Slope
    from gridsolve._arguments.maps import LandCover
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
        land_cover: Likewise.
        delays: Those of the listed stations, on open ground.
        row_sizes: For the whole city.
        step: The length of a step, if `options` count steps in place of lengths.
    """

    client: Client
    shape: tuple[int, int]
    options: CoverageOptions
    dtype: np.dtype[Any]
    include_nearest: bool
    slope: Slope | None = None
    land_cover: LandCover | None = None
    delays: NDArray[np.float64] | None = None
    row_sizes: NDArray[np.float64] | None = None
    step: float | None = None

    @property
    def is_measured(self) -> bool:
        """Whether its lengths are those that the service measures on the Earth."""
        has_sizes = "cell_size" in self.options or self.row_sizes is not None
        return "placement" in self.options and not has_sizes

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
        # A placement would give the lengths if nothing else did.
        options["cell_size"] = 1 if "placement" in options else None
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


def in_whole_city(
    field: str, cells: NDArray[Any], part: Rectangle, shape: tuple[int, int]
) -> Sparse:
    """Lists a part of a grid as the whole of it, whose other cells are closed and count nobody."""
    fill = {"city": 3, "costs": np.inf, "zones": -1, CLASSES: cells.flat[0]}.get(field, 0)
    listed = cells != fill
    return Sparse(shape, np.argwhere(listed) + part[:2], cells[listed], fill)


def renumbered(answer: Coverage, numbers: NDArray[np.int64], corner: tuple[int, int]) -> Answer:
    """Gives labels and cells their numbers in the whole city. The call's own began at `corner`."""
    # The label -1 picks the last entry.
    nearest = None if answer.nearest is None else np.append(numbers, -1)[answer.nearest]
    demand = answer.summary.demand
    if demand and demand.farthest:
        row, col = demand.farthest
        demand = replace(demand, farthest=(row + corner[0], col + corner[1]))
    if answer.zones is not None:
        cells = answer.zones["demand"]["farthest"]
        cells[cells[:, 0] >= 0] += corner
    return Answer(answer.distances, nearest, demand, answer.zones)
