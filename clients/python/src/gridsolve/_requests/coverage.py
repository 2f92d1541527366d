"""A coverage request, encoded once and sent for any part of its window."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from gridsolve._arguments import gridlike, keywords, numeric
from gridsolve._arguments.coverage import CoverageOptions, Goal, Siting, Slope, Window
from gridsolve._encoding import packing, wire
from gridsolve._errors import InvalidArgumentError
from gridsolve._requests.call import Call
from gridsolve.v1 import grid_pb2, solver_pb2

if TYPE_CHECKING:
    from collections.abc import Mapping

    from numpy.typing import ArrayLike, DTypeLike, NDArray

    from gridsolve._answers.coverage import Sites

_Message = solver_pb2.ComputeCoverageRequest

_SINCE_0_2 = {
    "slope",
    "row_sizes",
    "snap_distance",
    "weights",
    "thresholds",
    "zones",
    "destinations",
    "include_routes",
    "include_backup",
    "siting",
}


def distance_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    """Returns the type in which the server is to send distances."""
    wanted = np.dtype(dtype).newbyteorder("<")
    if wanted not in packing.CELL_TYPES:
        known = ", ".join(known.name for known in packing.CELL_TYPES)
        raise InvalidArgumentError(f"dtype is {wanted}; choose one of {known}", "distance_type")
    return wanted


def small_fields(options: Mapping[str, Any]) -> _Message:
    """Returns a request with the fields that are neither grids nor places."""
    sizes = options.get("row_sizes")
    return _Message(
        metric=keywords.metric(options),
        cell_size=keywords.cell_size(options.get("cell_size")),
        row_sizes=[
            solver_pb2.CellSize(height=height, width=width)
            for height, width in (
                () if sizes is None else couples("row_sizes", sizes, "(height, width)").tolist()
            )
        ],
        cut_corners=bool(options.get("cut_corners")),
        distance_limit=options.get("distance_limit"),
        snap_distance=options.get("snap_distance"),
        include_backup=bool(options.get("include_backup")),
        thresholds=_thresholds(options.get("thresholds")),
    )


def couples(field: str, given: ArrayLike, layout: str) -> NDArray[np.float64]:
    """Returns pairs of numbers. An empty list is refused: on the wire it would mean the default."""
    array = numeric.reals(field, given)
    if array.shape[1:] != (2,) or len(array) == 0:
        raise InvalidArgumentError(
            f"{field} has shape {array.shape}, but {layout} pairs need (n, 2), with n from 1", field
        )
    return array


def grids_of(city: object, options: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a request's grids as they were given, each by its path, or None."""
    grids = {"city": city} | {name: options.get(name) for name in ("costs", "weights", "zones")}
    if slope := keywords.record(Slope, options.get("slope")):
        grids |= {"slope.elevations": slope.elevations, "slope.exempt": slope.exempt}
    return grids


class CoverageRequest:
    """Holds its own copy of the input, so every attempt asks the same question.

    Attributes:
        window: Its `rows` and `cols` are None if only the server knows the city's shape.
        thresholds: Those that were asked for.
        wants_tiles: False if only the totals are asked for.
        wants: The names of the options that are set.
    """

    def __init__(
        self,
        city: gridlike.GridLike | None,
        options: CoverageOptions,
        dtype: DTypeLike | None,
        include_nearest: bool = False,
        narrow_tiles: bool = False,
    ) -> None:
        given = keywords.given(options, CoverageOptions)
        small = small_fields(given)
        self.thresholds: tuple[float, ...] = tuple(small.thresholds)
        self.wants_tiles = dtype is not None
        self.wants = keywords.asked(given)
        self._cell_type = None if dtype is None else packing.CELL_TYPES[distance_dtype(dtype)]
        self._include_nearest = bool(include_nearest)
        self._narrow_tiles = narrow_tiles

        grids = gridlike.normalize_all(grids_of(city, given))
        sloped = {field: grids.pop(field) for field in [*grids] if field.startswith("slope.")}
        shape = gridlike.shape_of("city", *grids.values(), *sloped.values())
        self.window = _window(given.get("window"), shape)

        parts: wire.Parts = [small.SerializeToString(), *packing.encode_fields(_Message, **grids)]
        if slope := keywords.record(Slope, given.get("slope")):
            parts += wire.nest(_Message.SLOPE_FIELD_NUMBER, _slope(slope, sloped))
        stations, delays = places("stations", given.get("stations"), given.get("delays"))
        if len(stations):
            parts.append(wire.pairs(_Message.STATIONS_FIELD_NUMBER, stations, delays))

        self._trips = b""
        if "destinations" in given:
            cells = numeric.positions("destinations", given["destinations"])
            self._trips = bytes(wire.pairs(_Message.DESTINATIONS_FIELD_NUMBER, cells))
        elif "include_routes" in self.wants:
            raise InvalidArgumentError("include_routes needs destinations", "include_routes")
        if self._trips and "include_routes" in self.wants:
            self._trips += _Message(include_routes=True).SerializeToString()

        self._siting, self._candidate_delays = _siting(keywords.record(Siting, given.get("siting")))
        self._new_fields = sorted(self.wants & _SINCE_0_2) + keywords.named(grids)
        self._new_fields += [] if delays is None else ["delays"]
        self._new_fields += ["city"] if city is None else []

        # The first attempt's bytes double as the copy: later ones replace only their end.
        wanted = self._wanted(self.window.row, tiles=self.wants_tiles, totals=True)
        self._whole: bytes | None = b"".join([*parts, wanted])
        self._problem = memoryview(self._whole)[: -len(wanted)]

    def fix_sites(self, sites: Sites) -> None:
        """From now on asks with the chosen as stations, since another server may choose others."""
        delays = self._candidate_delays
        delays = None if delays is None else delays[sites.candidate_indices]
        self._siting = bytes(wire.pairs(_Message.STATIONS_FIELD_NUMBER, sites.positions, delays))
        if not self.thresholds:
            # Siting implies demand, and so does a threshold, whose own sum is dropped on reading.
            self._siting += _Message(thresholds=[0]).SerializeToString()
        self._whole = None

    def from_row(self, row: int) -> Call:
        """Asks for the window from `row` down, and for the tables only if that is all of it."""
        whole = row == self.window.row
        if whole and self._whole is not None:
            return self._call(self._whole)
        return self._call(self._problem, self._wanted(row, tiles=self.wants_tiles, totals=whole))

    def totals_only(self) -> Call:
        """Asks for the whole window's totals, with no tiles."""
        return self._call(self._problem, self._wanted(self.window.row, tiles=False, totals=True))

    def _call(self, *parts: bytes | memoryview) -> Call:
        return Call("ComputeCoverage", b"".join(parts), self._new_fields)

    def _wanted(self, row: int, *, tiles: bool, totals: bool) -> bytes:
        top, col, rows, cols = self.window
        rows = None if rows is None else top + rows - row
        wanted = _Message(
            window=grid_pb2.Window(row=row, col=col, rows=rows, cols=cols),
            distance_type=self._cell_type if tiles else None,
            omit_distances=not tiles,
            include_nearest=tiles and self._include_nearest,
            include_station_loads=totals and "include_station_loads" in self.wants,
            narrow_tiles=self._narrow_tiles,
        )
        return self._siting + (self._trips if totals else b"") + wanted.SerializeToString()


