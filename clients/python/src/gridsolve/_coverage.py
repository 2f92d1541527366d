"""A coverage request, encoded once and sent for any part of its window."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, TypedDict, get_args

import numpy as np

from gridsolve import _grids, _numbers, _wire
from gridsolve._errors import InvalidArgumentError
from gridsolve.v1 import grid_pb2, solver_pb2

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike

Metric: TypeAlias = Literal["manhattan", "chessboard", "octile", "euclidean"]


class Window(NamedTuple):
    """A rectangle inside a city. Without `rows` or `cols`, it reaches the bottom or the right."""

    row: int = 0
    col: int = 0
    rows: int | None = None
    cols: int | None = None


class CoverageOptions(TypedDict, total=False):
    """The keyword arguments of every coverage call.

    Attributes:
        stations: More stations, as (row, column) pairs. They are numbered from 0 in this order,
            and those in the city follow, row by row.
        metric: "manhattan" (the default), "chessboard", "octile" or "euclidean".
        costs: The cost of crossing each cell per unit of length. Infinity makes an obstacle.
        cell_size: One number for square cells, or (height, width) in the order of NumPy's axes.
        cut_corners: Let a diagonal step pass an obstacle's corner.
        distance_limit: Cells farther than this count as not reached.
        window: Report only these cells: a `Window`, or (row, col, rows, cols).
        include_station_loads: Count the cells and buildings that each station serves.
    """

    stations: ArrayLike | None
    metric: Metric
    costs: _grids.GridLike | None
    cell_size: float | tuple[float, float] | None
    cut_corners: bool
    distance_limit: float | None
    window: Window | tuple[int, int, int, int] | None
    include_station_loads: bool


def distance_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    """Returns the type in which the server is to send distances."""
    wanted = np.dtype(dtype).newbyteorder("<")
    if wanted not in _grids.CELL_TYPES:
        known = ", ".join(known.name for known in _grids.CELL_TYPES)
        raise InvalidArgumentError(f"dtype is {wanted}; choose one of {known}", "distance_type")
    return wanted


def metric_fields(options: CoverageOptions) -> solver_pb2.ComputeCoverageRequest:
    """Returns a request with only the fields that say how distance is measured."""
    metric = options.get("metric", "manhattan")
    if metric not in get_args(Metric):
        known = ", ".join(get_args(Metric))
        raise InvalidArgumentError(f"metric is {metric!r}; choose one of {known}", "metric")
    request = solver_pb2.ComputeCoverageRequest(
        metric=f"METRIC_{metric.upper()}",
        cut_corners=bool(options.get("cut_corners")),
        distance_limit=options.get("distance_limit"),
    )
    if (cell_size := options.get("cell_size")) is not None:
        sides = _numbers.real_array("cell_size", cell_size)
        if sides.shape not in ((), (2,)):
            raise InvalidArgumentError("cell_size is one number, or (height, width)", "cell_size")
        request.cell_size.height, request.cell_size.width = map(float, np.broadcast_to(sides, 2))
    return request


class CoverageRequest:
    """Holds its own copy of the input, so every attempt asks the same question.

    Attributes:
        row: The window's top row.
        col: Its left column.
        rows: Its height.
        cols: Its width.
        wants_tiles: False if only the totals are asked for.
        wants_loads: Whether the totals include station loads.
    """

    def __init__(
        self,
        city: _grids.GridLike,
        options: CoverageOptions,
        dtype: np.dtype[Any] | None,
        include_nearest: bool,
        narrow_tiles: bool = False,
    ) -> None:
        if unknown := options.keys() - CoverageOptions.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        city = _grids.normalize("city", city)
        window = Window(*(() if (given := options.get("window")) is None else given))
        self.row, self.col, self.rows, self.cols = _numbers.indices(
            "window",
            [
                window.row,
                window.col,
                max(1, city.shape[0] - window.row) if window.rows is None else window.rows,
                max(1, city.shape[1] - window.col) if window.cols is None else window.cols,
            ],
        ).tolist()
        self.wants_tiles = dtype is not None
        self.wants_loads = bool(options.get("include_station_loads"))
        self._cell_type = None if dtype is None else _grids.CELL_TYPES[dtype]
        self._include_nearest = bool(include_nearest)
        self._narrow_tiles = narrow_tiles

        message = solver_pb2.ComputeCoverageRequest
        parts: _wire.Parts = [metric_fields(options).SerializeToString()]
        parts += _grids.encode_fields(message, city=city, costs=options.get("costs"))
        if (stations := options.get("stations")) is not None:
            pairs = _numbers.positions("stations", stations)
            parts.append(_wire.pairs(message.STATIONS_FIELD_NUMBER, pairs))

        # The first attempt's bytes double as the copy: later ones replace only their end.
        wanted = self._wanted(self.row, tiles=self.wants_tiles, loads=self.wants_loads)
        self._whole = b"".join([*parts, wanted])
        self._problem = memoryview(self._whole)[: -len(wanted)]

    def from_row(self, row: int) -> bytes:
        """Asks for the window from `row` down, and for loads only if that is all of it."""
        if row == self.row:
            return self._whole
        return b"".join([self._problem, self._wanted(row, tiles=True, loads=False)])

    def totals_only(self) -> bytes:
        """Asks for the whole window's totals, with no tiles."""
        wanted = self._wanted(self.row, tiles=False, loads=self.wants_loads)
        return b"".join([self._problem, wanted])

    def _wanted(self, row: int, *, tiles: bool, loads: bool) -> bytes:
        rows = self.row + self.rows - row
        return solver_pb2.ComputeCoverageRequest(
            window=grid_pb2.Window(row=row, col=self.col, rows=rows, cols=self.cols),
            distance_type=self._cell_type if tiles else None,
            omit_distances=not tiles,
            include_nearest=tiles and self._include_nearest,
            include_station_loads=loads,
            narrow_tiles=self._narrow_tiles,
        ).SerializeToString()
