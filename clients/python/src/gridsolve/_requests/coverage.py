"""A coverage request, encoded once and sent for any part of its answer."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from gridsolve._arguments import gridlike, keywords, numeric, places
from gridsolve._arguments.coverage import CoverageOptions, Matrix, Siting, Slope, Window
from gridsolve._arguments.maps import Features
from gridsolve._encoding import packing, wire
from gridsolve._errors import InvalidArgumentError
from gridsolve._requests import ground, sites
from gridsolve._requests.call import Call
from gridsolve.v1 import grid_pb2, solver_pb2

if TYPE_CHECKING:
    from collections.abc import Mapping

    from numpy.typing import DTypeLike

    from gridsolve._answers.coverage import Sites

_Message = solver_pb2.ComputeCoverageRequest

LIST_GRIDS = Call("ComputeCoverage", _Message(list_grids=True).SerializeToString())


def distance_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    """Returns the type in which the server is to send distances."""
    wanted = np.dtype(dtype).newbyteorder("<")
    if wanted not in packing.CELL_TYPES:
        known = ", ".join(known.name for known in packing.CELL_TYPES)
        raise InvalidArgumentError(f"dtype is {wanted}; choose one of {known}", "distance_type")
    return wanted


def small_fields(options: Mapping[str, Any]) -> _Message:
    """Returns a request with the fields that every attempt has, but for grids and places."""
    message = _Message(
        **ground.small_fields(options),
        cut_corners="cut_corners" in options,
        skip_misplaced="skip_misplaced" in options,
        include_backup="include_backup" in options,
        destinations_only="destinations_only" in options,
        distance_limit=numeric.optional_real("distance_limit", options.get("distance_limit")),
        snap_distance=numeric.optional_real("snap_distance", options.get("snap_distance")),
        thresholds=numeric.listed("thresholds", options.get("thresholds", ())),
        assignment=sites.assignment(options.get("assignment")),
        access=sites.access(options.get("access")),
    )
    if "row_sizes" in options:
        for height, width in numeric.couples("row_sizes", options["row_sizes"], "(height, width)"):
            message.row_sizes.add(height=height, width=width)
    return message


def grids_of(city: object, options: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a request's grids as they were given, each by its path, or None."""
    grids = {"city": city} | {name: options.get(name) for name in ("costs", "weights", "zones")}
    if slope := keywords.record(Slope, "slope", options.get("slope")):
        grids |= {"slope.elevations": slope.elevations, "slope.exempt": slope.exempt}
    if cover := ground.land_cover(options):
        grids[ground.CLASSES] = cover.classes
    return grids


