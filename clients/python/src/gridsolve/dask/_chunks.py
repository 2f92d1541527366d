"""The tasks that search one chunk, with a margin, as a city of its own."""

from __future__ import annotations

from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from gridsolve._arguments import gridlike
from gridsolve._errors import InvalidArgumentError, OutOfRangeError
from gridsolve.dask._question import Answer, Question, Rectangle, renumbered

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
        city, options = self._request(question, pieces)
        options.update(
            {"destinations": cells - self.region[:2], "window": (0, 0, 1, 1), "thresholds": None}
        )
        with self._locating_refusals():
            trips = np.asarray(question.client.coverage_totals(city, **options).trips)
        return trips["distance"].copy(), np.append(self.seeds["number"], -1)[trips["station"]]

    def in_window(
        self, window: Rectangle, question: Question, pieces: Sequence[list[list[NDArray[Any]]]]
    ) -> Answer:
        """Returns a chunk's answer."""
        city, options = self._request(question, pieces)
        options["window"] = (window[0] - self.region[0], window[1] - self.region[1], *window[2:])
        # The server takes distances that start from delays to be fractions.
        whole = question.dtype.kind != "f"
        with self._locating_refusals():
            answer = question.client.coverage(
                city,
                dtype=np.float64 if whole or question.step else question.dtype,
                include_nearest=question.include_nearest,
                **options,
            )
        if whole:
            answer = replace(answer, distances=_as_integers(answer.distances, question.dtype))
        result = renumbered(answer, self.seeds["number"])
        return _in_lengths(result, question.step, question.dtype) if question.step else result

    def _request(
        self, question: Question, pieces: Sequence[list[list[NDArray[Any]]]]
    ) -> tuple[NDArray[Any] | None, CoverageOptions]:
        top, left, rows, cols = self.region
        grids = {name: np.block(part) for name, part in zip(self.fields, pieces, strict=True)}
        city = grids.get("city")
        if city is not None:
            # Its stations are among the seeds.
            city = np.where(city == 1, np.uint8(0), city)
        if "obstacles" in grids:
            city = np.where(grids["obstacles"], np.uint8(3), np.uint8(0) if city is None else city)

        options = question.options.copy()
        options["stations"] = self.seeds["position"] - (top, left)
        options["delays"] = self.seeds["delay"]
        # Without costs, a chunk that happened to be open would be no search, and round otherwise.
        options["costs"] = grids.get("costs", gridlike.Sparse((rows, cols), fill=1))
        options["weights"], options["zones"] = grids.get("weights"), grids.get("zones")
        if question.slope is not None:
            elevations, exempt = grids["slope.elevations"], grids.get("slope.exempt")
            options["slope"] = replace(question.slope, elevations=elevations, exempt=exempt)
        if question.row_sizes is not None:
            options["row_sizes"] = question.row_sizes[top : top + rows]
        return city, options

    @contextmanager
    def _locating_refusals(self) -> Iterator[None]:
        try:
            yield
        except InvalidArgumentError as refusal:
            top, left, *_ = self.region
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
    if demand is not None and demand.mean_distance is not None:
        demand = replace(demand, mean_distance=demand.mean_distance * step)
    if steps.zones is not None:
        steps.zones["demand"]["mean_distance"] *= step
    return steps._replace(distances=(steps.distances * step).astype(dtype), demand=demand)


def _as_integers(distances: NDArray[np.float64], dtype: np.dtype[Any]) -> NDArray[Any]:
    mark, reached = np.iinfo(dtype).max, np.isfinite(distances)
    if (farthest := distances.max(initial=0, where=reached)) >= mark:
        raise OutOfRangeError(f"a distance of {farthest:.0f} does not fit {dtype}", "distance_type")
    whole = np.full(distances.shape, mark, dtype)
    np.copyto(whole, distances, casting="unsafe", where=reached)
    return whole
