"""The entry point: checks a request, and picks the method for open ground or for a search."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import dask.array as da
import numpy as np
from dask.delayed import Delayed, delayed

from gridsolve._answers.tables import flatten
from gridsolve._arguments import gridlike, keywords, numeric, places
from gridsolve._arguments.coverage import CoverageOptions, Slope
from gridsolve._arguments.maps import Placement
from gridsolve._errors import InvalidArgumentError
from gridsolve._requests.coverage import distance_dtype, grids_of, small_fields
from gridsolve._requests.ground import land_cover
from gridsolve._requests.sites import Stations
from gridsolve.dask import _demand, _maps
from gridsolve.dask._graph import Graph, Index, Key
from gridsolve.dask._open import OpenGround
from gridsolve.dask._question import Question
from gridsolve.dask._travel import Travel

if TYPE_CHECKING:
    from collections.abc import Mapping

    from numpy.typing import DTypeLike, NDArray
    from typing_extensions import Unpack

    from gridsolve._clients.blocking import Client

    _Grid = NDArray[Any] | gridlike.Sparse | da.Array

_DEFAULT_CHUNKS = 2048
_FOR_EVERY_CHUNK = (
    "metric",
    "placement",
    "cell_size",
    "cut_corners",
    "distance_limit",
    "thresholds",
)
# What makes ground other than open, but for obstacles.
_TRAVEL = ("costs", "land_cover", "slope", "row_sizes")
_SPLIT = {*_FOR_EVERY_CHUNK, *_TRAVEL, "stations", "delays", "weights", "zones"}


@dataclass(frozen=True, eq=False)
class LazyCoverage:
    """A coverage to be computed. Compute or store its parts together, or each makes its own calls.

    Attributes:
        distances: As in `gridsolve.Coverage`, in the city's shape.
        nearest: Likewise, but as int64: there may be more stations than one call can number.
        demand: With weights, thresholds or zones, the whole city's `gridsolve.Demand`.
        zones: With zones, as in `gridsolve.Coverage`.
        zone_table: The same as flat columns, for a `DataFrame`.
    """

    distances: da.Array
    nearest: da.Array | None
    demand: Delayed | None = None
    zones: Delayed | None = None
    zone_table: Delayed | None = None


def coverage(
    client: Client,
    city: gridlike.GridLike | da.Array | None = None,
    *,
    obstacles: gridlike.GridLike | da.Array | None = None,
    chunks: int | tuple[int, int] | tuple[tuple[int, ...], tuple[int, ...]] | None = None,
    dtype: DTypeLike = np.float64,
    include_nearest: bool = False,
    **options: Unpack[CoverageOptions],
) -> LazyCoverage:
    """Describes a city's coverage as one call for each chunk.

    On open ground, nothing is read or sent until the result is computed. On other ground,
    this first finds the distances along the chunks' borders, in rounds
    on Dask's current scheduler. That is most of the work; the cells within stay lazy.

    Args:
        client: Each worker opens its own connection with these settings, token included. Give it
            all the replicas' addresses, or a balancer's.
        city: As for a single call, or a Dask array of any size, as every other grid may be.
        obstacles: Non-zero in the cells that block the way. A Dask city is not read to see
            whether it has any: if nothing else takes a search, pass `city == 3` here.
        chunks: The windows' size, as for any Dask array. The default is the first Dask grid's
            own chunks, or 2048 x 2048.
        dtype: As for a single call.
        include_nearest: Likewise.
        **options: Likewise; `stations` may be a Dask array of shape (n, 2). Those that cannot be
            split, such as `siting`, are refused. So is "euclidean" on ground that is not open,
            and the default metric of such a map is "octile".
    """
    given = keywords.given(options, CoverageOptions)
    if refused := given.keys() - _SPLIT:
        name = min(refused)
        raise InvalidArgumentError(f"{name} cannot be split; it needs a single call", name)
    if given.keys() >= {"costs", "land_cover"}:
        raise InvalidArgumentError("give costs or land_cover, and not both", "land_cover")
    thresholds = tuple(small_fields(given).thresholds)  # Refuses a bad option now.
    slope = keywords.record(Slope, "slope", given.get("slope"))
    grids = _checked({"city": city, "obstacles": obstacles} | grids_of(city, given))
    rows, cols = numeric.grid_shape("city", next(iter(grids.values())).shape or ())
    common: Any = {name: given[name] for name in _FOR_EVERY_CHUNK if name in given}
    cover = land_cover(given)
    if "placement" in common:
        common["placement"] = keywords.record(Placement, "placement", given["placement"])
    fractions: list[str] = [name for name in _TRAVEL if name in given]
    causes = fractions + (["obstacles"] if _has_obstacles(grids) else [])
    if "placement" in given or cover:
        common.setdefault("metric", "octile" if causes else "euclidean")
    question = Question(
        client,
        (rows, cols),
        common,
        distance_dtype(dtype),
        numeric.flag("include_nearest", include_nearest),
        slope and replace(slope, elevations=(), exempt=None),
        cover and replace(cover, classes=()),
        row_sizes=_row_sizes(given.get("row_sizes"), rows),
    )
    stations: Any = given.get("stations")
    if places.in_degrees(stations):
        stations = _maps.cells_of(question, stations)
    delays = (
        Stations.of("stations", stations, given["delays"]).delays if "delays" in given else None
    )
    uneven = ["delays"] * (delays is not None) + ["placement"] * question.is_measured
    own = (grid.chunks for grid in grids.values() if isinstance(grid, da.Array))
    sizes = next(own, _DEFAULT_CHUNKS) if chunks is None else chunks

    if causes or (uneven and common.get("metric") != "euclidean"):
        _check_search(question, (causes + uneven)[0], bool(fractions + uneven))
        question = question if fractions + uneven else question.in_steps()
        if question.is_measured and _maps.wraps(question):
            # Only a chunk that goes round the Earth itself has the steps across the seam.
            heights, widths = da.core.normalize_chunks(sizes, question.shape, dtype=question.dtype)
            sizes = (max(1, max(heights) * max(widths) // cols), cols)
        graph = Graph(question, sizes)
        travel = Travel(graph, {field: graph.read(field, grid) for field, grid in grids.items()})
        answers = travel.solve(Stations.of("stations", stations, None).places, delays)
    else:
        graph = Graph(replace(question, delays=delays), sizes)
        answers = OpenGround(graph).solve(grids, stations, can_thin=not uneven)
    return _collect(graph, answers, question, grids, thresholds)


def _checked(given: Mapping[str, Any]) -> dict[str, _Grid]:
    """Returns the grids that are given, which are one or more and of one shape."""
    grids = {
        field: grid if isinstance(grid, da.Array) else gridlike.with_cells(field, grid)
        for field, grid in given.items()
        if grid is not None
    }
    if not grids:
        raise InvalidArgumentError("give a city, or another grid for its shape", "city")
    shapes = {field: numeric.grid_shape(field, grid.shape or ()) for field, grid in grids.items()}
    first = next(iter(shapes))
    for field, shape in shapes.items():
        if shape != shapes[first]:
            raise InvalidArgumentError(
                f"{field} has shape {shape}, but {first} has {shapes[first]}", field
            )
    return grids


def _row_sizes(given: Any, rows: int) -> NDArray[np.float64] | None:
    sizes = None if given is None else numeric.couples("row_sizes", given, "(height, width)").copy()
    if sizes is not None and len(sizes) != rows:
        raise InvalidArgumentError(f"row_sizes has {len(sizes)} for {rows} rows", "row_sizes")
    return sizes


def _has_obstacles(grids: Mapping[str, _Grid]) -> bool:
    city = grids.get("city")
    if "obstacles" in grids:
        return True
    if isinstance(city, gridlike.Sparse):
        return city.fill == 3 or 3 in gridlike.listed_cells("city", city)[1]
    return isinstance(city, np.ndarray) and 3 in city


def _check_search(question: Question, cause: str, fractions: bool) -> None:
    """Refuses what a single call would, where the chunks' calls differ too much to show it."""
    metric = question.options.get("metric")
    if metric == "euclidean":
        raise InvalidArgumentError(
            f'with {cause}, "euclidean" cannot be split, since its paths also pass between chunks '
            'at corners; use metric="octile", or a single call',
            "metric",
        )

    if question.dtype.kind != "f" and (
        fractions or metric == "octile" or "cell_size" in question.options
    ):
        raise InvalidArgumentError(
            f"dtype is {question.dtype}, but these distances are not whole", "distance_type"
        )


def _collect(
    graph: Graph,
    answers: Mapping[Index, Key],
    question: Question,
    grids: Mapping[str, _Grid],
    thresholds: tuple[float, ...],
) -> LazyCoverage:
    def each(name: str) -> list[Key]:
        return [graph.add(f"{name}-part", at, attrgetter(name), key) for at, key in answers.items()]

    nearest = demand = zones = table = None
    if thresholds or grids.keys() & {"weights", "zones"}:
        demand = graph.delayed("demand", _demand.total, each("demand"))
    if "zones" in grids:
        zones = graph.delayed("zones", _demand.by_zone, each("zones"))
        table = delayed(partial(flatten, thresholds=thresholds))(zones)
    if question.include_nearest:
        nearest = graph.array("nearest", answers, attrgetter("nearest"), np.int64)
    distances = graph.array("distances", answers, attrgetter("distances"), question.dtype)
    return LazyCoverage(distances, nearest, demand, zones, table)