class CoverageRequest:
    """Holds its own copy of the input, so every attempt asks the same question.

    Attributes:
        window: Its `rows` and `cols` are None if only the server knows the city's shape.
        thresholds: Those that were asked for.
        destinations: As `places.pairs` gives them.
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
        self.wants = set(given)
        self._check_needs()
        self._tiles = _Message(
            distance_type=None if dtype is None else packing.CELL_TYPES[distance_dtype(dtype)],
            include_nearest=numeric.flag("include_nearest", include_nearest),
            narrow_tiles=narrow_tiles,
        )
        self.destinations = places.pairs("destinations", given.get("destinations", ()))
        self._tables = _Message(
            include_station_loads="include_station_loads" in given,
            include_routes=len(self.destinations) > 0 and "include_routes" in given,
            features=_features(keywords.record(Features, "features", given.get("features"))),
        )
        matrix = keywords.record(Matrix, "matrix", given.get("matrix"))
        self._matrix = _Message()
        if matrix and len(self.destinations):
            nearest = numeric.count("matrix.nearest", matrix.nearest)
            self._matrix = _Message(matrix=solver_pb2.Matrix(nearest=nearest))

        grids = gridlike.normalize_all(grids_of(city, given))
        self.window = _window(given.get("window"), gridlike.shape_of("city", *grids.values()))
        stations = sites.Stations.of(
            "stations", *map(given.get, ("stations", "delays", "capacities"))
        )
        parts = [
            small.SerializeToString(),
            *_encode_grids(grids, given),
            stations.encode(_Message.STATIONS_FIELD_NUMBER),
        ]
        self._siting = b""
        if siting := keywords.record(Siting, "siting", given.get("siting")):
            self._siting, self._candidates = sites.encode_siting(
                _Message.SITING_FIELD_NUMBER, siting
            )

        # The first attempt's bytes double as the copy: later ones replace only their end.
        wanted = self._wanted(tiles_from=self.window.row, matrix_from=0, tables=True)
        self._whole: bytes | None = b"".join([*parts, wanted])
        self._problem = memoryview(self._whole)[: len(self._whole) - len(wanted)]

    def fix_sites(self, chosen: Sites) -> None:
        """From now on asks with the chosen as stations, since another server may choose others."""
        stations = self._candidates.chosen(chosen.candidate_indices, chosen.positions)
        self._siting = bytes(stations.encode(_Message.STATIONS_FIELD_NUMBER))
        if not self.thresholds and "destinations_only" not in self.wants:
            # Siting implies demand, and so does a threshold, whose own sum is dropped on reading.
            self._siting += _Message(thresholds=[0]).SerializeToString()
        self._whole = None

    def whole(self) -> Call:
        """Asks for everything."""
        if self._whole is not None:
            return Call("ComputeCoverage", self._whole)
        return self.part(tiles_from=self.window.row, matrix_from=0, tables=True)

    def part(
        self, *, tiles_from: int | None = None, matrix_from: int | None = None, tables: bool = False
    ) -> Call:
        """Asks for the tiles from a row down, the matrix from a destination on, or the tables."""
        wanted = self._wanted(tiles_from, matrix_from, tables)
        return Call("ComputeCoverage", b"".join([self._problem, wanted]))

    def _wanted(self, tiles_from: int | None, matrix_from: int | None, tables: bool) -> bytes:
        wanted = _Message()
        top, col, rows, cols = self.window
        row = top if tiles_from is None else tiles_from
        if "window" in self.wants or row != top:
            rows = None if rows is None else top + rows - row
            wanted.window.CopyFrom(grid_pb2.Window(row=row, col=col, rows=rows, cols=cols))
        if self.wants_tiles and tiles_from is not None:
            wanted.MergeFrom(self._tiles)
        else:
            wanted.omit_distances = True
        if tables:
            wanted.MergeFrom(self._tables)
        if matrix_from is not None:
            wanted.MergeFrom(self._matrix)
        ends = self.destinations[matrix_from or 0 :]
        if matrix_from is None and not tables:
            ends = ends[:0]
        trips = sites.encode_positions(_Message.DESTINATIONS_FIELD_NUMBER, ends)
        return b"".join([self._siting, trips, wanted.SerializeToString()])

    def _check_needs(self) -> None:
        for name in ("include_routes", "matrix", "destinations_only"):
            if name in self.wants and "destinations" not in self.wants:
                raise InvalidArgumentError(f"{name} needs destinations", name)
        if self.wants_tiles and "destinations_only" in self.wants:
            raise InvalidArgumentError(
                "destinations_only sends no cells; call coverage_totals", "destinations_only"
            )


def _window(given: tuple[int, ...] | None, shape: tuple[int, int] | None) -> Window:
    if given is not None and (np.ndim(given) != 1 or len(given) > 4):
        raise InvalidArgumentError("window is (row, col, rows, cols)", "window")
    row, col, rows, cols = Window(*(() if given is None else given))
    sides = (0 if side is None else side for side in (rows, cols))
    row, col, height, width = numeric.indices("window", [row, col, *sides]).tolist()
    rest = (None, None) if shape is None else (max(1, shape[0] - row), max(1, shape[1] - col))
    return Window(row, col, rest[0] if rows is None else height, rest[1] if cols is None else width)


def _features(features: Features | None) -> solver_pb2.Features | None:
    if features is None:
        return None
    flags = {name: numeric.flag(f"features.{name}", on) for name, on in vars(features).items()}
    return solver_pb2.Features(**flags)


def _encode_grids(grids: Mapping[str, gridlike.Grid], options: Mapping[str, Any]) -> wire.Parts:
    parts = packing.encode_fields(
        _Message, **{f: grid for f, grid in grids.items() if "." not in f}
    )
    if cover := ground.land_cover(options):
        number = _Message.LAND_COVER_FIELD_NUMBER
        parts += ground.encode_land_cover(number, cover, grids[ground.CLASSES])
    if slope := keywords.record(Slope, "slope", options.get("slope")):
        toward = numeric.flag("slope.toward_stations", slope.toward_stations)
        message = solver_pb2.Slope(toward_stations=toward)
        if slope.factors is not None:
            for pair in numeric.couples("slope.factors", slope.factors, "(gradient, factor)"):
                message.factors.add(gradient=pair[0], factor=pair[1])
        own = {field: grid for field, grid in grids.items() if field.startswith("slope.")}
        encoded = [message.SerializeToString(), *packing.encode_fields(solver_pb2.Slope, **own)]
        parts += wire.nest(_Message.SLOPE_FIELD_NUMBER, encoded)
    return parts