def places(
    field: str, cells: ArrayLike | None, delays: ArrayLike | None
) -> tuple[NDArray[np.int32], NDArray[np.float64] | None]:
    """Returns stations' cells, and a delay for each unless all are 0."""
    named = "siting.delays" if field.startswith("siting") else "delays"
    if cells is None and delays is not None:
        raise InvalidArgumentError(f"{named} are those of {field}, which is not given", named)
    if cells is None:
        return np.empty((0, 2), np.int32), None
    pairs = numeric.positions(field, cells)
    if delays is None:
        return pairs, None
    each = numeric.each(named, delays, len(pairs), field)
    return pairs, each.copy() if each.any() else None


def _window(given: tuple[int, ...] | None, shape: tuple[int, int] | None) -> Window:
    row, col, rows, cols = Window(*(() if given is None else given))
    if shape is not None:
        rows = max(1, shape[0] - row) if rows is None else rows
        cols = max(1, shape[1] - col) if cols is None else cols
    numbers = numeric.indices("window", [row, col, rows or 0, cols or 0]).tolist()
    return Window(
        numbers[0],
        numbers[1],
        None if rows is None else numbers[2],
        None if cols is None else numbers[3],
    )


def _thresholds(given: ArrayLike | None) -> list[float]:
    if given is None:
        return []
    thresholds = np.atleast_1d(numeric.reals("thresholds", given))
    if thresholds.ndim > 1:
        raise InvalidArgumentError("thresholds is a list of distances", "thresholds")
    return list(thresholds.tolist())


def _slope(slope: Slope, grids: Mapping[str, gridlike.Grid]) -> wire.Parts:
    message = solver_pb2.Slope(toward_stations=bool(slope.toward_stations))
    if slope.factors is not None:
        for gradient, factor in couples("slope.factors", slope.factors, "(gradient, factor)"):
            message.factors.add(gradient=gradient, factor=factor)
    return [message.SerializeToString(), *packing.encode_fields(solver_pb2.Slope, **grids)]


def _siting(siting: Siting | None) -> tuple[bytes, NDArray[np.float64] | None]:
    """Returns the encoded field, and the candidates' delays."""
    if siting is None:
        return b"", None
    cells, delays = places("siting.candidates", siting.candidates, siting.delays)
    if siting.candidates is not None and len(cells) == 0:
        raise InvalidArgumentError("siting.candidates is empty", "siting.candidates")
    message = solver_pb2.Siting(
        count=numeric.whole("siting.count", siting.count),
        goal=keywords.enum("siting.goal", siting.goal, Goal),
        radius=siting.radius,
        spacing=0 if siting.spacing is None else numeric.whole("siting.spacing", siting.spacing),
        max_gap=siting.max_gap,
    )
    candidates = wire.pairs(message.CANDIDATES_FIELD_NUMBER, cells, delays)
    parts = wire.nest(_Message.SITING_FIELD_NUMBER, [message.SerializeToString(), candidates])
    return b"".join(parts), delays
