"""The tasks that search one chunk, with a margin, as a city of its own."""

from __future__ import annotations

from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from gridsolve._arguments import gridlike
from gridsolve._errors import InvalidArgumentError, OutOfRangeError
from gridsolve._requests.ground import CLASSES
from gridsolve.dask import _maps
from gridsolve.dask._question import Answer, Question, Rectangle, in_whole_city, renumbered

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from numpy.typing import NDArray

    from gridsolve._arguments.coverage import CoverageOptions


@dataclass(frozen=True, eq=False)
class Search:
    """One call's part of the city.

    Attributes:
        region: The chunk and its margin.
        fields: The names of the grids, in the order in which their pieces come.
        seeds: By rising number, so that the server breaks ties as it would among them all.
    """

    region: Rectangle
    fields: Sequence[str]
    seeds: NDArray[np.void]

    def at_cells(
        self,
        cells: NDArray[np.int32],
        question: Question,
        pieces: Sequence[list[list[NDArray[Any]]]],
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """Returns the distances and labels of some cells."""
        city, options, corner = self._request(question, pieces)
        options.update(
            {"destinations": cells - corner, "destinations_only": True, "thresholds": None}
        )
        with _locating_refusals(corner):
            trips = np.asarray(question.client.coverage_totals(city, **options).trips)
        return trips["distance"].copy(), np.append(self.seeds["number"], -1)[trips["station"]]

    def in_window(
        self, window: Rectangle, question: Question, pieces: Sequence[list[list[NDArray[Any]]]]
    ) -> Answer:
        """Returns a chunk's answer."""
        city, options, corner = self._request(question, pieces)
        options["window"] = (window[0] - corner[0], window[1] - corner[1], *window[2:])
        # The server takes distances that start from delays to be fractions.
        whole = question.dtype.kind != "f"
        with _locating_refusals(corner):
            answer = question.client.coverage(
                city,
                dtype=np.float64 if whole or question.step else question.dtype,
                include_nearest=question.include_nearest,
                **options,
            )
        if whole:
            answer = replace(answer, distances=_as_integers(answer.distances, question.dtype))
        result = renumbered(answer, self.seeds["number"], corner)
        return _in_lengths(result, question.step, question.dtype) if question.step else result

    def _request(
        self, question: Question, pieces: Sequence[list[list[NDArray[Any]]]]
    ) -> tuple[gridlike.GridLike, CoverageOptions, tuple[int, int]]:
        """Returns a call's city and options, and where its first cell is in the whole city."""
        top, left, rows, cols = self.region
        grids: dict[str, Any] = {
            name: np.block(part) for name, part in zip(self.fields, pieces, strict=True)
        }
        city = grids.get("city", np.zeros((rows, cols), np.uint8))
        # Its stations are among the seeds.
        city = np.where(city == 1, np.uint8(0), city)
        grids["city"] = np.where(grids.pop("obstacles", False), np.uint8(3), city)

        options, shape = question.options.copy(), (rows, cols)
        if question.is_measured and not _maps.is_measured_alike(question, self.region):
            top, left, shape = 0, 0, question.shape
            grids = {name: in_whole_city(name, g, self.region, shape) for name, g in grids.items()}
        elif placement := options.get("placement"):
            options["placement"] = _maps.placement_of(placement, self.region)

        options["stations"] = self.seeds["position"] - (top, left)
        options["delays"] = self.seeds["delay"]
        options["weights"], options["zones"] = grids.get("weights"), grids.get("zones")
        if question.land_cover is not None:
            options["land_cover"] = replace(question.land_cover, classes=grids[CLASSES])
        else:
            # Without costs, a chunk that is open would take no search, and round otherwise.
            options["costs"] = grids.get("costs", gridlike.Sparse(shape, fill=1))
        if question.slope is not None:
            elevations, exempt = grids["slope.elevations"], grids.get("slope.exempt")
            options["slope"] = replace(question.slope, elevations=elevations, exempt=exempt)
        if question.row_sizes is not None:
            options["row_sizes"] = question.row_sizes[top : top + rows]
        return grids["city"], options, (top, left)


@contextmanager
def _locating_refusals(corner: tuple[int, int]) -> Iterator[None]:
    try:
        yield
    except InvalidArgumentError as refusal:
        top, left = corner
        refusal.args = (f"{refusal} (in the part of the city from row {top}, column {left})",)
        raise


def piece(field: str, part: tuple[slice, slice], chunk: gridlike.GridLike) -> NDArray[Any]:
    """Returns part of a chunk, as a copy unless it is all of it, so that the chunk can be freed."""
    cells = gridlike.as_array(field, chunk)
    return cells if cells[part].shape == cells.shape else cells[part].copy()


def stations_in(top: int, left: int, chunk: gridlike.GridLike) -> NDArray[np.intp]:
    """Lists the stations in a chunk of the city."""
    cells = gridlike.as_array("city", chunk)
    return np.argwhere(cells == 1) + np.array([top, left], np.intp)


def _in_lengths(steps: Answer, step: float, dtype: np.dtype[Any]) -> Answer:
    demand = steps.demand
    for name in ("mean_distance", "max_distance"):
        if demand is not None and getattr(demand, name) is not None:
            demand = replace(demand, **{name: getattr(demand, name) * step})
        if steps.zones is not None:
            steps.zones["demand"][name] *= step
    return steps._replace(distances=(steps.distances * step).astype(dtype), demand=demand)


def _as_integers(distances: NDArray[np.float64], dtype: np.dtype[Any]) -> NDArray[Any]:
    mark, reached = np.iinfo(dtype).max, np.isfinite(distances)
    if (farthest := distances.max(initial=0, where=reached)) >= mark:
        raise OutOfRangeError(f"a distance of {farthest:.0f} does not fit {dtype}", "distance_type")
    whole = np.full(distances.shape, mark, dtype)
    np.copyto(whole, distances, casting="unsafe", where=reached)
    return whole
